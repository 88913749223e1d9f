"""Line charts."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.utils.safestring import SafeString

from analysis.charts import svg

PLOT_HEIGHT = 220
MOST_MARKERS = 30


@dataclass(frozen=True)
class Series:
    """One line. A point whose y is None leaves a gap; `intervals` holds a (low, high) for each point, if any."""

    name: str
    points: Sequence[tuple[float, float | None]]
    intervals: Sequence[tuple[float | None, float | None]] = ()


def line_chart(
    title: str, series: Sequence[Series], *, x_label: str, y_label: str, include: Sequence[float] = ()
) -> SafeString:
    """`title` is for screen readers and is not drawn. The y axis also covers the values in `include`."""
    key, top = svg.legend([line.name for line in series], [svg.line_key(index) for index in range(len(series))])
    bottom = top + PLOT_HEIGHT
    xs = [x for line in series for x, _ in line.points]
    ys = [y for line in series for _, y in line.points]
    ends = [end for line in series for interval in line.intervals for end in interval]
    y = svg.Axis(svg.ticks([*ys, *ends, *include]), bottom, top)
    left = 42 + max(svg.text_width(svg.tick_label(tick)) for tick in y.ticks)
    x = svg.Axis(svg.ticks(xs, whole=all(value % 1 == 0 for value in xs), most=12), left + 14, svg.WIDTH - 30)

    body = [key, svg.text(x_label, (x.start + x.end) / 2, bottom + 32, "middle")]
    body.append(svg.text(y_label, -(top + bottom) / 2, svg.MARGIN, "middle", transform="rotate(-90)"))
    for tick in y.ticks:
        body.append(svg.rule(left, y(tick), svg.WIDTH - svg.MARGIN, y(tick), svg.MUTED if tick == 0 else svg.GRID))
        body.append(svg.text(svg.tick_label(tick), left - 6, y(tick), "end", fill=svg.MUTED))
    body += [svg.text(svg.tick_label(tick), x(tick), bottom + 14, "middle", fill=svg.MUTED) for tick in x.ticks]
    for index, line in enumerate(series):
        body += _draw(index, line, x, y)
    return svg.document(title, bottom + 46, body)


def _draw(index: int, line: Series, x: svg.Axis, y: svg.Axis) -> list[str]:
    points = [(x(a), y(b)) if b is not None and svg.is_number(b) else None for a, b in line.points]
    whiskers = [
        svg.rule(x(a), y(low), x(a), y(high), svg.colour(index), stroke_width=1.5)
        for (a, _), (low, high) in zip(line.points, line.intervals, strict=False)
        if low is not None and high is not None
    ]
    every = 1 if len(points) <= MOST_MARKERS else len(points) // 10
    return [*whiskers, svg.path(index, points), *(svg.marker(index, *point) for point in points[::every] if point)]
