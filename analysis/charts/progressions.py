"""One text: its parts from top to bottom, and beside them each annotator's answers as a line."""

import textwrap
from collections.abc import Mapping, Sequence

from django.utils.safestring import SafeString

from analysis.charts import svg
from corpora.parts import direction

TEXT_WIDTH = 440
LINE = 16


def progression_chart(
    title: str, parts: Sequence[str], columns: Sequence[str], answers: Mapping[str, Sequence[Sequence[float]]]
) -> SafeString:
    """`answers` gives, for each annotator and part, the positions among the `columns` that were chosen."""
    columns = [svg.shorten(name, 160) for name in columns]
    step = max(min(420 / max(len(columns), 1), 90), 36)
    left = 2 * svg.MARGIN + 24 + TEXT_WIDTH
    right = left + step * len(columns)
    longest = max(map(svg.text_width, columns), default=0)
    is_slanted = longest > step - 6
    width = right + (longest * 0.72 if is_slanted else 0) + svg.MARGIN
    key, top = svg.legend(list(answers), [svg.line_key(index) for index in range(len(answers))], width)
    top += longest * 0.72 + 6 if is_slanted else 14

    body, middles, bottom = [key], [], top
    for number, part in enumerate(parts, 1):
        lines = [piece for line in part.splitlines() for piece in _wrapped(line)]
        height = max(LINE * len(lines) + 16, 40)
        first = bottom + height / 2 - LINE * (len(lines) - 1) / 2
        body.append(svg.rule(svg.MARGIN, bottom, right, bottom))
        body.append(svg.text(str(number), svg.MARGIN, first, fill=svg.MUTED))
        flow = direction(part)
        edge = svg.MARGIN + 24 + (TEXT_WIDTH if flow == "rtl" else 0)
        body += [svg.text(line, edge, first + LINE * at, direction=flow) for at, line in enumerate(lines)]
        middles.append(bottom + height / 2)
        bottom += height
    for place, name in enumerate(columns):
        x = left + step * (place + 0.5)
        body += [svg.rule(x, top, x, bottom), svg.column_name(name, x, top - 10, is_slanted)]

    # Side by side, so that annotators who agree do not hide each other.
    gap = min(9, step * 0.6 / max(len(answers), 1))
    for index, chosen in enumerate(answers.values()):
        start = left + step / 2 + gap * (index - (len(answers) - 1) / 2)
        points = [[(start + step * place, y) for place in places] for places, y in zip(chosen, middles, strict=True)]
        body.append(svg.path(index, [row[0] if len(row) == 1 else None for row in points]))
        body += [svg.marker(index, *point) for row in points for point in row]
    return svg.document(title, bottom + svg.MARGIN, body, width)


def _wrapped(line: str) -> list[str]:
    return textwrap.wrap(line, int(TEXT_WIDTH * len(line) / svg.text_width(line))) if line else []
