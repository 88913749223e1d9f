"""The sections on each choice question, on confidence, and on the texts."""

from analysis.charts import Series, bar_chart, heatmap, line_chart
from analysis.contents import Contents, Distribution, Labels
from analysis.sections.blocks import Block, Row, Section, written
from analysis.sections.common import (
    Choice,
    axis_name,
    choices,
    counted,
    has_progressions,
    name,
    percent,
    sizes_footer,
)

MOST_LINES = 6


def labels(report: Contents, choice: Choice) -> Section:
    found = report["labels"][choice.key]
    blocks = [_counts(found, choice)]
    if has_progressions(report) and not choice.per_text:
        blocks += [
            _by_part(found, choice),
            _transitions(found, choice),
            _distinct(found, choice),
            _length_by_final_label(found, choice),
        ]
    return Section(f"Labels: {name(choice.key)}", blocks, choice.label)


def confidence(report: Contents) -> Section:
    found = report["confidence"]
    if not found["n"]:
        return Section("Confidence")
    reading = (
        "Each annotator rates their confidence once per text, from 0 (not at all) to 4 (extremely)."
    )
    blocks = [_distribution("Confidence", reading, found, "Confidence", "Ratings")]
    for choice in choices(report):
        if not choice.per_text:
            blocks.append(_confidence_by_label(report["labels"][choice.key], choice))
    return Section("Confidence", blocks)


def texts(report: Contents) -> Section:
    if not has_progressions(report):
        return Section("Texts")
    reading = "A text's length is the last part that anyone answered."
    block = _distribution("Texts by length", reading, report["lengths"], "Parts", "Texts", "part")
    return Section("Texts", [block])


def _distribution(
    title: str, reading: str, found: Distribution, value: str, things: str, noun: str = ""
) -> Block:
    """How many `things` have each `value`. With a noun, the bars are named like "3 parts"."""
    counts = found["counts"]
    rows = [(step, count, percent(count, found["n"])) for step, count in counts.items()]
    names = [counted(int(step), noun) if noun else step for step in counts]
    chart = bar_chart(title, names, {"": list(counts.values())}, x_label=things)
    mean = f"The mean is {written(found['mean'])} (SD {written(found['sd'])}, n = {found['n']:,})."
    return Block(title, f"{reading} {mean}", [value, things, "%"], rows, chart)


def _counts(found: Labels, choice: Choice) -> Block:
    title = f"Label counts: {name(choice.key)}"
    counts, in_texts = found["counts"], found["texts"]["counts"]
    reading = (
        f"How many of the {found['n']:,} answers hold each label. The table also says in how many "
        f"of the {found['texts']['n']:,} texts it was given at least once."
    )
    if choice.per_text:
        reading += " An annotator answers once for a whole text."
    if found["none"]:
        reading += f" Answers that say none of them: {found['none']:,}."
    rows = [
        (shown, counts[label], percent(counts[label], found["n"]), in_texts[label])
        for label, shown in choice.classes.items()
    ]
    names = list(choice.classes.values())
    chart = bar_chart(title, names, {"": list(counts.values())}, x_label="Answers")
    return Block(title, reading, ["Label", "Answers", "% of answers", "Texts"], rows, chart)


def _by_part(found: Labels, choice: Choice) -> Block:
    title, parts = f"Labels by part: {name(choice.key)}", found["by_part"]
    rows = []
    shares: dict[str, list[float | None]] = {label: [] for label in choice.classes}
    for number, part in parts.items():
        for label, count in part["counts"].items():
            share = percent(count, part["n"])
            rows.append((number, choice.classes[label], count, share, part["n"]))
            shares[label].append(share)

    answers = [part["n"] for part in parts.values()]
    if len(choice.classes) <= MOST_LINES:
        lines = [
            Series(shown, list(enumerate(shares[label], 1)))
            for label, shown in choice.classes.items()
        ]
        axis = axis_name("Part", parts)
        chart = line_chart(title, lines, x_label=axis, y_label="% of answers", include=[0])
    else:
        chart = heatmap(
            title,
            list(choice.classes.values()),
            list(parts),
            list(shares.values()),
            column_label="Part (% of its answers)",
            footer=sizes_footer([answers]),
        )
    reading = (
        "The share of each part's answers that hold a label. Fewer texts reach the late parts: "
        f"n goes from {answers[0]:,} answers at the first to {answers[-1]:,} at the last."
    )
    return Block(title, reading, ["Part", "Label", "Answers", "%", "n"], rows, chart, names=2)


def _transitions(found: Labels, choice: Choice) -> Block:
    title, names = f"Transitions: {name(choice.key)}", list(choice.classes.values())
    rows: list[Row] = []
    shares = []
    for shown, counts in zip(names, found["transitions"], strict=True):
        total = sum(counts)
        rows.append([shown, *counts, total])
        shares.append([percent(count, total) for count in counts])
    before, after = "At one part", "At the next (% of the row)"
    chart = heatmap(title, names, names, shares, row_label=before, column_label=after)
    reading = (
        "Each row shows what followed a label at the next part, and the table gives the counts. "
    )
    rate = found["change_rate"]
    if rate["n"]:
        reading += f"The answer changed at {rate['mean']:.0%} of {rate['n']:,} steps."
    return Block(title, reading, ["From", *names, "n"], rows, chart)


def _distinct(found: Labels, choice: Choice) -> Block:
    title = f"Distinct labels per progression: {name(choice.key)}"
    reading = "A progression is one annotator's answers over one text, for one experiencer."
    return _distribution(title, reading, found["distinct"], "Labels", "Progressions", "label")


def _length_by_final_label(found: Labels, choice: Choice) -> Block:
    title = f"Length by final label: {name(choice.key)}"
    reading = "The mean number of parts of the n progressions that end on each label."
    lengths = found["length_by_final_label"]
    rows = [(shown, lengths[label]) for label, shown in choice.classes.items()]
    return Block(title, reading, ["Final label", "Parts"], rows)


def _confidence_by_label(found: Labels, choice: Choice) -> Block:
    title = f"Confidence by label: {name(choice.key)}"
    reading = (
        "Mean confidence in the n progressions where a label is the most frequent, or the last. "
        "A tie counts for each of its labels."
    )
    frequent, final = found["confidence_by_most_frequent_label"], found["confidence_by_final_label"]
    rows = [(shown, frequent[label], final[label]) for label, shown in choice.classes.items()]
    return Block(title, reading, ["Label", "Most frequent", "Final"], rows)
