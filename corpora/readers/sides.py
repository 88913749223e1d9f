"""Once all chats are read: who speaks in them, and in a dialogue on which side."""

from corpora.asking import listing
from corpora.readers.reading import Reading
from corpora.speakers import (
    IGNORE,
    NO_NAME,
    THEMSELVES,
    Census,
    Found,
    assign_sides,
    without_name,
    without_sides,
)


def settle_speakers(census: Census, reading: Reading) -> dict[str, str]:
    """In a dialogue, each name's side, or "" for neither. Asks about all unknown ones at once."""
    spellings, people = census.spellings, list(census.people.values())
    reading.findings.speakers = people
    if reading.kind == "conversation":
        _check_names(spellings, reading)
        return {}
    assign_sides(people, reading.speakers, reading.findings.has_transcripts)
    if unknown := [found for found in people if found.side is None]:
        raise without_sides(unknown, reading.findings.has_transcripts)
    if ignored := [found for found in people if found.side == IGNORE]:
        counts = listing((f"{found.name} ({found.messages:,})" for found in ignored), 10)
        remedy = "To show them, give --agent or --customer."
        reading.notices.append(f"Left out the messages of {counts}. {remedy}")
    sides = dict.fromkeys(spellings, "")
    for name, found in spellings.items():
        if found.side and found.side != IGNORE:
            sides[name] = found.side
    return sides


def _check_names(spellings: dict[str, Found], reading: Reading) -> None:
    for found in reading.findings.speakers:
        found.side = None if found.name == NO_NAME else THEMSELVES
    if NO_NAME in spellings:
        raise without_name(spellings[NO_NAME])
    twins = [f"{found.name} and {name}" for name, found in spellings.items() if name != found.name]
    if twins:
        reading.notices.append(f"These are taken as different speakers: {listing(twins, 10)}.")
    if reading.findings.has_transcripts:
        remedy = "If one is only part of a message, name it with --not-speaker."
        reading.notices.append(f"Found the speakers {listing(spellings)}. {remedy}")
