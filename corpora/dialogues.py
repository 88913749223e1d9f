"""A chat's messages as parts: a dialogue's bi-turns, or a conversation's turns."""

from collections.abc import Iterable, Mapping

from corpora.cleaning import one_line
from corpora.parts import AGENT, CUSTOMER, Part

# A speaker's name, and their words.
Message = tuple[str, str]


def script(messages: Iterable[Message], kind: str) -> str:
    """The messages as one text. Fingerprints are made from it, so its form must stay."""
    if kind == "dialogue":
        return "\n".join(f"{speaker.capitalize()}: {text}" for speaker, text in messages)
    return "\n".join(f"{speaker}: {text}" for speaker, text in messages)


def spoken(messages: Iterable[Message], sides: Mapping[str, str]) -> list[list[str]]:
    """The messages that one of the two sides wrote, each on one line."""
    said = []
    for speaker, text in messages:
        line = one_line(text)
        if line and sides[speaker]:
            said.append([sides[speaker], line])
    return said


def bi_turns(messages: list[list[str]]) -> list[Part]:
    """The agent's messages, then the customer's. What follows the customer's last is left out."""
    turns: list[list[list[str]]] = []
    for message in messages:
        if not turns or (message[0] == AGENT and turns[-1][-1][0] == CUSTOMER):
            turns.append([])
        turns[-1].append(message)
    return [turn for turn in turns if turn[-1][0] == CUSTOMER]


def single_turns(messages: Iterable[Message]) -> list[Part]:
    """One part for each message, even where someone speaks twice, so that its labels can follow."""
    return [[[speaker, one_line(text)]] for speaker, text in messages]
