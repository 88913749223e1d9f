"""A matrix whose cells show their number and grow darker with it."""

from collections.abc import Sequence
from itertools import chain

from django.utils.safestring import SafeString

from analysis.charts import svg

ROW = 26
# The room that an axis' name takes.
LABEL = 22
LIGHT, DARK = (244, 248, 252), (8, 64, 120)


def heatmap(
    title: str,
    rows: Sequence[str],
    columns: Sequence[str],
    values: Sequence[Sequence[float | None]],
    *,
    row_label: str = "",
    column_label: str = "",
    digits: int = 0,
    limits: tuple[float, float] | None = None,
    footer: Sequence[str] = (),
) -> SafeString:
    """A value of None shows a dash.

    `limits` are the values of the lightest and the darkest cell: by default 0 and the largest.
    `footer` is a row of plain words under the cells, starting with its name.
    """
    known = [value for value in chain(*values) if value is not None]
    low, high = limits or (0, max(known, default=1))
    rows = [svg.shorten(name, 200) for name in rows]
    columns = [svg.shorten(name, 170) for name in columns]

    left = svg.MARGIN + (LABEL if row_label else 0) + svg.widest(rows) + 8
    for_numbers = svg.widest(f"{value:,.{digits}f}" for value in known) + 12
    for_footer = svg.widest(footer[1:]) + 6
    available = (svg.WIDTH - left - 60) / max(len(columns), 1)
    cell = max(min(available, 72), for_numbers, for_footer, ROW)
    is_slanted = svg.widest(columns) > cell - 4
    top: float = svg.MARGIN + (LABEL if column_label else 0)
    top += svg.widest(columns) * svg.SLANT + 10 if is_slanted else 18
    right, bottom = left + cell * len(columns), top + ROW * len(rows)

    body = [
        svg.text(column_label, (left + right) / 2, svg.MARGIN, "middle", fill=svg.MUTED),
        svg.upright_text(row_label, (top + bottom) / 2, fill=svg.MUTED),
    ]
    for place, name in enumerate(columns):
        body.append(svg.column_name(name, left + cell * (place + 0.5), top - 10, is_slanted))
    for line, (name, row) in enumerate(zip(rows, values, strict=True)):
        y = top + ROW * line
        body.append(svg.text(name, left - 8, y + ROW / 2, "end"))
        for place, value in enumerate(row):
            depth = 0 if value is None else (value - low) / (high - low or 1)
            words = "–" if value is None else f"{value:z,.{digits}f}".replace("-", "−")
            body.append(_cell(words, min(max(depth, 0), 1), left + cell * place, y, cell))
    if footer:
        body.append(svg.text(footer[0], left - 8, bottom + 10, "end", fill=svg.MUTED))
        for place, words in enumerate(footer[1:]):
            middle = left + cell * (place + 0.5)
            body.append(svg.text(words, middle, bottom + 10, "middle", fill=svg.MUTED))
        bottom += 16
    overhang = svg.text_width(columns[-1]) * svg.SLANT if is_slanted else 0
    return svg.document(title, bottom + svg.MARGIN, body, width=right + overhang + svg.MARGIN)


def _cell(words: str, depth: float, x: float, y: float, width: float) -> str:
    shade = "#"
    for light, dark in zip(LIGHT, DARK, strict=True):
        shade += f"{round(light + (dark - light) * depth):02x}"
    ink = "#fff" if depth > 0.66 else "#000"
    box = svg.element("rect", x=x, y=y, width=width - 1, height=ROW - 1, fill=shade)
    return box + svg.text(words, x + width / 2, y + ROW / 2, "middle", fill=ink)
