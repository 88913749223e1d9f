"""Files to records, and records to raw texts. Nothing here imports Django."""
