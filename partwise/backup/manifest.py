"""What a backup says of itself."""

import pydantic

from partwise.backup.tables import Migration

FORMAT = 1
MANIFEST = "manifest.json"


class Version(pydantic.BaseModel):
    """All that a manifest of any format is sure to have."""

    format: int


class Listing(pydantic.BaseModel):
    columns: list[str]
    rows: int


class Manifest(Version):
    made: str
    migrations: list[Migration]
    tables: dict[str, Listing]

    @property
    def rows(self) -> int:
        return sum(listing.rows for listing in self.tables.values())


def file_of(table: str) -> str:
    return f"tables/{table}.jsonl"
