"""The section on the pre-fill experiment."""

from collections.abc import Mapping

from analysis.contents import Contrast, Estimate, Statistics
from analysis.sections.blocks import Block, Row, Section
from analysis.sections.common import dots, name

TITLE = "Pre-fill experiment"
NOT_RANDOMISED = (
    "Some rounds were pre-filled and others were not, but no round has both arms. Rounds also "
    "differ in their texts and their annotators, so nothing can be said about the effect of "
    "pre-filling. To measure it, set prefill: random."
)
CHANGE = (
    "The share of steps at which the answer changed. Below zero, pre-filled answers were changed "
    "less often. With many questions, expect one interval in twenty to miss zero by chance."
)
AGREEMENT = (
    "Alpha among the annotators of one arm, with the interval distance for scales. Above zero, "
    "those with pre-filled answers agreed more."
)
TIME = "The mean, over n assignments, of each one's median time."
COLUMNS = ["Pre-filled", "Blank", "Difference"]


def prefill(report: Statistics) -> Section:
    found, left_out = report["prefill"], report["prefill_not_randomised"]
    if not found:
        return Section(TITLE, [], NOT_RANDOMISED if left_out else "")
    people = found["annotators"]
    sentences = [
        f"Annotators who saw their previous answer (n = {people['prefill']:,}) against those who "
        f"started each part blank (n = {people['blank']:,}), from each text's second part on.",
        "The 95% intervals take annotators as the unit, or batches where that is wider.",
    ]
    if left_out:
        sentences.append(f"Rounds with one arm only are left out, with their {left_out:,} answers.")
    if first := next(iter(found["change_rate"]), None):
        sentences.insert(0, _verdict(name(first), found["change_rate"][first]["difference"]))
    seconds: Row = ["Seconds", *found["seconds"].values()]
    blocks = [
        _comparison("Rate of change", CHANGE, found["change_rate"]),
        _comparison("Agreement within each arm", AGREEMENT, found["alpha"]),
        Block("Time per part", TIME, ["Measure", *COLUMNS], [seconds]),
    ]
    return Section(TITLE, blocks, " ".join(sentences))


def _verdict(key: str, difference: Estimate) -> str:
    """On the protocol's first question alone, so that testing many cannot produce a finding."""
    value, low, high = difference["value"], difference["low"], difference["high"]
    if value is None or low is None or high is None:
        return f"The effect on {key} cannot be judged: {difference['reason']}."
    if low <= 0 <= high:
        return f"There is no clear effect of pre-filling on how often the answer for {key} changes."
    direction = "less" if value < 0 else "more"
    return (
        f"With pre-filling, the answer for {key} changes {direction} often, "
        f"by {abs(value) * 100:.1f} percentage points."
    )


def _comparison(title: str, reading: str, found: Mapping[str, Contrast]) -> Block:
    differences = [(name(key), arms["difference"]) for key, arms in found.items()]
    chart = dots(title, differences, f"{title}: pre-filled minus blank", include=[0])
    rows: list[Row] = [[name(key), *arms.values()] for key, arms in found.items()]
    return Block(title, reading, ["Question", *COLUMNS], rows, chart)
