"""What each type of question is to the statistics. A type that is not listed has none."""

from typing import Literal, NamedTuple

from annotation.protocols.questions.base import Shape

Metric = Literal["nominal", "ordinal", "interval", "masi", "jaccard"]
# A rating with more steps than this is counted in bins.
MOST_STEPS = 11


class Treatment(NamedTuple):
    shape: Shape
    # The distances that alpha is computed with. The first gives the question's headline figure.
    metrics: tuple[Metric, ...]


TYPES = {
    "single": Treatment(Shape.OPTION, ("nominal",)),
    "multiple": Treatment(Shape.OPTIONS, ("masi", "jaccard", "nominal")),
    "scale": Treatment(Shape.NUMBER, ("ordinal", "interval", "nominal")),
    "slider": Treatment(Shape.NUMBER, ("interval",)),
}
