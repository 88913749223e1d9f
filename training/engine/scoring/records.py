"""The shape of a run's results, which are stored and served as JSON.

A score of None is undefined, which is not zero.
"""

from typing import Literal, NotRequired, TypedDict

from pydantic import JsonValue

Measure = Literal["macro_f1", "micro_f1", "accuracy", "mean_rho"]
MEASURES: dict[Measure, str] = {
    "macro_f1": "Macro-F1",
    "micro_f1": "Micro-F1",
    "accuracy": "Accuracy",
    "mean_rho": "Mean rho",
}
Order = Literal["intact", "shuffled"]
ORDERS: tuple[Order, Order] = ("intact", "shuffled")


class Headline(TypedDict):
    """The first choice question's scores, and the scales' mean correlation."""

    macro_f1: float | None
    micro_f1: float | None
    accuracy: float | None
    mean_rho: float | None


class ClassScores(TypedDict):
    precision: float | None
    recall: float | None
    f1: float | None
    n: int


class QuestionScores(TypedDict, total=False):
    n: int
    # Of a choice.
    macro_f1: float | None
    micro_f1: float | None
    micro_precision: float | None
    micro_recall: float | None
    accuracy: float | None
    classes: dict[str, ClassScores]
    # Of a number.
    rho: float | None
    mae: float | None


class Scores(Headline):
    questions: dict[str, QuestionScores]


class PartScores(Headline):
    part: int
    n: int


class GridPoint(TypedDict):
    units: int
    dropout: float
    batch: int
    patience: int


class FoldScores(Headline):
    fold: int
    # The order test's best point on the fold's validation texts.
    chosen: dict[Order, GridPoint] | None


class ChosenOnTest(Headline):
    settings: GridPoint


class ArmScores(TypedDict):
    metrics: Scores
    by_part: list[PartScores]
    chosen_on_test: ChosenOnTest


class PairedTest(TypedDict):
    difference: float
    interval: list[float]
    p: float


class OrderResults(PairedTest):
    intact: ArmScores
    shuffled: ArmScores
    fits: int
    verdict: str


class Results(TypedDict):
    # The run's number, where there is a database.
    run: NotRequired[int]
    dataset_hash: str
    recipe: str
    settings: dict[str, JsonValue]
    measure: Measure
    metrics: Scores
    baseline: Scores
    human: Scores | None
    by_part: list[PartScores]
    folds: list[FoldScores]
    fold_mean: float | None
    fold_deviation: float | None
    # PostgreSQL does not keep the order of a JSON object's keys, so these two lists do.
    questions: list[str]
    classes: dict[str, list[str]]
    texts: int
    test_texts: int
    test_hash: str
    simulated: bool
    devices: list[str]
    # Version 0.1.0 kept none.
    notices: NotRequired[list[str]]
    versions: dict[str, str]
    seconds: float
    order: NotRequired[OrderResults]


def headline(scores: Headline) -> Headline:
    """The four measures alone."""
    return {
        "macro_f1": scores["macro_f1"],
        "micro_f1": scores["micro_f1"],
        "accuracy": scores["accuracy"],
        "mean_rho": scores["mean_rho"],
    }
