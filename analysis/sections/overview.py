"""The report's first screen: how reliable each question is, what looks wrong, and what to do."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from analysis.contents import Contents
from analysis.sections import prefill, reveal
from analysis.sections.agreement import pooled_arms
from analysis.sections.blocks import written, written_interval
from analysis.sections.common import choices, counted, headline, listed, name
from analysis.sections.planner import price

# The first two limits are Krippendorff's.
RELIABLE, TENTATIVE, ABOVE_CHANCE = 0.8, 0.667, 0.2
BANDS = (
    (RELIABLE, "good", "Reliable"),
    (TENTATIVE, "good", "Enough for tentative conclusions"),
    (ABOVE_CHANCE, "warn", "Too noisy for one annotator's labels"),
    (float("-inf"), "bad", "Little better than chance"),
)
# From these on, something is pointed out.
MOST_ALIKE = 0.8
MOST_REJECTED = 0.2
FEWEST_CHANGES = 0.05
WIDEST = 0.2
ENOUGH_ANSWERS = 100
MOST_NAMED = 3


class Band(NamedTuple):
    tone: str
    title: str
    # Each question's name and alpha.
    questions: list[tuple[str, str]]


class Advice(NamedTuple):
    """Either may be empty."""

    problem: str
    step: str


class Overview(NamedTuple):
    bands: list[Band]
    verdicts: list[str]
    problems: list[str]
    steps: list[str]


def overview(report: Contents) -> Overview:
    advice = [
        *_on_evidence(report),
        *_on_reliability(report),
        *_on_answers(report),
        *_on_procedure(report),
    ]
    steps = [each.step for each in advice if each.step]
    return Overview(
        bands=_bands(report),
        verdicts=list(filter(None, [*reveal.verdicts(report), prefill.verdict(report)])),
        problems=[each.problem for each in advice if each.problem],
        steps=steps or ["Export the answers, or freeze them as a dataset to train on."],
    )


def _bands(report: Contents) -> list[Band]:
    bands = {least: Band(tone, title, []) for least, tone, title in BANDS}
    unknown = Band("", "Not measured", [])
    for key, found in report["agreement"].items():
        alpha = found["alpha"]
        if alpha is None:
            unknown.questions.append((name(key), ""))
        else:
            band = next(band for least, band in bands.items() if alpha >= least)
            band.questions.append((name(key), written(alpha)))
    return [band for band in [*bands.values(), unknown] if band.questions]


def _on_evidence(report: Contents) -> Iterator[Advice]:
    """Whether agreement is known well enough, going by the first question that was compared."""
    if report["options"]["labels"] != "raw":
        yield Advice("", "Choose raw labels to see how well the annotators agree.")
        return
    if not report["sample"]["compared_parts"]:
        problem = "No part has two annotators, so reliability is unknown."
        yield Advice(problem, "Plan a second opinion on some of the texts, with plan --more.")
        return
    key = _first_measured(report)
    if key is None or not report["options"]["resamples"]:
        return
    alpha = headline(report["agreement"][key])
    if alpha["low"] is None or alpha["high"] is None:
        problem = f"Agreement on {name(key)} has {alpha['reason']}."
        yield Advice(problem, "Put two annotators on more texts.")
    elif alpha["high"] - alpha["low"] > WIDEST:
        width = f"{report['options']['width']:g}"
        problem = (
            f"Agreement rests on {counted(alpha['texts'], 'text')}, so alpha for {name(key)} is "
            f"only known to lie in {written_interval(alpha)}."
        )
        needed = report["planner"][key]["paired_texts"][width]
        step = (
            f"Pair about {needed:,} texts in all, for an interval {width} wide." if needed else ""
        )
        yield Advice(problem, step)


def _on_reliability(report: Contents) -> Iterator[Advice]:
    alphas = {key: found["alpha"] for key, found in report["agreement"].items()}
    poor = [key for key, alpha in alphas.items() if alpha is not None and alpha < ABOVE_CHANCE]
    if poor:
        problem = f"Annotators hardly agree on {_some(poor)}."
        yield Advice(problem, "Reword the questions that are near chance, or give examples.")

    key = _first_measured(report)
    if key is not None and ABOVE_CHANCE <= (alphas[key] or 0) < RELIABLE:
        yield Advice("", _how_many_annotators(report, key))


def _how_many_annotators(report: Contents, key: str) -> str:
    forecast = report["planner"][key]["reliability"]
    enough = [size for size, figure in forecast.items() if (figure["value"] or 0) >= RELIABLE]
    size = enough[0] if enough else list(forecast)[-1]
    outcome = f"bring {name(key)} to about {written(forecast[size]['value'])}"
    if not enough:
        remedy = "Sharpen the question, or keep the disagreement in the labels."
        return f"Even {size} annotators would only {outcome}. {remedy}"
    if size == "1":
        return ""
    if min(map(int, report["opinions"]["counts"])) >= int(size):
        return f"Combine the annotators' answers: {size} of them {outcome}."
    step = f"Put {size} annotators on each text to {outcome}"
    if report["costs"]:
        step += f", for {price(report['costs']['annotators'][size], report)} in all"
    return f"{step}."


def _on_answers(report: Contents) -> Iterator[Advice]:
    unused, still = [], []
    for choice in choices(report):
        found = report["labels"][choice.key]
        if found["n"] >= ENOUGH_ANSWERS:
            counts = found["counts"]
            unused += [f"“{choice.classes[label]}”" for label in counts if not counts[label]]
        rate = found["change_rate"]
        if rate["n"] >= ENOUGH_ANSWERS and (rate["mean"] or 0) < FEWEST_CHANGES:
            still.append(choice.key)
    alike = [
        key
        for key, found in (report["labels"] | report["scales"]).items()
        if found["n"] >= ENOUGH_ANSWERS and max(found["counts"].values()) > MOST_ALIKE * found["n"]
    ]
    if alike:
        problem = f"Over {MOST_ALIKE:.0%} of the answers are alike for {_some(alike)}."
        yield Advice(problem, "Choose texts that vary more in what you ask about.")
    if unused:
        problem = f"Nobody chose {listed(unused, MOST_NAMED)}."
        yield Advice(problem, "Merge or drop the labels that nobody chose.")
    if still:
        problem = f"The answer for {_some(still)} hardly ever changes from part to part."
        yield Advice(problem, "Look in the review for annotators who keep every answer.")


def _on_procedure(report: Contents) -> Iterator[Advice]:
    left_out = report["assignments_left_out"]
    rejected = left_out.get("failed_checks", 0) + left_out.get("excluded", 0)
    total = rejected + sum(report["study"]["sources"].values())
    if rejected > MOST_REJECTED * total:
        problem = f"{rejected:,} of {total:,} assignments failed their checks or were excluded."
        yield Advice(problem, "Check that the instructions and the checks are clear.")
    if warning := pooled_arms(report):
        yield Advice(warning, "")
    prefill_is_mixed = report["prefill_not_randomised"] and not report["prefill"]
    reveal_is_mixed = report["reveal_not_randomised"] and not report["reveal"]
    if prefill_is_mixed or reveal_is_mixed:
        problem = "Rounds were run in different ways, and the counts mix them."
        yield Advice(problem, "To compare two ways, give them out at random within one round.")


def _first_measured(report: Contents) -> str | None:
    measured = (key for key, found in report["agreement"].items() if found["alpha"] is not None)
    return next(measured, None)


def _some(keys: Sequence[str]) -> str:
    return listed([name(key) for key in keys], MOST_NAMED)
