"""What a report holds, as the types of its JSON. docs/report.md defines each statistic.

The statistics fill these, and the sections read them. Nothing here loads numpy or pandas.
"""

from typing import NotRequired, TypedDict, final

from analysis.question_types import Metric


@final
class Estimate(TypedDict):
    value: float | None
    low: float | None
    high: float | None
    # It counts what `unit` names.
    n: int
    unit: str
    # Why the value, or only its interval, is missing.
    reason: str | None
    texts: NotRequired[int]
    p: NotRequired[float | None]


@final
class Summary(TypedDict):
    mean: float | None
    sd: float | None
    n: int
    reason: str | None


class Distribution(TypedDict):
    """A summary, and how often each value occurs."""

    mean: float | None
    sd: float | None
    n: int
    reason: str | None
    counts: dict[str, int]


class Sample(TypedDict):
    answers: int
    texts: int
    annotators: int
    progressions: int
    parts: int
    compared_parts: int
    compared_texts: int


class QuestionEntry(TypedDict):
    key: str
    type: str
    label: str
    # A choice has classes, with their names, and a rating has a range.
    classes: NotRequired[dict[str, str]]
    min: NotRequired[int]
    max: NotRequired[int]
    # "text" if it is asked once about a whole text.
    per: NotRequired[str]


class LabelCounts(TypedDict):
    n: int
    counts: dict[str, int]
    shares: dict[str, float | None]


class ProgressionLabels(TypedDict):
    distinct: Distribution
    length_by_final_label: dict[str, Summary]
    confidence_by_final_label: dict[str, Summary]
    confidence_by_most_frequent_label: dict[str, Summary]


class Labels(LabelCounts, ProgressionLabels):
    none: int
    texts: LabelCounts
    by_part: dict[str, LabelCounts]
    change_rate: Summary
    transitions: list[list[int]]


class Ratings(Distribution):
    by_part: dict[str, Summary]
    absolute_change: Summary


class F1(TypedDict):
    classes: dict[str, Estimate]
    micro: Estimate
    macro: Estimate


class ChangeAgreement(TypedDict):
    alpha: Estimate
    f1: Estimate


class Intraclass(TypedDict):
    # The k of the forms for k raters. It is a kind of mean where units differ in their number.
    raters: float | None
    # Under Shrout and Fleiss's names, such as "1,k".
    forms: dict[str, Estimate]


Grouped = dict[str, dict[str, Estimate]]
"""For each part or level of confidence: `alpha`, and `same_answer` or `mean_difference`."""


class Agreement(TypedDict):
    alpha: float | None
    metric: Metric
    alphas: dict[Metric, Estimate]
    by_part: Grouped
    by_confidence: Grouped
    change: ChangeAgreement
    # Of a rating.
    mean_difference: NotRequired[Estimate]
    icc: NotRequired[Intraclass]
    # Of a choice.
    same_answer: NotRequired[Estimate]
    fleiss_kappa: NotRequired[Estimate]
    f1: NotRequired[F1]
    confusion: NotRequired[list[list[float]]]
    unmatched: NotRequired[list[float]]
    confidence_correlation: NotRequired[Estimate]


class Pair(TypedDict):
    annotators: list[str]
    cohen_kappa: dict[str, Estimate]
    pearson: dict[str, Estimate]
    pearson_overall: Estimate | None
    quadratic_kappa: dict[str, Estimate]
    linear_kappa: dict[str, Estimate]


class PairList(TypedDict):
    total: int
    listed: list[Pair]


class SpanAgreement(TypedDict):
    exact: Estimate
    overlap: Estimate


Contrast = dict[str, Estimate]
"""A figure under each of two arms' names, and then their `difference`."""


class Experiment(TypedDict):
    """Two arms compared. Differences are the first minus the second."""

    # By arm.
    annotators: dict[str, int]
    change_rate: dict[str, Contrast]
    alpha: dict[str, Contrast]
    seconds: Contrast


class Finding(TypedDict):
    # "labels", "ratings", "change_rate" or "alpha".
    measure: str
    label: str | None
    # Corrected for all that the verdict looks at.
    p: float


class RevealComparison(Experiment):
    arm: str
    against: str
    # Then by class: the share of answers that hold it.
    labels: dict[str, dict[str, Contrast]]
    ratings: dict[str, Contrast]
    # What differs in the verdict's question. None if nothing about it could be tested.
    findings: list[Finding] | None


class RevealExperiment(TypedDict):
    # The one question that the verdict is about.
    question: str
    comparisons: list[RevealComparison]


class Forecast(TypedDict):
    # By the number of annotators: of the majority's label, or of the mean rating.
    reliability: dict[str, Estimate]
    # The same for a rating. For a choice it is of the labels' shares.
    reliability_of_mean: dict[str, Estimate]
    # By the width of alpha's interval.
    paired_texts: dict[str, int | None]


class Statistics(TypedDict):
    """All that follows from the answers alone. The dictionaries are keyed by question."""

    sample: Sample
    questions: list[QuestionEntry]
    label_counts: dict[str, dict[str, int]]
    lengths: Distribution
    # Texts by their number of annotators.
    opinions: Distribution
    median_seconds: float | None
    confidence: Distribution
    labels: dict[str, Labels]
    scales: dict[str, Ratings]
    # Then by class, and by the scale that was rated with it.
    profiles: dict[str, dict[str, dict[str, Summary]]]
    agreement: dict[str, Agreement]
    pairs: PairList
    spans: SpanAgreement | None
    planner: dict[str, Forecast]
    # Under "prefill" and "reveal": how many answers each arm gave, if they are known to have one.
    arms: dict[str, dict[str, int]]
    # The same, of the texts that agreement is computed from.
    compared_arms: dict[str, dict[str, int]]
    prefill: Experiment | None
    prefill_not_randomised: int
    reveal: RevealExperiment | None
    reveal_not_randomised: int


class Cost(TypedDict):
    minutes: int
    # In pence or cents, with any fee.
    amount: int


class Costs(TypedDict):
    # The corpus's usable texts, and the cost of each number of annotators on all of them.
    texts: int
    annotators: dict[str, Cost]
    # By question and width, as in the forecasts.
    paired_texts: dict[str, dict[str, Cost]]


class Reward(TypedDict):
    reward: int
    minutes: int


class StudyFacts(TypedDict):
    slug: str
    title: str
    simulated: bool
    kind: str
    recruiting: str
    # How many of the assignments that count come from each source.
    sources: dict[str, int]
    currency: str
    # What their rounds offered for a batch.
    rewards: list[Reward]


class StoredOptions(TypedDict):
    labels: str
    experiencer: str
    merge: str
    resamples: int
    seed: int
    width: float


class Contents(Statistics):
    study: StudyFacts
    created_at: str
    options: StoredOptions
    assignments_left_out: dict[str, int]
    costs: Costs | None
