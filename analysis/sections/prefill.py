"""The section on the pre-fill experiment."""

from collections.abc import Mapping

from analysis.sections.blocks import Block, Figure, Report, Section, dots, name

TITLE = "Pre-fill experiment"
NOT_RANDOMISED = (
    "Some rounds were pre-filled and others were not, but no round has both arms. Rounds also differ in their texts "
    "and their annotators, so nothing can be said about the effect of pre-filling. To measure it, set prefill: random."
)


def prefill(report: Report) -> Section:
    found, left_out = report["prefill"], report["prefill_not_randomised"]
    if not found and left_out:
        return Section(TITLE, [], NOT_RANDOMISED)
    if not found:
        return Section(TITLE)
    people = found["annotators"]
    introduction = (
        f"Annotators who saw their previous answer (n = {people['prefill']:,}) against those who started each part "
        f"blank (n = {people['blank']:,}), from each text's second part on. The 95% intervals take annotators as the "
        "unit, or batches where that is wider."
    )
    if left_out:
        introduction += f" Rounds with one arm only are left out, with their {left_out:,} answers."
    change = {name(key): arms for key, arms in found["change_rate"].items()}
    alpha = {name(key): arms for key, arms in found["alpha"].items()}
    blocks = [
        _comparison(
            "Rate of change",
            "The share of steps at which the answer changed. Below zero, pre-filled answers were changed less often. "
            "With many questions, expect one interval in twenty to miss zero by chance.",
            change,
        ),
        _comparison(
            "Agreement within each arm",
            "Alpha among the annotators of one arm, with the interval distance for scales. Above zero, those with "
            "pre-filled answers agreed more.",
            alpha,
        ),
        Block(
            "Time per part",
            "The mean, over n assignments, of each one's median time.",
            ["Measure", "Pre-filled", "Blank", "Difference"],
            [["Seconds", *found["seconds"].values()]],
        ),
    ]
    first = next(iter(change), None)
    return Section(TITLE, blocks, f"{_verdict(first, change[first]['difference'])} {introduction}" if first else "")


def _verdict(key: str, difference: Figure) -> str:
    """On the protocol's first question alone, so that testing many cannot produce a finding."""
    if difference["low"] is None:
        return f"The effect on {key} cannot be judged: {difference['reason']}."
    if difference["low"] <= 0 <= difference["high"]:
        return f"There is no clear effect of pre-filling on how often the answer for {key} changes."
    direction, points = "less" if difference["value"] < 0 else "more", abs(difference["value"]) * 100
    return f"With pre-filling, the answer for {key} changes {direction} often, by {points:.1f} percentage points."


def _comparison(title: str, reading: str, found: Mapping[str, Mapping[str, Figure]]) -> Block:
    differences = [arms["difference"] for arms in found.values()]
    chart = dots(title, list(found), differences, f"{title}: pre-filled minus blank", include=[0])
    rows = [[key, *arms.values()] for key, arms in found.items()]
    return Block(title, reading, ["Question", "Pre-filled", "Blank", "Difference"], rows, chart)
