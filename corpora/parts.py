"""A part as it is stored: a string, or in a chat a list of [speaker, text] messages.

A dialogue's speakers are "agent" and "customer". A conversation's part is one message, whose
speaker has the name that the file gave.
"""

import regex

Part = str | list[list[str]]
AGENT, CUSTOMER = "agent", "customer"
_SIDES = {AGENT: "Agent", CUSTOMER: "Customer"}
RIGHT_TO_LEFT_WORD = regex.compile(r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}]\w*")
LEFT_TO_RIGHT_WORD = regex.compile(r"\p{Bidi_Class=L}\w*")


def speaker_label(speaker: str) -> str:
    """As long as the speaker, so that offsets are the same for both."""
    return _SIDES.get(speaker, speaker)


def part_text(part: Part) -> str:
    """The part as one string. Exports show it, and an experiencer's offsets count in it."""
    if isinstance(part, str):
        return part
    return "\n".join([f"{speaker_label(speaker)}: {text}" for speaker, text in part])


def segments(part: Part) -> list[tuple[str, int, str]]:
    """Each message as (speaker, offset in `part_text`, text). A sentence has no speaker."""
    if isinstance(part, str):
        return [("", 0, part)]
    found, offset = [], 0
    for speaker, text in part:
        offset += len(speaker) + len(": ")
        found.append((speaker, offset, text))
        offset += len(text) + len("\n")
    return found


def texts_of(parts: list[Part]) -> list[str]:
    """Each sentence or message, without its speaker."""
    texts = []
    for part in parts:
        if isinstance(part, str):
            texts.append(part)
        else:
            texts += [text for _, text in part]
    return texts


def speakers_of(parts: list[Part]) -> list[str]:
    """Who opens each part. In a conversation, whose turn it is."""
    return [segments(part)[0][0] for part in parts]


def part_words(parts: list[Part]) -> str:
    """All that is said, on one line and without speakers."""
    return " ".join(texts_of(parts))


def direction(text: str) -> str:
    """The way that most words run. A browser goes by the first letter, which may be a name's."""
    if text.isascii():
        return "ltr"
    backwards = len(RIGHT_TO_LEFT_WORD.findall(text))
    return "rtl" if backwards and backwards >= len(LEFT_TO_RIGHT_WORD.findall(text)) else "ltr"


def length_problem(count: int, fewest: int | None, most: int | None) -> str:
    """Why a text of `count` parts breaks the length rule, or "" if it does not."""
    parts = "1 part" if count == 1 else f"{count} parts"
    if fewest and count < fewest:
        return f"too short: {parts}, fewer than {fewest}"
    if most and count > most:
        return f"too long: {parts}, more than {most}"
    return ""
