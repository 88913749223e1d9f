"""A chat that is written as one text. Each of its lines ends up in a message."""

import re
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from corpora.cleaning import one_line
from corpora.dialogues import Message
from corpora.parts import AGENT, CUSTOMER
from corpora.speakers import NO_NAME, NOT_SPEAKER, NOTICE, Speakers, built_in_side, plain
from partwise.errors import Refused

_MARKER = re.compile(r"==(ADMIN|PART|NEWMESSAGE)==")

_CLOCK = r"""\d\d?:\d\d (?::\d\d(?:[.,]\d+)?)? (?:\s?[AaPp]\.?\s?[Mm]\b\.?)?
    (?:\s?(?:Z|UTC|GMT|Uhr)\b | [+-]\d\d:?\d\d)?"""
_DATE = r"""(?: \d{1,4}[./-]\d\d?[./-]\d{1,4}\.?
    | (?:[A-Z][a-z]{2,8},?\ )? (?:[A-Z][a-z]{2,8}\.?\ \d\d?,? | \d\d?\.?\ \w{3,9}\.?) \ \d{4} )"""
_STAMP = rf"""(?: [\[(] [^\[\]()\n]{{0,30}}? \d[:.]\d\d [^\[\]()\n]{{0,25}} [\])]
    | {_DATE} ,? [\sT] (?:at\ |um\ |-\ )? (?:{_CLOCK}|\d\d?\.\d\d) | {_CLOCK} (?:,?\ {_DATE})? )"""
_LEADING_STAMP = re.compile(rf"{_STAMP} \s* (?:[-–|:]\s+)?", re.VERBOSE)
# The numbers and bullets of a list, and the marks of direction that phones put before a line.
_LEAD_IN = re.compile(r"[\s\u200e\u200f]*(?:(?:[-*•>]|\d{1,3}[.)])\s+)?")
_LABEL = re.compile(
    rf"""[*_]{{0,2}} (?P<name>[^:：\s][^:：]{{0,59}}?) [*_]{{0,2}}
         (?P<stamp> [\s,–-]*(?<!\d){_STAMP} )? [*_]{{0,2}} \s?
         (?: ： | :(?!\d|//) | (?<!\d):(?!//) ) (?:\*\*|__)?""",
    re.VERBOSE,
)
_BRACKETED_LABEL = re.compile(r"[<\[](?P<name>[^<>\[\]]{1,40})[>\]]:?\s")
_LABEL_WITHOUT_COLON = re.compile(r"(?P<name>\w[\w .]{0,30}?)(?:> |\t| [-–—] )")
# "Kim (laughing):" is Kim.
_DIRECTION = re.compile(r"(.+) (\([a-z][a-z ,]*\))")
# How the chat of a video call names a sender.
_TO_EVERYONE = re.compile(r"From (.+) [Tt]o Everyone")
# A name and a time on a line of their own, above the message.
_HEADING = re.compile(rf"(?P<name>[^:]{{1,60}}?) [\s,–-]+ {_STAMP}", re.VERBOSE)
_WORD = r"[^\W\d_][\w'’-]*"
_INLINE_LABEL = re.compile(
    rf"""(?<=\s) (?:{_STAMP}\s*(?:[-–|]\s+)?)? (?:(?:Dr|Mrs?|Ms|Prof)\.\ )?
         (?P<name> (?<=[.!?|;\])]\s) [A-Z]\w*\ [A-Z\d]\w* | {_WORD} (?:\ \d\d?)? )
         (?:\ {_STAMP})? :\s""",
    re.VERBOSE,
)
_EVENT = re.compile(
    r"""^[*=-]{3} | \b(?: joined | has\ left | left\ the | encrypted | (?:dis)?connected
      | (?:chat|conversation|session|call)\ (?:has\ |was\ )?(?:started|ended|closed|transferred)
      | (?:ended|closed|transferred|created|changed)\ (?:the|this) )\b""",
    re.VERBOSE | re.IGNORECASE,
)
# Words that people put before a colon in a message, and that are nobody's name.
_ASIDES = re.compile(
    r"""note | n\.?b | p\.?p?\.?s | edit | update | re | fwd | subject | also | btw | fyi | example
      | important | warning | error | address | e-?mail | phone | tel | link | hinweis | betreff""",
    re.VERBOSE,
)
_PARTICLES = ("and", "&", "da", "de", "del", "der", "di", "of", "the", "van", "von")


class _Line(NamedTuple):
    whole: str
    is_stamped: bool
    # What stands before a colon, and so may be a name.
    label: str
    words: str


def has_markers(text: str) -> bool:
    return "==" in text and bool(_MARKER.search(text))


def is_labelled(text: str) -> bool:
    """Whether the text may open with a speaker's name."""
    line = _line(text.lstrip()[:300].partition("\n")[0])
    return has_markers(text) or line.is_stamped or _is_name(line.label)


def read_transcript(text: str, speakers: Speakers, kind: str) -> list[Message]:
    """Words before the first name, and a time with no name after it, are NO_NAME's."""
    if has_markers(text):
        return _between_markers(text)
    written = [line for line in text.splitlines() if line.strip()]
    if len(written) == 1:
        written = _one_line_apart(written[0], speakers)
    lines = list(map(_line, written))
    for other_form in (_heading, _without_colon):
        if len(lines) > 1 and not lines[0].label and other_form(lines[0]).label:
            lines = list(map(other_form, lines))
    names = _Names(lines, speakers, kind)
    said: list[tuple[str, list[str]]] = []
    open_message: list[str] | None = None
    for line in lines:
        speaker = names.speaker(line)
        if speaker is None and open_message is not None:
            open_message.append(line.whole)
            continue
        said.append((speaker or NO_NAME, [line.words if speaker else line.whole]))
        if speaker != NOTICE:
            open_message = said[-1][1]
    return [(speaker, "\n".join(words)) for speaker, words in said]


def read_sides(text: str, speakers: Speakers) -> list[Message]:
    """For a part that is already made, in which only the two sides open a message. Or else []."""
    if has_markers(text):
        return [(speakers.side(name) or "", words) for name, words in _between_markers(text)]
    messages: list[Message] = []
    for line in text.strip().splitlines():
        label, colon, words = line.partition(":")
        side = speakers.side(label) if colon and len(label) <= 40 else None
        if side in (AGENT, CUSTOMER):
            messages.append((side, words))
        elif messages:
            messages[-1] = (messages[-1][0], f"{messages[-1][1]} {line}")
        else:
            break
    return messages


def _between_markers(text: str) -> list[Message]:
    before, *pieces = _MARKER.split(text)
    if before.strip() or pieces[0] == "NEWMESSAGE":
        raise Refused("the dialogue must begin with ==ADMIN== or ==PART==, to say who opens.")
    messages: list[Message] = []
    for marker, words in zip(pieces[::2], pieces[1::2], strict=True):
        messages.append((messages[-1][0] if marker == "NEWMESSAGE" else marker.lower(), words))
    return messages


def _line(whole: str) -> _Line:
    name, colon, words = whole.partition(": ")
    if colon and name.isalpha() and len(name) < 40:  # By far the commonest.
        return _Line(whole, False, name, words)
    rest = whole.strip().lstrip("\u200e\u200f")
    stamp = _LEADING_STAMP.match(rest) or _LEAD_IN.match(rest)
    assert stamp
    is_stamped = stamp.re is _LEADING_STAMP
    rest = rest[stamp.end() :]
    label = _BRACKETED_LABEL.match(rest) or _LABEL.match(rest)
    # "Thanks :)" has no label, and "Agent:Hello" has one.
    if not label or rest[label.end() - 1 : label.end() + 1] in (":)", ":(", ":-", ":/"):
        return _Line(whole, is_stamped, "", rest)
    name = one_line(label["name"]).strip("~\u200e\u202a\u202c ")
    is_stamped = is_stamped or bool(label.groupdict().get("stamp"))
    if is_stamped and (addressed := _TO_EVERYONE.fullmatch(name)):
        name = addressed[1]
    words = rest[label.end() :]
    if (directed := _DIRECTION.fullmatch(name)) and not built_in_side(directed[2][1:-1]):
        name, words = directed[1], f"{directed[2]} {words}"
    return _Line(whole, is_stamped, name, words)


def _heading(line: _Line) -> _Line:
    if line.label:
        return line
    heading = _HEADING.fullmatch(line.words)
    name = heading["name"] if heading else line.words
    if (heading or line.is_stamped) and _is_name(name) and not _EVENT.search(name):
        return _Line(line.whole, True, one_line(name), "")
    return line


def _without_colon(line: _Line) -> _Line:
    label = None if line.label else _LABEL_WITHOUT_COLON.match(line.words)
    if not label or not _is_name(label["name"]):
        return line
    return line._replace(label=one_line(label["name"]), words=line.words[label.end() :])


def _is_name(label: str) -> bool:
    words = label.split()
    if len(words) == 1:
        return True
    return 1 < len(words) <= 6 and all(not w[0].islower() or w in _PARTICLES for w in words)


def _one_line_apart(text: str, speakers: Speakers) -> list[str]:
    """A whole chat on one line, as a line for each name."""
    first = _line(text)
    if not first.label:
        return [text]
    cuts = [0]
    for label in _INLINE_LABEL.finditer(text, len(text.rstrip()) - len(first.words)):
        name = label["name"]
        is_known = name == first.label or speakers.side(name) in (AGENT, CUSTOMER)
        if name[0].isupper() or (is_known and first.label.islower()):
            cuts.append(label.start())
    return [text[start:end].rstrip(" |") for start, end in pairwise([*cuts, len(text)])]


class _Names:
    """Tells a transcript's names from other words before a colon."""

    def __init__(self, lines: list[_Line], speakers: Speakers, kind: str) -> None:
        self.speakers, self.kind = speakers, kind
        labelled = [line for line in lines if line.label]
        self.uses = Counter(line.label for line in labelled)
        self.stamped = {line.label for line in labelled if line.is_stamped}
        unstamped = {line.label for line in labelled if not line.is_stamped}
        # Where the times are optional, a line without one may still open a message.
        self.always_stamped = (
            len(self.stamped) > 1 and labelled[0].is_stamped and not unstamped & self.stamped
        )

    def speaker(self, line: _Line) -> str | None:
        """Whose message the line opens. None if it carries on the one before."""
        # A phone marks what it wrote itself, such as "image omitted", with a mark of direction.
        if line.is_stamped and line.words.lstrip().startswith("\u200e"):
            return NOTICE
        if line.label and self._is_speaker(line):
            return line.label
        if line.words.startswith("***") and line.words.endswith("***"):
            return NOTICE
        # A bare time may also begin a sentence.
        opens_with_clock = re.match(r"\d\d?:\d\d [a-z]", line.whole)
        if not line.is_stamped or not self.stamped or opens_with_clock or line.label:
            return None
        if not line.words or _EVENT.search(line.words):
            return NOTICE
        return None if self.speakers.side(NO_NAME) == NOT_SPEAKER else NO_NAME

    def _is_speaker(self, line: _Line) -> bool:
        label = line.label
        if chosen := self.speakers.chosen.get(plain(label)):
            return chosen != NOT_SPEAKER
        if self.speakers.side(label) in (AGENT, CUSTOMER):
            return True
        if self.speakers.others == NOT_SPEAKER or label.startswith("*"):
            return False
        if label in self.stamped:
            return True
        if self.always_stamped or _ASIDES.fullmatch(plain(label)):
            return False
        if _is_name(label):
            return True
        # A dialogue asks about every name that it does not know, so it can afford to doubt.
        is_short = len(label.split()) <= 3
        return is_short and (self.kind == "dialogue" or self.uses[label] > 1)
