"""A backup is a zip file that SQLite and PostgreSQL can both write and read.

It holds `manifest.json`, and `tables/NAME.jsonl` for each table. Datasets and trained models are in tables too.
"""

FORMAT = 1
MANIFEST = "manifest.json"
