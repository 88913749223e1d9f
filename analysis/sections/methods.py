"""A paragraph for a paper's methods, with the study's own figures.

It says nothing of how imported answers were collected, since Partwise did not see that.
"""

from analysis.contents import Contents
from analysis.sections import prefill, reveal
from analysis.sections.agreement import metric_name, pooled_arms
from analysis.sections.blocks import written, written_interval
from analysis.sections.common import (
    asked_at_each_part,
    choices,
    counted,
    has_progressions,
    headline,
    listed,
    name,
)
from annotation.planning.pay import money
from annotation.protocols.merges import NO_MERGE
from annotation.review.standing import in_words

NOUNS = {"event": "event description"}
RECRUITED = {
    "prolific": "Annotators were recruited on Prolific",
    "link": "Annotators joined through an open link",
    "team": "Annotators were invited by name",
}
MOST_LISTED = 4


def methods(report: Contents) -> str:
    sentences = [_material(report)]
    was_collected_here = {"annotator", "simulated"} & report["study"]["sources"].keys()
    # Combined labels no longer tell how each annotator worked.
    if was_collected_here and report["options"]["labels"] == "raw":
        sentences += [_people(report), _procedure(report), _prefill(report), _time(report)]
    sentences += [_sources(report), _agreement(report), pooled_arms(report)]
    sentences += [*reveal.verdicts(report), prefill.verdict(report)]
    return " ".join(filter(None, sentences))


def _material(report: Contents) -> str:
    sample, options, lengths = report["sample"], report["options"], report["lengths"]
    genre = report["study"]["kind"]
    texts = counted(sample["texts"], NOUNS.get(genre, genre))
    if lengths["mean"] != 1:
        texts += f" (a mean of {lengths['mean']:.1f} parts)"
    answers = counted(sample["answers"], "answer")
    if options["labels"] == "raw":
        noun = "simulated annotator" if report["study"]["simulated"] else "annotator"
        on_each = _range(list(map(int, report["opinions"]["counts"])))
        words = f"The data are {answers} by {counted(sample['annotators'], noun)} on {texts}"
        words += f", with {on_each} to a text."
    else:
        kind = options["labels"]
        if report["study"]["simulated"]:
            kind = f"simulated {kind}"
        words = f"The data are {sample['answers']:,} {kind} labels on {texts}."
    if options["experiencer"]:
        words += f" Only answers about the experiencer “{options['experiencer']}” are included."
    if options["merge"] not in NO_MERGE and choices(report):
        classes = [f"{len(each.classes)} classes for {name(each.key)}" for each in choices(report)]
        words += f" Labels are counted in {listed(classes)}."
    return words


def _people(report: Contents) -> str:
    study = report["study"]
    if study["simulated"]:
        return ""
    words = RECRUITED[study["recruiting"]]
    rewards = [each["reward"] for each in study["rewards"]]
    if not rewards:
        return f"{words}."
    ends = dict.fromkeys(money(end, study["currency"]) for end in (min(rewards), max(rewards)))
    minutes = _range([each["minutes"] for each in study["rewards"]])
    return f"{words}, and offered {' to '.join(ends)} for a batch estimated at {minutes} minutes."


def _procedure(report: Contents) -> str:
    each_part = len(asked_at_each_part(report))
    each_text = len(report["questions"]) - each_part
    asked = [f"{counted(each_part, 'closed question')} at each part"] if each_part else []
    if each_text:
        asked.append(f"{counted(each_text, 'closed question')} after each text")
    questions = listed(asked) or "in their own words"
    words = f"In Partwise, they answered {questions}, and could not go back."
    seen = [reveal.SEEN[arm] for arm in report["arms"]["reveal"]]
    if len(seen) == 1:
        return f"{words} At each part they saw {seen[0]}."
    if seen:
        how = "by lot" if report["reveal"] else "depending on the round"
        return f"{words} At each part they saw, {how}, {listed(seen, joiner='or')}."
    return words


def _prefill(report: Contents) -> str:
    arms = report["arms"]["prefill"]
    if "prefill" not in arms or not has_progressions(report) or not asked_at_each_part(report):
        return ""
    if len(arms) == 1:
        return "Their previous answers were pre-selected."
    who = "annotators chosen by lot" if report["prefill"] else "some of them"
    return f"Previous answers were pre-selected for {who}."


def _time(report: Contents) -> str:
    seconds = report["median_seconds"]
    if seconds is None or report["study"]["simulated"]:
        return ""
    return f"An answer took a median of {seconds:.0f} seconds."


def _sources(report: Contents) -> str:
    sources, sentences = report["study"]["sources"], []
    if "imported" in sources and len(sources) > 1:
        sentences.append("Further answers were imported from a file, and are included.")
    elif "imported" in sources:
        sentences.append("The answers were imported from a file.")
    if report["assignments_left_out"]:
        sentences.append(f"Assignments left out: {in_words(report['assignments_left_out'])}.")
    return " ".join(sentences)


def _agreement(report: Contents) -> str:
    results, alphas = [], []
    for key, found in report["agreement"].items():
        if found["alpha"] is not None:
            figure = f"{written(found['alpha'])} {written_interval(headline(found))}".strip()
            results.append(f"{figure} for {name(key)} ({metric_name(found['metric'])})")
            alphas.append(found["alpha"])
    if not results:
        return ""
    if len(results) > MOST_LISTED:
        first, others = results[0], alphas[1:]
        spread = f"{written(min(others))} to {written(max(others))}"
        results = [first, f"{spread} for the other {len(others)} questions"]
    texts = counted(report["sample"]["compared_texts"], "text")
    words = f"On the {texts} with several annotators, Krippendorff's alpha was {listed(results)}."
    if "[" in words:
        resamples = report["options"]["resamples"]
        words += f" Brackets are 95% intervals from {resamples:,} resamples of whole texts."
    return words


def _range(numbers: list[int]) -> str:
    low, high = min(numbers), max(numbers)
    return f"{low:,}" if low == high else f"{low:,} to {high:,}"
