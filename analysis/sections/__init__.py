"""The report as people read it: its data arranged into tables and charts, each with a sentence on how to read it."""
