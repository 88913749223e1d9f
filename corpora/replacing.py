"""Ordered rules that replace names, such as a real company's with an invented one."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import orjson

from corpora.cleaning import one_line
from corpora.dialogues import bi_turns
from corpora.experiencers import Experiencer, marked
from corpora.following import follow
from corpora.parts import Part, part_words, segments
from corpora.readers.files import Source, load, read_text
from corpora.words import folded, phrase_pattern
from partwise.errors import Refused

MAX_RULES = 10_000
_OLD_TITLES = {"find", "from", "old", "original", "pattern", "search"}
_NEW_TITLES = {"new", "replace", "replace with", "replacement", "to", "with"}


class Rule(NamedTuple):
    # A quick test before the pattern: a text without this cannot match.
    clue: str
    pattern: re.Pattern[str]
    replacement: str


def rule(old: str, new: str) -> Rule:
    # Hashtags, handles and addresses join words with underscores, and a name in them is still the name.
    pattern = phrase_pattern(old).replace(r"[^\W", r"[^\W_")
    return Rule(folded(old).split()[0], re.compile(pattern, re.IGNORECASE), new)


def read_replacements(file: Path | str | Source) -> list[Rule]:
    source = load(file)
    text = read_text(source)
    rules: list[Rule] = []
    for place, cells in _json_pairs(source.name, text) if source.suffix == ".json" else _line_pairs(text):
        if len(cells) != 2 or not all(isinstance(cell, str) for cell in cells) or not one_line(cells[0]):
            raise Refused(
                f"{source.name}, {place}: expected the words to find and their replacement, as in Acme => Brightline."
            )
        old, new = map(one_line, cells)
        rules.append(rule(old, new))
        if len(rules) > MAX_RULES:
            raise Refused(f"{source.name} holds more than the limit of {MAX_RULES:,} rules.")
    if not rules:
        raise Refused(f"{source.name} holds no rules. Write one on each line, as in Acme => Brightline.")
    return rules


def _line_pairs(text: str) -> Iterator[tuple[str, list[str]]]:
    lines = [
        (n, line)
        for n, line in enumerate(text.split("\n"), 1)
        if line.strip(" \t,;") and not re.match(r"#(\s|$)", line)
    ]
    separator = next((each for each in ("\t", "=>", "->", ";") if lines and each in lines[0][1]), ",")
    columns = None
    for number, line in lines:
        if len(separator) > 1:
            cells = line.split(separator)
        else:
            cells = next(csv.reader([line[:10_000]], delimiter=separator, skipinitialspace=True))
        if number == lines[0][0] and (columns := _header(cells)):
            continue
        if columns and len(cells) > max(columns):
            cells = [cells[column] for column in columns]
        yield f"line {number}", cells[:2] + [cell for cell in cells[2:] if cell.strip()]


def _header(cells: list[str]) -> list[int] | None:
    titles = [one_line(cell).lower() for cell in cells]
    columns = [at for known in (_OLD_TITLES, _NEW_TITLES) for at, title in enumerate(titles) if title in known]
    return (
        columns
        if len(columns) == 2 and titles[columns[0]] in _OLD_TITLES and titles[columns[1]] in _NEW_TITLES
        else None
    )


def _json_pairs(name: str, text: str) -> Iterator[tuple[str, list[str]]]:
    try:
        document = orjson.loads(text)
    except orjson.JSONDecodeError as error:
        raise Refused(f"{name}, line {error.lineno}: not valid JSON: {error.msg}.") from error
    pairs = document.items() if isinstance(document, dict) else document if isinstance(document, list) else []
    for number, pair in enumerate(pairs, 1):
        yield f"rule {number}", list(pair) if isinstance(pair, list | tuple) else []


def replace(
    parts: list[Part], experiencers: list[Experiencer], rules: list[Rule], longest: int
) -> tuple[list[Part], list[Experiencer]]:
    """Apply each rule to what the rules before it left. A sentence or message left with nothing is removed."""
    text = folded(part_words(parts))
    for each in rules:
        if each.clue not in text:
            continue
        experiencers = [who if isinstance(who, str) else _shifted(who, parts, each) for who in experiencers]
        parts = _replaced(parts, each)
        text = folded(part_words(parts))
        if len(text) > longest:
            raise Refused(f"the replacements make the text longer than the limit of {longest:,} characters.")
    if any(not each.replacement for each in rules):
        tidied = _without_gaps(parts)
        experiencers, parts = follow(experiencers, parts, tidied), tidied
    return parts, experiencers


def _replaced(parts: list[Part], rule: Rule) -> list[Part]:
    def sub(text: str) -> str:
        return rule.pattern.sub(lambda _: rule.replacement, text)

    return [sub(part) if isinstance(part, str) else [[who, sub(text)] for who, text in part] for part in parts]


def _shifted(span: dict[str, int], parts: list[Part], rule: Rule) -> dict[str, int]:
    """Where the span is once the rule has been applied. A name that is replaced inside it stays marked."""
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
        raise Refused(f"a replacement would remove or cut through the experiencer {marked(parts, span)[:80]!r}.")
    return {**span, "start": start, "end": end}


def _without_gaps(parts: list[Part]) -> list[Part]:
    messages = [[who, one_line(text)] for part in parts for who, _, text in segments(part) if text.strip()]
    return bi_turns(messages) if all(who for who, _ in messages) else [text for _, text in messages]
