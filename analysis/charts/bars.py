"""Charts with one row per category, which leaves room for long names."""

import zlib
from collections.abc import Mapping, Sequence

from django.utils.safestring import SafeString

from analysis.charts import svg

BAR = 16
HATCHES = ("", "M0 6L6 0M-1 1L1-1M5 7L7 5", "M3 0V6", "M0 0L6 6M0 6L6 0", "M0 3H6")

Interval = tuple[float | None, float | None, float | None]


def bar_chart(
    title: str,
    categories: Sequence[str],
    series: Mapping[str, Sequence[float | None]],
    *,
    x_label: str,
    digits: int = 0,
    include: Sequence[float] = (),
) -> SafeString:
    """One bar per category and series, with its value. A single series named "" has no legend."""
    prefix = f"hatch{zlib.crc32(title.encode()):x}"
    fills = [f"url(#{prefix}-{index})" if index else svg.colour(0) for index in range(len(series))]
    swatches = [_bar(index, fill, 0, 30, 0) for index, fill in enumerate(fills)]
    key, top = svg.legend(list(series), swatches)
    row = BAR * len(series) + 8
    names, left = _names(categories, top, row)
    values = [value for column in series.values() for value in column]
    x = svg.Axis(svg.ticks([0, *values, *include], whole=not digits), left, svg.WIDTH - 64)
    bottom = top + row * len(categories)

    body = [_hatches(prefix, len(series)), key, *names, *svg.bottom_axis(x, top, bottom, x_label)]
    for index, column in enumerate(series.values()):
        for place, value in enumerate(column):
            y = top + place * row + 4 + BAR * (index + 0.5)
            if value is None or not svg.is_number(value):
                body.append(_undefined(x(0), y))
                continue
            start, end = sorted((x(0), x(value)))
            body += [_bar(index, fills[index], start, end, y), svg.text(f"{value:,.{digits}f}", end + 5, y)]
    return svg.document(title, bottom + 46, body)


def dot_chart(
    title: str,
    categories: Sequence[str],
    series: Mapping[str, Sequence[Interval]],
    *,
    x_label: str,
    include: Sequence[float] = (0,),
    notes: Sequence[Sequence[str]] = (),
) -> SafeString:
    """One (value, low, high) per category and series, drawn as a marker on a line.

    `notes` are columns of words on the right, each with an entry per category.
    """
    key, top = svg.legend(list(series), [svg.marker(index, 22, 0) for index in range(len(series))])
    row = 12 * len(series) + 12
    names, left = _names(categories, top, row)
    values = [value for column in series.values() for interval in column for value in interval]
    x = svg.Axis(svg.ticks([*values, *include]), left, svg.WIDTH - (110 if notes else 30))
    bottom = top + row * len(categories)

    body, right = [key, *names, *svg.bottom_axis(x, top, bottom, x_label)], x.end
    for words in notes:
        right += max(map(svg.text_width, words), default=0) + 12
        body += [svg.text(note, right, top + row * (place + 0.5), "end") for place, note in enumerate(words)]
    for index, column in enumerate(series.values()):
        for place, (value, low, high) in enumerate(column):
            y = top + place * row + 12 * (index + 1)
            if low is not None and high is not None:
                body.append(svg.rule(x(low), y, x(high), y, svg.colour(index), stroke_width=2))
            body.append(_undefined(left, y) if value is None else svg.marker(index, x(value), y))
    return svg.document(title, bottom + 46, body, width=max(right + svg.MARGIN, svg.WIDTH))


def _names(categories: Sequence[str], top: float, row: float) -> tuple[list[str], float]:
    names = [svg.shorten(name, 220) for name in categories]
    left = svg.MARGIN + max(map(svg.text_width, names), default=0) + 10
    return [svg.text(name, left - 10, top + row * (place + 0.5), "end") for place, name in enumerate(names)], left


def _bar(index: int, fill: str, start: float, end: float, y: float) -> str:
    return svg.element("rect", x=start, y=y - 7, width=end - start, height=14, fill=fill, stroke=svg.colour(index))


def _undefined(x: float, y: float) -> str:
    return svg.text("undefined", x + 5, y, fill=svg.MUTED, font_style="italic")


def _hatches(prefix: str, count: int) -> str:
    patterns = [
        svg.element(
            "pattern",
            svg.element("path", d=HATCHES[index % len(HATCHES)], stroke=svg.colour(index), stroke_width=1.5),
            id=f"{prefix}-{index}",
            width=6,
            height=6,
            patternUnits="userSpaceOnUse",
        )
        for index in range(1, count)
    ]
    return svg.element("defs", "".join(patterns))
