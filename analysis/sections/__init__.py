"""The report as people read it: tables and charts, each with a sentence on how to read it."""
