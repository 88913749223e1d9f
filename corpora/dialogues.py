"""Messages, their speakers, and bi-turns."""

import re
from collections.abc import Iterable, Sequence

from corpora.cleaning import one_line
from corpora.parts import Part
from partwise.errors import Refused

AGENT, CUSTOMER, NEITHER = "agent", "customer", ""
# "system" is left out on purpose: it is the agent in some corpora and the chat program in others.
NAMES = {
    AGENT: "agent admin adviser advisor assistant bot operator outbound rep representative staff support",
    CUSTOMER: "customer caller client guest inbound part participant user visitor",
    NEITHER: "action event note",
}
_MARKER = re.compile(r"==(ADMIN|PART|NEWMESSAGE)==")
_LABELLED = re.compile(r"\s*([^:]{1,40}):(.*)")

Message = tuple[str, str]


class Speakers:
    """Tells which side a speaker's name stands for."""

    def __init__(self, agent: Sequence[str] = (), customer: Sequence[str] = (), neither: Sequence[str] = ()) -> None:
        self.sides = {name: side for side, names in NAMES.items() for name in names.split()}
        for side, names in ((AGENT, agent), (CUSTOMER, customer), (NEITHER, neither)):
            self.sides |= {_plain(name): side for name in names}

    def knows(self, name: str) -> bool:
        return _plain(name) in self.sides

    def side(self, name: str) -> str:
        side = self.sides.get(name)
        if side is None and not self.knows(name):
            raise Refused(
                f"the speaker {name[:40]!r} is neither agent nor customer. "
                "Say which side this name is on, with the option agent, customer or ignore-speaker."
            )
        return self.sides[_plain(name)] if side is None else side


def _plain(name: str) -> str:
    return one_line(name).strip(".:").casefold()


def parse_transcript(text: str, speakers: Speakers) -> list[Message]:
    """Messages from text with ==ADMIN== and ==PART== markers, or from lines such as "Agent: Hello"."""
    messages: list[Message] = []
    if _MARKER.search(text):
        before, *pieces = _MARKER.split(text)
        if before.strip() or pieces[0] == "NEWMESSAGE":
            raise Refused("the dialogue must begin with ==ADMIN== or ==PART==, to say who speaks first.")
        for marker, words in zip(pieces[::2], pieces[1::2], strict=True):
            messages.append((messages[-1][0] if marker == "NEWMESSAGE" else marker.lower(), words))
        return messages
    for line in text.splitlines():
        if (labelled := _LABELLED.match(line)) and speakers.knows(labelled[1]):
            messages.append((labelled[1], labelled[2]))
        elif messages:
            messages[-1] = (messages[-1][0], f"{messages[-1][1]} {line}")
        elif line.strip():
            raise Refused(
                f"cannot tell who says {line.strip()[:40]!r}. Give a speaker column, begin lines with Agent: or "
                "Customer:, or say which side a name is on with the option agent or customer."
            )
    return messages


def is_transcript(text: str, speakers: Speakers) -> bool:
    labelled = _LABELLED.match(text)
    return bool(_MARKER.search(text) or (labelled and speakers.knows(labelled[1])))


def spoken(messages: Iterable[Message], speakers: Speakers) -> list[list[str]]:
    """The messages that one of the two sides wrote, each on one line."""
    lines = ((name, one_line(text)) for name, text in messages)
    return [[side, line] for name, line in lines if line and (side := speakers.side(name))]


def bi_turns(messages: list[list[str]]) -> list[Part]:
    """The agent's messages, then the customer's. What the agent says after the customer's last one is left out."""
    turns: list[list[list[str]]] = []
    for message in messages:
        if not turns or (message[0] == AGENT and turns[-1][-1][0] == CUSTOMER):
            turns.append([])
        turns[-1].append(message)
    return [turn for turn in turns if turn[-1][0] == CUSTOMER]
