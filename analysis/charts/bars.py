"""Charts with one row per category, which leaves room for long names."""

import zlib
from collections.abc import Mapping, Sequence
from itertools import chain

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
    # All the charts on a page share their ids.
    prefix = f"hatch{zlib.crc32(title.encode()):x}"
    fills = [f"url(#{prefix}-{index})" if index else svg.colour(0) for index in range(len(series))]
    swatches = [_bar(index, fill, 0, 30, 0) for index, fill in enumerate(fills)]
    key, top = svg.legend(list(series), swatches)
    row = BAR * len(series) + 8
    names, left = _names(categories, top, row)
    covered = chain([0], include, *series.values())
    x = svg.Axis(svg.ticks(covered, whole=not digits), left, svg.WIDTH - 64)
    bottom = top + row * len(categories)

    body = [_hatches(prefix, len(series)), key, *names, *svg.bottom_axis(x, top, bottom, x_label)]
    for index, column in enumerate(series.values()):
        for place, value in enumerate(column):
            y = top + place * row + 4 + BAR * (index + 0.5)
            if not svg.is_number(value):
                body.append(_undefined(x(0), y))
                continue
            start, end = sorted((x(0), x(value)))
            body.append(_bar(index, fills[index], start, end, y))
            body.append(svg.text(f"{value:,.{digits}f}", end + 5, y))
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
    intervals = chain(*series.values())
    x = svg.Axis(svg.ticks(chain(include, *intervals)), left, svg.WIDTH - (110 if notes else 30))
    bottom = top + row * len(categories)

    body, right = [key, *names, *svg.bottom_axis(x, top, bottom, x_label)], x.end
    for words in notes:
        right += svg.widest(words) + 12
        body += _column(words, right, top, row)
    for index, column in enumerate(series.values()):
        for place, (value, low, high) in enumerate(column):
            y = top + place * row + 12 * (index + 1)
            if low is not None and high is not None:
                body.append(svg.rule(x(low), y, x(high), y, svg.colour(index), stroke_width=2))
            body.append(_undefined(left, y) if value is None else svg.marker(index, x(value), y))
    return svg.document(title, bottom + 46, body, width=max(right + svg.MARGIN, svg.WIDTH))


def _names(categories: Sequence[str], top: float, row: float) -> tuple[list[str], float]:
    """The names on the left, and where the plot starts."""
    names = [svg.shorten(name, 220) for name in categories]
    right = svg.MARGIN + svg.widest(names)
    return _column(names, right, top, row), right + 10


def _column(words: Sequence[str], right: float, top: float, row: float) -> list[str]:
    return [svg.text(each, right, top + row * (at + 0.5), "end") for at, each in enumerate(words)]


def _bar(index: int, fill: str, start: float, end: float, y: float) -> str:
    width, ink = end - start, svg.colour(index)
    return svg.element("rect", x=start, y=y - 7, width=width, height=14, fill=fill, stroke=ink)


def _undefined(x: float, y: float) -> str:
    return svg.text("undefined", x + 5, y, fill=svg.MUTED, font_style="italic")


def _hatches(prefix: str, count: int) -> str:
    """A pattern for each series but the first, which is solid."""
    patterns = ""
    for index in range(1, count):
        hatch = HATCHES[index % len(HATCHES)]
        lines = svg.element("path", d=hatch, stroke=svg.colour(index), stroke_width=1.5)
        name, units = f"{prefix}-{index}", "userSpaceOnUse"
        patterns += svg.element("pattern", lines, id=name, width=6, height=6, patternUnits=units)
    return svg.element("defs", patterns)
