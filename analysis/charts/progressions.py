"""One text: its parts from top to bottom, and beside them a line for each annotator."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from django.utils.safestring import SafeString

from analysis.charts import svg
from corpora.parts import direction

NUMBER_WIDTH = 24
LINE = 16


class Widths(NamedTuple):
    text: int
    # Many columns take more.
    columns: int


WIDE, NARROW = Widths(440, 420), Widths(140, 140)


def progression_chart(
    title: str,
    parts: Mapping[int, str],
    columns: Sequence[str],
    answers: Mapping[str, Mapping[int, Sequence[float]]],
    widths: Widths = WIDE,
) -> SafeString:
    """`answers` gives, for each annotator and part, the chosen positions among the `columns`.

    A line passes over the parts that it leaves out, and breaks at those with no position.
    """
    columns = [svg.shorten(name, 160) for name in columns]
    step = max(min(widths.columns / max(len(columns), 1), 90), 36)
    left = 2 * svg.MARGIN + NUMBER_WIDTH + widths.text
    right = left + step * len(columns)
    is_slanted = svg.widest(columns) > step - 6
    overhang = svg.widest(columns) * svg.SLANT if is_slanted else 0
    width = right + overhang + svg.MARGIN
    keys = [svg.line_key(index) for index in range(len(answers))]
    legend, top = svg.legend(list(answers), keys, width)
    top += overhang + 6 if is_slanted else 14

    body, middles, bottom = [legend], {}, top
    for number, part in parts.items():
        words, height = _part(number, part, bottom, widths.text)
        body += [svg.rule(svg.MARGIN, bottom, right, bottom), *words]
        middles[number] = bottom + height / 2
        bottom += height
    for place, name in enumerate(columns):
        x = left + step * (place + 0.5)
        body += [svg.rule(x, top, x, bottom), svg.column_name(name, x, top - 10, is_slanted)]

    # Side by side, so that annotators who agree do not hide each other.
    gap = min(9, step * 0.6 / max(len(answers), 1))
    for index, chosen in enumerate(answers.values()):
        start = left + step / 2 + gap * (index - (len(answers) - 1) / 2)
        line, markers = [], []
        for number, places in chosen.items():
            points = [(start + step * place, middles[number]) for place in places]
            # A line can run through one answer, but not through several or none.
            line.append(points[0] if len(points) == 1 else None)
            markers += [svg.marker(index, *point) for point in points]
        body += [svg.path(index, line), *markers]
    return svg.document(title, bottom + svg.MARGIN, body, width)


def _part(number: int, part: str, top: float, width: int) -> tuple[list[str], float]:
    """A part's number and words, and the height that they take."""
    lines = []
    for paragraph in filter(None, part.splitlines()):
        characters = int(width * len(paragraph) / svg.text_width(paragraph))
        lines += textwrap.wrap(paragraph, characters)
    height = max(LINE * len(lines) + 16, 40)
    first = top + height / 2 - LINE * (len(lines) - 1) / 2
    flow = direction(part)
    edge = svg.MARGIN + NUMBER_WIDTH + (width if flow == "rtl" else 0)
    words = [svg.text(str(number), svg.MARGIN, first, fill=svg.MUTED)]
    for place, line in enumerate(lines):
        words.append(svg.text(line, edge, first + LINE * place, direction=flow))
    return words, height
