"""The shape of a run's results, which are stored and served as JSON.

A score of None is undefined, which is not zero.
"""

from typing import Literal, NotRequired, TypedDict

from pydantic import JsonValue

from annotation.protocols.questions.base import Answer

Measure = Literal["macro_f1", "micro_f1", "accuracy", "mean_rho"]
MEASURES: dict[Measure, str] = {
    "macro_f1": "Macro-F1",
    "micro_f1": "Micro-F1",
    "accuracy": "Accuracy",
    "mean_rho": "Mean rho",
}
IN_WORDS: dict[Measure, str] = {"macro_f1": "macro-F1", "mean_rho": "mean rho"}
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


class Calibration(TypedDict):
    """Calibrated logits are `factor` times the raw ones, plus each class's shift."""

    factor: float
    shifts: list[float]


class Reliability(TypedDict):
    predicted: float
    observed: float
    n: int


class CalibrationResults(TypedDict):
    # The expected calibration error on the test texts.
    # None if a fold had no other held-out texts to be calibrated on.
    error: float | None
    raw_error: float | None
    bins: list[Reliability]
    # The final model's.
    final: Calibration | None


class Disagreement(TypedDict):
    text_id: str
    part: int
    experiencer: str
    # The model's, to the first question.
    answer: Answer


class LearningPoint(Headline):
    # How many a fold trained on, on average.
    texts: int


class LearningCurve(TypedDict):
    points: list[LearningPoint]
    last_doubling: PairedTest
    next_doubling: float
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
    versions: dict[str, str]
    seconds: float
    order: NotRequired[OrderResults]
    learning_curve: NotRequired[LearningCurve]
    # Version 0.1.0 had none of these three.
    notices: NotRequired[list[str]]
    calibration: NotRequired[dict[str, CalibrationResults]]
    disagreements: NotRequired[list[Disagreement]]


def headline(scores: Headline) -> Headline:
    """The four measures alone."""
    return {
        "macro_f1": scores["macro_f1"],
        "micro_f1": scores["micro_f1"],
        "accuracy": scores["accuracy"],
        "mean_rho": scores["mean_rho"],
    }
