"""A backup is a zip file that SQLite and PostgreSQL can both write and read.

It holds `manifest.json`, one `tables/NAME.jsonl` for each table, and the data folder's lasting files under `files/`.
"""

FORMAT = 1
MANIFEST = "manifest.json"
# What lasts in the data folder. The rest is the database, the secret key, the broker, and uploads on their way in.
FOLDERS = ("models", "locale")
