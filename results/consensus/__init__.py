"""A model of the annotators, and the labels that it draws from their opinions. No Django here."""
