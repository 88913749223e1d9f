"""A part as it is stored: a string, or in a dialogue a list of [speaker, text] messages."""

import regex

Part = str | list[list[str]]
RIGHT_TO_LEFT_WORD = regex.compile(r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}]\w*")
LEFT_TO_RIGHT_WORD = regex.compile(r"\p{Bidi_Class=L}\w*")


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


def part_words(parts: list[Part]) -> str:
    """All that is said, on one line and without speakers."""
    return " ".join([part if isinstance(part, str) else " ".join([text for _, text in part]) for part in parts])


def direction(text: str) -> str:
    """The way that most words run. A browser's own guess goes by the first letter, which may be a name's."""
    if text.isascii():
        return "ltr"
    backwards = len(RIGHT_TO_LEFT_WORD.findall(text))
    return "rtl" if backwards and backwards >= len(LEFT_TO_RIGHT_WORD.findall(text)) else "ltr"


def length_problem(count: int, fewest: int | None, most: int | None) -> str:
    """Why a text of `count` parts breaks the length rule, or "" if it does not."""
    parts = f"{count} part{'s' * (count != 1)}"
    if fewest and count < fewest:
        return f"too short: {parts}, fewer than {fewest}"
    if most and count > most:
        return f"too long: {parts}, more than {most}"
    return ""
