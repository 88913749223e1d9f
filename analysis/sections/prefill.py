"""The section on the pre-fill experiment."""

from analysis.contents import Statistics
from analysis.sections import experiments
from analysis.sections.blocks import Section
from analysis.sections.common import name

TITLE = "Pre-fill experiment"
NOT_RANDOMISED = (
    "Some rounds were pre-filled and others were not, but no round has both arms. Rounds also "
    "differ in their texts and their annotators, so nothing can be said about the effect of "
    "pre-filling. To measure it, set prefill: random."
)


def prefill(report: Statistics) -> Section:
    found, left_out = report["prefill"], report["prefill_not_randomised"]
    if not found:
        return Section(TITLE, [], NOT_RANDOMISED if left_out else "")
    people = found["annotators"]
    introduction = (
        f"{verdict(report)} Annotators who saw their previous answer (n = {people['prefill']:,}) "
        f"against those who started each part blank (n = {people['blank']:,}), from each text's "
        f"second part on. {experiments.INTERVALS}{experiments.left_out(left_out)}"
    )
    return Section(TITLE, experiments.how_they_work(found), introduction.strip())


def verdict(report: Statistics) -> str:
    """On the protocol's first question alone, so that testing many cannot produce a finding."""
    if not report["prefill"] or not report["prefill"]["change_rate"]:
        return ""
    key, contrast = next(iter(report["prefill"]["change_rate"].items()))
    question, difference = name(key), contrast["difference"]
    value, low, high = difference["value"], difference["low"], difference["high"]
    if value is None or low is None or high is None:
        return f"The effect of pre-filling on {question} cannot be judged: {difference['reason']}."
    answer = f"the answer for {question} changes"
    if low <= 0 <= high:
        return f"There is no clear effect of pre-filling on how often {answer}."
    direction, points = "less" if value < 0 else "more", abs(value) * 100
    return f"With pre-filling, {answer} {direction} often, by {points:.1f} percentage points."
