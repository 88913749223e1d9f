"""Parts and rows as the preview and the review queue show them."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import orjson

from corpora.experiencers import Experiencer
from corpora.parts import AGENT, Part, segments, speaker_label
from corpora.readers.fields import Json
from corpora.readers.reading import Findings
from corpora.reviewing import editable
from partwise.jsontext import to_json

SHOWN_ROWS, SHOWN_COLUMNS, SHOWN_CHARACTERS = 5, 40, 90


class Line(NamedTuple):
    speaker: str
    is_agent: bool
    text: str
    # The words in pieces, each with whether it names an experiencer.
    runs: list[tuple[str, bool]]


@dataclass
class ShownPart:
    number: int
    lines: list[Line]
    editable: str
    # An edit that was refused, to show again in the open editor.
    typed: str | None = None


def shown_parts(parts: list[Part], experiencers: list[Experiencer]) -> list[ShownPart]:
    spans = [each for each in experiencers if not isinstance(each, str)]
    shown = []
    for number, part in enumerate(parts, 1):
        marks = [(span["start"], span["end"]) for span in spans if span["part"] == number]
        lines = []
        for speaker, offset, text in segments(part):
            runs = _runs(text, [(start - offset, end - offset) for start, end in marks])
            lines.append(Line(speaker_label(speaker), speaker == AGENT, text, runs))
        shown.append(ShownPart(number, lines, editable(part)))
    return shown


def _runs(text: str, marks: list[tuple[int, int]]) -> list[tuple[str, bool]]:
    cuts = {0, len(text)}
    for mark in marks:
        cuts.update(at for at in mark if 0 < at < len(text))
    runs = []
    for first, last in pairwise(sorted(cuts)):
        runs.append((text[first:last], any(start <= first < end for start, end in marks)))
    return runs


class ShownTable(NamedTuple):
    # Each with whether the import reads it for more than metadata.
    titles: list[tuple[str, bool]]
    rows: list[list[str]]
    columns_left_out: int


def shown_rows(findings: Findings) -> ShownTable | None:
    if not findings.titles:
        return None
    used = set(findings.columns.values())
    names = [name for at, name in enumerate(findings.titles) if at < SHOWN_COLUMNS or name in used]
    titles = [(_cell(findings.titles[name]), name in used) for name in names]
    rows = []
    for row in findings.rows[:SHOWN_ROWS]:
        rows.append([_cell(row.get(name)) for name in names])
    return ShownTable(titles, rows, len(findings.titles) - len(names))


def _cell(value: Json) -> str:
    if isinstance(value, list | dict):
        try:
            value = to_json(value)
        except orjson.JSONEncodeError:  # It is nested too deeply, which the import will say.
            value = "…"
    text = "" if value is None else str(value)
    return f"{text[:SHOWN_CHARACTERS]}…" if len(text) > SHOWN_CHARACTERS else text
