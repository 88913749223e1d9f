"""A part as it is stored: a string, or in a dialogue a list of [speaker, text] messages."""

Part = str | list[list[str]]


def part_text(part: Part) -> str:
    """The part as one string. Exports show it, and an experiencer's offsets count its code points."""
    if isinstance(part, str):
        return part
    return "\n".join(f"{speaker.capitalize()}: {text}" for speaker, text in part)


def segments(part: Part) -> list[tuple[str, int, str]]:
    """Each message as (speaker, offset in `part_text`, text). A sentence is one segment with no speaker."""
    if isinstance(part, str):
        return [("", 0, part)]
    found, offset = [], 0
    for speaker, text in part:
        offset += len(speaker) + len(": ")
        found.append((speaker, offset, text))
        offset += len(text) + len("\n")
    return found
