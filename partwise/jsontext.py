"""JSON as text, for a JSON column that is written without the ORM. No Django here."""

import orjson


def to_json(value: object) -> str:
    # Decoding also lets go of orjson's buffer, which is many times larger than its content.
    return orjson.dumps(value).decode()
