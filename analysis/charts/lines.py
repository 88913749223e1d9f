"""Line charts."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

from django.utils.safestring import SafeString

from analysis.charts import svg

PLOT_HEIGHT = 220
MOST_MARKERS = 30


@dataclass(frozen=True)
class Series:
    """One line. A point whose y is None leaves a gap. Each point may have a (low, high)."""

    name: str
    points: Sequence[tuple[float, float | None]]
    intervals: Sequence[tuple[float | None, float | None]] = ()


def line_chart(
    title: str,
    series: Sequence[Series],
    *,
    x_label: str,
    y_label: str,
    include: Sequence[float] = (),
) -> SafeString:
    """`title` is for screen readers and is not drawn. The y axis also covers `include`."""
    keys = [svg.line_key(index) for index in range(len(series))]
    legend, top = svg.legend([line.name for line in series], keys)
    bottom = top + PLOT_HEIGHT
    xs: list[float] = []
    ys: list[float | None] = list(include)
    for line in series:
        xs += [x for x, _ in line.points]
        ys += [y for _, y in line.points]
        ys += chain(*line.intervals)
    y = svg.Axis(svg.ticks(ys), bottom, top)
    left = 42 + svg.widest(map(svg.tick_label, y.ticks))
    are_whole = all(value % 1 == 0 for value in xs)
    x = svg.Axis(svg.ticks(xs, whole=are_whole, most=12), left + 14, svg.WIDTH - 30)

    body = [
        legend,
        svg.text(x_label, (x.start + x.end) / 2, bottom + 32, "middle"),
        svg.upright_text(y_label, (top + bottom) / 2),
    ]
    for tick in y.ticks:
        stroke = svg.MUTED if tick == 0 else svg.GRID
        body.append(svg.rule(left, y(tick), svg.WIDTH - svg.MARGIN, y(tick), stroke))
        body.append(svg.text(svg.tick_label(tick), left - 6, y(tick), "end", fill=svg.MUTED))
    for tick in x.ticks:
        body.append(svg.text(svg.tick_label(tick), x(tick), bottom + 14, "middle", fill=svg.MUTED))
    for index, line in enumerate(series):
        body += _draw(index, line, x, y)
    return svg.document(title, bottom + 46, body)


def _draw(index: int, line: Series, x: svg.Axis, y: svg.Axis) -> list[str]:
    points = [(x(a), y(b)) if svg.is_number(b) else None for a, b in line.points]
    whiskers = [
        svg.rule(x(a), y(low), x(a), y(high), svg.colour(index), stroke_width=1.5)
        for (a, _), (low, high) in zip(line.points, line.intervals, strict=False)
        if low is not None and high is not None
    ]
    every = 1 if len(points) <= MOST_MARKERS else len(points) // 10
    markers = [svg.marker(index, *point) for point in points[::every] if point]
    return [*whiskers, svg.path(index, points), *markers]
