"""A backup is a zip file that SQLite and PostgreSQL can both write and read.

It holds `manifest.json`, and `tables/NAME.jsonl` for each table. Datasets and trained models are in
tables too. Django's dumpdata and loaddata cannot open an older version's data, and are far too slow
for the benchmark of backups.
"""
