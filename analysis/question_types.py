"""What each type of question is to the statistics. A type that is not listed has none."""

from typing import Literal, NamedTuple

from annotation.protocols.questions.base import Shape

Metric = Literal["nominal", "ordinal", "interval", "masi", "jaccard"]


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
