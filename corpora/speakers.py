"""Who a speaker's name stands for, and asking where that is not known."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from corpora.asking import Question, flag, listing
from corpora.cleaning import one_line
from corpora.dialogues import Message
from corpora.options import ImportOptions
from corpora.parts import AGENT, CUSTOMER

IGNORE, NOT_SPEAKER, THEMSELVES = "ignore", "not-speaker", "speaker"
# The option that gives a name each of these.
SIDE_OPTIONS = {
    AGENT: "agent",
    CUSTOMER: "customer",
    IGNORE: "ignore_speaker",
    NOT_SPEAKER: "not_speaker",
}
# What a file gives to nobody gets one of these names, so that the same options can deal with it.
NO_NAME, NOTICE, INTERNAL_NOTE = "(no name)", "(notice)", "(internal note)"
MAX_NAME_LENGTH = 100

_NAMES = {
    AGENT: """agent admin adviser advisor ai assistant bot chatbot chatgpt gpt model operator
        outbound outgoing rep representative staff support supportagent teammate""",
    CUSTOMER: """customer caller client contact enduser guest human inbound incoming lead part
        participant prompter requester user usr visitor""",
    IGNORE: "action event note",
}
BUILT_IN = {name: side for side, names in _NAMES.items() for name in names.split()}
# The agent in some corpora, and in those that have another agent the chat program.
_PROGRAMS = ("system", "sys", "developer", "tool", "function")
# Only for the upload's guesses, as a part of a name.
_HINTS = {
    CUSTOMER: re.compile(
        r"kund|klant|client|customer|user|nutzer|usuari|visit|gast|guest|patient|shopper|buyer"
    ),
    AGENT: re.compile(r"agent|support|service|help|desk|shop|store|team|berat|mitarbeit|conseil"),
}
_GREETING = re.compile(r"\b(help you|i help|helfen|aider|ayudar|helpen)\b", re.IGNORECASE)


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    return unicodedata.normalize("NFKC", one_line(name)).strip(".:").casefold()


@lru_cache(maxsize=4096)
def built_in_side(name: str) -> str | None:
    return BUILT_IN.get(re.sub(r"[ _-]", "", plain(name)))


class Speakers:
    """The sides that the options give, and those of common names."""

    def __init__(self, options: ImportOptions | None = None) -> None:
        options = options or ImportOptions()
        self.others = options.others
        self.chosen: dict[str, str] = {}
        for side, option in SIDE_OPTIONS.items():
            for name in getattr(options, option):
                earlier = self.chosen.setdefault(plain(name), side)
                if earlier != side:
                    both = f"{flag(SIDE_OPTIONS[earlier])} and {flag(option)}"
                    raise Question(option, f"{name} is given to both {both}. Choose one.")

    def side(self, name: str) -> str | None:
        if plain(name) in self.chosen:
            return self.chosen[plain(name)]
        return IGNORE if name in (NOTICE, INTERNAL_NOTE) else built_in_side(name)

    def is_left_out(self, name: str) -> bool:
        """In a conversation, where "Event" or "Note" may be someone's name."""
        is_unspoken = name in (NOTICE, INTERNAL_NOTE)
        return self.chosen.get(plain(name), IGNORE if is_unspoken else "") == IGNORE


@dataclass(slots=True)
class Found:
    """A speaker of an import's chats."""

    name: str
    first_words: str
    where: str
    messages: int = 0
    chats: int = 0
    # A key of SIDE_OPTIONS, in a conversation THEMSELVES, or None while it is not known.
    side: str | None = None


class UnknownSpeakers(Question):
    def __init__(self, unknown: Sequence[Found], option: str, message: str) -> None:
        super().__init__(option, f"{unknown[0].where}: {message}")
        self.names = [found.name for found in unknown]


def without_sides(unknown: Sequence[Found], in_transcripts: bool) -> UnknownSpeakers:
    names = listing((repr(found.name) for found in unknown), 50)
    subject = f"the speaker {names} is" if len(unknown) == 1 else f"the speakers {names} are"
    message = (
        f"{subject} neither agent nor customer. Give each a side with --agent, --customer or "
        "--ignore-speaker, or all that are left with --others."
    )
    if in_transcripts:
        message += " If such words are only part of a message, name them with --not-speaker."
    return UnknownSpeakers(unknown, "agent", message)


def without_name(found: Found) -> UnknownSpeakers:
    cause = f"nobody is named as saying {one_line(found.first_words)[:40]!r}."
    remedy = f"Add the name, or leave such messages out with --ignore-speaker '{NO_NAME}'."
    return UnknownSpeakers([found], "ignore_speaker", f"{cause} {remedy}")


class Census:
    """Everyone who says something in an import's chats."""

    def __init__(self) -> None:
        self.spellings: dict[str, Found] = {}
        self.people: dict[str, Found] = {}

    def add(self, where: str, messages: Iterable[Message]) -> None:
        present = set()
        for name, words in messages:
            if not words or words.isspace():
                continue
            found = self.spellings.get(name)
            if found is None:
                found = self.people.setdefault(plain(name), Found(name, words, where))
                self.spellings[name] = found
            found.messages += 1
            if found.name not in present:
                found.chats += 1
                present.add(found.name)


def assign_sides(people: Sequence[Found], speakers: Speakers, in_transcripts: bool) -> None:
    """In a transcript, "Event:" or "System:" may also begin a line of someone's message."""
    for found in people:
        found.side = speakers.side(found.name)
        if in_transcripts and built_in_side(found.name) == IGNORE:
            found.side = speakers.chosen.get(plain(found.name))
    unknown = [found for found in people if found.side is None]
    for found in unknown:
        if plain(found.name) not in _PROGRAMS:
            found.side = speakers.others or None
    has_agent = not in_transcripts and any(found.side == AGENT for found in people)
    for found in unknown:
        if plain(found.name) in _PROGRAMS:
            found.side = IGNORE if has_agent else speakers.others or None
    for found in people:
        # Outside a transcript, a speaker's name cannot be part of a message.
        if found.side == NOT_SPEAKER:
            found.side = None


def guess_sides(people: Sequence[Found]) -> dict[str, str]:
    """A side for each who has none. Only the upload uses it, where the researcher sees it."""
    sides = {found.name: found.side or _hinted(found) for found in people}
    unknown = [found for found in people if not sides[found.name]]
    if unknown and not {AGENT, CUSTOMER} & set(sides.values()):
        # An agent serves many chats, and a customer usually opens theirs.
        busiest = max(unknown, key=lambda found: found.chats)
        is_agent = busiest.chats > min(found.chats for found in unknown)
        sides[busiest.name] = AGENT if is_agent else CUSTOMER
    rest = AGENT if CUSTOMER in sides.values() else CUSTOMER
    for found in unknown:
        if plain(found.name) in _PROGRAMS and len(people) > 2:
            sides[found.name] = IGNORE
    return {found.name: sides[found.name] or rest for found in people if not found.side}


def _hinted(found: Found) -> str | None:
    if found.name == NO_NAME or built_in_side(found.name):
        return IGNORE
    for side, hint in _HINTS.items():
        if hint.search(plain(found.name)):
            return side
    return AGENT if _GREETING.search(found.first_words) else None


def taking_turns(texts: list[str], opener: str, kind: str) -> list[Message]:
    """Speakers for a chat that names none."""
    if kind == "conversation":
        names = list(filter(None, map(one_line, opener.split(","))))
        remedy, guess = "name those who take turns, in order, as in --opener A,B", "A,B"
    else:
        sides = {AGENT: [AGENT, CUSTOMER], CUSTOMER: [CUSTOMER, AGENT]}
        names = sides.get(built_in_side(opener) or "", [])
        remedy = "say who opens, with --opener customer or --opener agent, and the two take turns"
        guess = AGENT if _GREETING.search(texts[0]) else CUSTOMER
    if not names:
        cause = f"cannot tell who says {one_line(texts[0])[:40]!r}."
        message = f"{cause} Name the speakers' column with --speaker-column, or {remedy}."
        raise Question("opener", message, {"opener": guess})
    return [(names[at % len(names)], text) for at, text in enumerate(texts)]
