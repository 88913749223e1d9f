"""The section on whether hindsight or context changes the labels."""

from analysis.contents import Contrast, Estimate, Finding, RevealComparison, Statistics
from analysis.sections import experiments
from analysis.sections.blocks import Block, Section, written
from analysis.sections.common import choices, name

TITLE = "Hindsight and context"
NOT_RANDOMISED = (
    "Rounds differed in what they revealed, but no round has two arms. Rounds also differ in their "
    "texts and their annotators, so nothing can be said about the effect of hindsight or context. "
    "To measure it, give reveal a list, such as [so_far, whole]."
)
SEEN = {"so_far": "the text so far", "part": "the newest part alone", "whole": "the whole text"}
# For each two arms: a name for their tables, and the cause of what differs.
CAUSES = {
    ("whole", "so_far"): ("Hindsight", "hindsight"),
    ("part", "so_far"): ("No context", "taking the context away"),
    ("whole", "part"): ("Hindsight and context", "hindsight and context"),
}


def reveal(report: Statistics) -> Section:
    found, left_out = report["reveal"], report["reveal_not_randomised"]
    if not found:
        return Section(TITLE, [], NOT_RANDOMISED if left_out else "")
    sentences, blocks = verdicts(report), []
    for comparison in found["comparisons"]:
        seen = [f"{SEEN[arm]} (n = {n:,})" for arm, n in comparison["annotators"].items()]
        sentences.append(f"Annotators who saw {seen[0]} are set against those who saw {seen[1]}.")
        blocks += _blocks(report, comparison)
    sentences.append(
        f"The verdict is about {name(found['question'])}, the protocol's first question, and its "
        "tests together have a 5% risk of a false finding. The tables are not corrected in that "
        f"way. {experiments.INTERVALS}{experiments.left_out(left_out)}"
    )
    return Section(TITLE, blocks, " ".join(sentences))


def verdicts(report: Statistics) -> list[str]:
    found = report["reveal"]
    if not found:
        return []
    return [_verdict(report, each, found["question"]) for each in found["comparisons"]]


def _verdict(report: Statistics, comparison: RevealComparison, key: str) -> str:
    _, cause = CAUSES[comparison["arm"], comparison["against"]]
    if key in comparison["ratings"]:
        answers = [comparison["ratings"][key]["difference"]]
    else:
        answers = [contrast["difference"] for contrast in comparison["labels"][key].values()]
    findings = comparison["findings"]
    if findings is None:
        return f"The effect of {cause} on {name(key)} cannot be judged: {answers[0]['reason']}."
    if findings:
        effects = "; ".join(_effect(report, comparison, key, finding) for finding in findings)
        return f"There is an effect of {cause} on {name(key)}: {effects}."
    verdict = f"There is no clear effect of {cause} on {name(key)}."
    # "No clear effect" from a small study means little, so it says what may still be there.
    reach = max(map(_reach, answers))
    if not reach:
        return verdict
    if key in comparison["ratings"]:
        return f"{verdict} The mean rating may still differ by up to {reach:.2f}."
    return f"{verdict} A label's share may still differ by up to {_points(reach)}."


def _effect(report: Statistics, comparison: RevealComparison, key: str, finding: Finding) -> str:
    if finding["label"]:
        shown = next(each.classes for each in choices(report) if each.key == key)[finding["label"]]
        return f"“{shown}” is chosen {_how_often(comparison['labels'][key][finding['label']])}"
    if finding["measure"] == "change_rate":
        return f"the answer changes {_how_often(comparison['change_rate'][key])}"
    if finding["measure"] == "ratings":
        size = _size(comparison["ratings"][key])
        return f"the mean rating is {written(abs(size))} {'lower' if size < 0 else 'higher'}"
    size = _size(comparison["alpha"][key])
    return f"annotators agree {'less' if size < 0 else 'more'}, by {written(abs(size))} in alpha"


def _how_often(contrast: Contrast) -> str:
    size = _size(contrast)
    return f"{'less' if size < 0 else 'more'} often, by {_points(abs(size))}"


def _size(contrast: Contrast) -> float:
    return contrast["difference"]["value"] or 0.0


def _reach(difference: Estimate) -> float:
    return max(abs(difference["low"] or 0), abs(difference["high"] or 0))


def _points(share: float) -> str:
    return f"{100 * min(share, 1):.1f} percentage points"


def _blocks(report: Statistics, comparison: RevealComparison) -> list[Block]:
    topic, _ = CAUSES[comparison["arm"], comparison["against"]]
    blocks = []
    for choice in choices(report):
        title = f"{topic}: Labels for {name(choice.key)}"
        reading = f"The share of each arm's answers that hold the label. {experiments.BY_CHANCE}"
        shares = comparison["labels"][choice.key]
        named = [(shown, shares[label]) for label, shown in choice.classes.items()]
        blocks.append(experiments.contrasts(title, reading, "Label", named))
    reading = f"Each arm's mean rating, in the question's own steps. {experiments.BY_CHANCE}"
    blocks += experiments.by_question(f"{topic}: Ratings", reading, comparison["ratings"])
    return blocks + experiments.how_they_work(comparison, prefix=f"{topic}: ")
