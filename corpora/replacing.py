"""Ordered rules that replace names, such as a real company's with an invented one."""

import re
from itertools import pairwise
from typing import NamedTuple

from corpora.cleaning import one_line
from corpora.dialogues import bi_turns
from corpora.experiencers import Experiencer, marked
from corpora.following import follow
from corpora.parts import Part, part_words, segments
from corpora.readers import lists
from corpora.readers.files import File, Source, load
from corpora.readers.lists import Line
from corpora.words import folded, phrase_pattern
from partwise.errors import Refused

MAX_RULES = 10_000
_ARROWS = ("==>", "=>", "-->", "->", "→", "⇒")
_OLD_TITLE = re.compile(
    r"""(?:find|from|old|original|pattern|search|real|source|before|actual|alt|suchen?|von)\b.{0,12}
      | names? | words? | terms? | phrase | company | brand | entity | firma | begriff | wort""",
    re.VERBOSE,
)
_NEW_TITLE = re.compile(
    r"""(?: new | replace(?:ment|d)? | to | with | pseudonyms? | alias | fake | invented | target
          | substitut\w+ | after | anonymi[sz]ed | placeholder | neu | ersatz | ersetz\w+ | nach
        )\b.{0,12}""",
    re.VERBOSE,
)


class Rule(NamedTuple):
    # A quick test before the pattern: a text without this cannot match.
    clue: str
    pattern: re.Pattern[str]
    replacement: str

    def apply(self, text: str) -> str:
        return self.pattern.sub(lambda _: self.replacement, text)


def rule(old: str, new: str) -> Rule:
    # Hashtags, handles and addresses join words with underscores, and a name in them is still one.
    pattern = phrase_pattern(old).replace(r"[^\W", r"[^\W_")
    return Rule(folded(old).split()[0], re.compile(pattern, re.IGNORECASE), new)


def read_replacements(file: File, encoding: str = "") -> list[Rule]:
    source = load(file)
    rules: list[Rule] = []
    for place, cells in _pairs(source, encoding):
        if len(cells) != 2 or not lists.entry_of(cells[0]):
            form = "the words to find and their replacement, as in Acme => Brightline"
            raise Refused(f"{source.name}, {place}: expected {form}.")
        rules.append(rule(*map(lists.entry_of, cells)))
        if len(rules) > MAX_RULES:
            raise Refused(f"{source.name} holds more than the limit of {MAX_RULES:,} rules.")
    if not rules:
        remedy = "Write one on each line, as in Acme => Brightline."
        raise Refused(f"{source.name} holds no rules. {remedy}")
    return rules


def _pairs(source: Source, encoding: str) -> list[Line]:
    may_have_header = True
    if lists.is_structured(source):
        lines = lists.structured_lines(source)
    else:
        typed = lists.typed_lines(lists.list_text(source, encoding))
        separator = _separator([line for _, line in typed])
        lines = [Line(f"line {at}", lists.cells_of(line, separator)) for at, line in typed]
        may_have_header = separator not in _ARROWS
        if may_have_header:
            lines = lines[_title_lines(lines, [at for at, _ in typed]) :]
    for count, line in enumerate(lines[:10], 1):
        if columns := _header(line.cells, is_table=may_have_header and count == 1):
            return [_in_columns(row, columns) for row in lines[count:]]
        if sum(map(bool, line.cells)) > 1 and count > 3:
            break
    return [Line(place, cells[:2] + list(filter(str.strip, cells[2:]))) for place, cells in lines]


def _title_lines(lines: list[Line], numbers: list[int]) -> int:
    """In a table, a lone cell above an empty row is a title, and no rule to delete its words."""
    for count, (number, following) in enumerate(pairwise(numbers[:4]), 1):
        if any(map(str.strip, lines[count - 1].cells[1:])):
            break
        if following > number + 1:
            return count
    return 0


def _separator(lines: list[str]) -> str:
    """The one that most lines have."""
    separators = ("\t", *_ARROWS, ";", ",", "|", " = ", ": ")
    return max(separators, key=lambda each: sum(each in line for line in lines))


def _header(cells: list[str], is_table: bool) -> tuple[int, int] | None:
    """The columns of the words to find and of their replacements, if these are titles."""
    titles = [lists.entry_of(cell).lower().replace("_", " ") for cell in cells]
    old = [at for at, title in enumerate(titles) if _OLD_TITLE.fullmatch(title)]
    new = [at for at, title in enumerate(titles) if _NEW_TITLE.fullmatch(title)]
    if old and new:
        return old[0], new[0]
    # Nobody is called Pseudonym, whatever the other column's title is.
    is_telling = new == [1] and titles[1].startswith(("pseudonym", "replace", "ersatz", "alias"))
    return (0, 1) if is_table and is_telling else None


def _in_columns(line: Line, columns: tuple[int, int]) -> Line:
    return Line(line.place, [line.cells[at] for at in columns if at < len(line.cells)])


def replace(
    parts: list[Part],
    experiencers: list[Experiencer],
    rules: list[Rule],
    longest: int,
    kind: str = "",
) -> tuple[list[Part], list[Experiencer]]:
    """Apply each rule to what the ones before left. A sentence or message left empty is removed."""
    text = folded(part_words(parts))
    for each in rules:
        if each.clue not in text:
            continue
        experiencers = [_shifted(who, parts, each) for who in experiencers]
        parts = [_replaced(part, each) for part in parts]
        text = folded(part_words(parts))
        if len(text) > longest:
            limit = f"the limit of {longest:,} characters"
            raise Refused(f"the replacements make the text longer than {limit}.")
    tidied = parts
    if any(not each.replacement for each in rules):
        tidied = _without_gaps(tidied, kind)
    if kind == "conversation":
        tidied = [_renamed(part, rules) for part in tidied]
    return tidied, follow(experiencers, parts, tidied)


def _replaced(part: Part, rule: Rule) -> Part:
    if isinstance(part, str):
        return rule.apply(part)
    return [[speaker, rule.apply(text)] for speaker, text in part]


def _renamed(turn: Part, rules: list[Rule]) -> Part:
    """A name that must go from the words must not stay above them."""
    ((speaker, _, text),) = segments(turn)
    name = speaker
    for each in rules:
        if each.clue in folded(name):
            name = one_line(each.apply(name))[:200]
    if not name:
        raise Refused(f"a replacement would leave the speaker {speaker!r} without a name.")
    return [[name, text]]


def _shifted(span: Experiencer, parts: list[Part], rule: Rule) -> Experiencer:
    """Where the span is once the rule has been applied. A name replaced inside it stays marked."""
    if isinstance(span, str):
        return span
    start, end, left = span["start"], span["end"], marked(parts, span)
    for _, offset, text in segments(parts[span["part"] - 1]):
        for match in rule.pattern.finditer(text):
            first, last = offset + match.start(), offset + match.end()
            growth = len(rule.replacement) - len(match[0])
            if last <= span["start"]:
                start, end = start + growth, end + growth
            elif span["start"] <= first and last <= span["end"]:
                end, left = end + growth, left.replace(match[0], rule.replacement, 1)
            elif first < span["end"]:
                left = ""
    if not left.strip():
        words = marked(parts, span)[:80]
        raise Refused(f"a replacement would remove or cut through the experiencer {words!r}.")
    return {**span, "start": start, "end": end}


def _without_gaps(parts: list[Part], kind: str) -> list[Part]:
    messages = []
    for part in parts:
        messages += [[who, one_line(text)] for who, _, text in segments(part) if text.strip()]
    if kind == "conversation":
        return [[message] for message in messages]
    if all(speaker for speaker, _ in messages):
        return bi_turns(messages)
    return [text for _, text in messages]
