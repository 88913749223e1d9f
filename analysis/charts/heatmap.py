"""A matrix whose cells show their number and grow darker with it."""

from collections.abc import Sequence

from django.utils.safestring import SafeString

from analysis.charts import svg

ROW = 26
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
    """`limits` are the values of the lightest and the darkest cell: by default 0 and the largest. None shows a dash.

    `footer` is a row of plain words under the cells, starting with its name.
    """
    known = [value for row in values for value in row if value is not None]
    low, high = limits or (0, max(known, default=1))
    rows, columns = [svg.shorten(name, 200) for name in rows], [svg.shorten(name, 170) for name in columns]
    left = svg.MARGIN + (22 if row_label else 0) + max(map(svg.text_width, rows), default=0) + 8
    needed = max((svg.text_width(f"{value:,.{digits}f}") for value in known), default=0) + 12
    needed = max(needed, max(map(svg.text_width, footer[1:]), default=0) + 6)
    cell = max(min((svg.WIDTH - left - 60) / max(len(columns), 1), 72), needed, 26)
    longest = max(map(svg.text_width, columns), default=0)
    is_slanted = longest > cell - 4
    top = svg.MARGIN + (22 if column_label else 0) + (longest * 0.72 + 10 if is_slanted else 18)
    right, bottom = left + cell * len(columns), top + ROW * len(rows)

    body = [svg.text(column_label, (left + right) / 2, svg.MARGIN, "middle", fill=svg.MUTED)]
    body.append(svg.text(row_label, -(top + bottom) / 2, svg.MARGIN, "middle", fill=svg.MUTED, transform="rotate(-90)"))
    body += [svg.column_name(name, left + cell * (at + 0.5), top - 10, is_slanted) for at, name in enumerate(columns)]
    for line, (name, row) in enumerate(zip(rows, values, strict=True)):
        y = top + ROW * line
        body.append(svg.text(name, left - 8, y + ROW / 2, "end"))
        for place, value in enumerate(row):
            depth = 0 if value is None else min(max((value - low) / (high - low or 1), 0), 1)
            x = left + cell * place
            body.append(svg.element("rect", x=x, y=y, width=cell - 1, height=ROW - 1, fill=_shade(depth)))
            words = "–" if value is None else f"{value:z,.{digits}f}".replace("-", "−")
            body.append(svg.text(words, x + cell / 2, y + ROW / 2, "middle", fill="#fff" if depth > 0.66 else "#000"))
    if footer:
        body.append(svg.text(footer[0], left - 8, bottom + 10, "end", fill=svg.MUTED))
        for place, words in enumerate(footer[1:]):
            body.append(svg.text(words, left + cell * (place + 0.5), bottom + 10, "middle", fill=svg.MUTED))
        bottom += 16
    overhang = svg.text_width(columns[-1]) * 0.72 if is_slanted else 0
    return svg.document(title, bottom + svg.MARGIN, body, width=right + overhang + svg.MARGIN)


def _shade(depth: float) -> str:
    return "#" + "".join(
        f"{round(light + (dark - light) * depth):02x}" for light, dark in zip(LIGHT, DARK, strict=True)
    )
