"""The sections on the texts, on each choice question, and on confidence."""

from collections.abc import Mapping
from typing import Any

from analysis.charts import Series, bar_chart, heatmap, line_chart
from analysis.sections.blocks import (
    Block,
    Report,
    Section,
    axis_name,
    choices,
    has_progressions,
    name,
    share,
    sizes,
    written,
)

MOST_LINES = 6


def texts(report: Report) -> Section:
    if not has_progressions(report):
        return Section("Texts")
    reading = "A text's length is the last part that anyone answered."
    return Section("Texts", [_distribution("Texts by length", report["lengths"], "Parts", "Texts", reading)])


def labels(report: Report, question: Mapping[str, Any]) -> Section:
    found, classes, key = report["labels"][question["key"]], question["classes"], name(question["key"])
    blocks = [_counts(found, classes, key)]
    if has_progressions(report):
        blocks += [
            _by_part(found, classes, key),
            _transitions(found, classes, key),
            _distribution(
                f"Distinct labels per progression: {key}",
                found["distinct"],
                "Labels",
                "Progressions",
                "A progression is one annotator's answers over one text, for one experiencer.",
            ),
            Block(
                f"Length by final label: {key}",
                "The mean number of parts of the n progressions that end on each label.",
                ["Final label", "Parts"],
                [[classes[label], length] for label, length in found["length_by_final_label"].items()],
            ),
        ]
    return Section(f"Labels: {key}", blocks, question["label"])


def confidence(report: Report) -> Section:
    if not report["confidence"]["n"]:
        return Section("Confidence")
    reading = "Each annotator rates their confidence once per text, from 0 (not at all) to 4 (extremely)."
    blocks = [_distribution("Confidence", report["confidence"], "Confidence", "Ratings", reading)]
    for question in choices(report):
        found = report["labels"][question["key"]]
        frequent, final = found["confidence_by_most_frequent_label"], found["confidence_by_final_label"]
        blocks.append(
            Block(
                f"Confidence by label: {name(question['key'])}",
                "Mean confidence in the n progressions where a label is the most frequent, or the last. "
                "A tie counts for each of its labels.",
                ["Label", "Most frequent", "Final"],
                [[shown, frequent[label], final[label]] for label, shown in question["classes"].items()],
            )
        )
    return Section("Confidence", blocks)


def _distribution(title: str, found: Mapping[str, Any], value: str, counted: str, reading: str) -> Block:
    counts = found["counts"]
    rows = [[step, count, share(count, found["n"])] for step, count in counts.items()]
    unit = {"Parts": " part", "Labels": " label"}.get(value, "")
    names = [step + unit + "s" * bool(unit and step != "1") for step in counts]
    chart = bar_chart(title, names, {"": list(counts.values())}, x_label=counted)
    mean = f"The mean is {written(found['mean'])} (SD {written(found['sd'])}, n = {found['n']:,})."
    return Block(title, f"{reading} {mean}", [value, counted, "%"], rows, chart)


def _counts(found: Mapping[str, Any], classes: Mapping[str, str], key: str) -> Block:
    title, counts, in_texts = f"Label counts: {key}", found["counts"], found["texts"]["counts"]
    reading = (
        f"How many of the {found['n']:,} answers hold each label. The table also says in how many of the "
        f"{found['texts']['n']:,} texts it was given at least once."
    )
    if found["none"]:
        reading += f" Answers that say none of them: {found['none']:,}."
    return Block(
        title,
        reading,
        ["Label", "Answers", "% of answers", "Texts"],
        [[shown, counts[label], share(counts[label], found["n"]), in_texts[label]] for label, shown in classes.items()],
        bar_chart(title, list(classes.values()), {"": list(counts.values())}, x_label="Answers"),
    )


def _by_part(found: Mapping[str, Any], classes: Mapping[str, str], key: str) -> Block:
    title, parts = f"Labels by part: {key}", found["by_part"]
    shares = {
        shown: [share(part["counts"][label], part["n"]) for part in parts.values()] for label, shown in classes.items()
    }
    if len(classes) <= MOST_LINES:
        series = [Series(shown, list(enumerate(line, 1))) for shown, line in shares.items()]
        chart = line_chart(title, series, x_label=axis_name("Part", parts), y_label="% of answers", include=[0])
    else:
        values, footer = list(shares.values()), sizes([list(parts.values())])
        chart = heatmap(title, list(shares), list(parts), values, column_label="Part (% of its answers)", footer=footer)
    rows = [
        [number, shown, part["counts"][label], share(part["counts"][label], part["n"]), part["n"]]
        for number, part in parts.items()
        for label, shown in classes.items()
    ]
    answers = [part["n"] for part in parts.values()]
    reading = (
        f"The share of each part's answers that hold a label. Fewer texts reach the late parts: n goes from "
        f"{answers[0]:,} answers at the first to {answers[-1]:,} at the last."
    )
    return Block(title, reading, ["Part", "Label", "Answers", "%", "n"], rows, chart, names=2)


def _transitions(found: Mapping[str, Any], classes: Mapping[str, str], key: str) -> Block:
    title, matrix, shown, rate = f"Transitions: {key}", found["transitions"], [*classes.values()], found["change_rate"]
    shares = [[share(count, sum(row)) for count in row] for row in matrix]
    chart = heatmap(title, shown, shown, shares, row_label="At one part", column_label="At the next (% of the row)")
    reading = "Each row shows what followed a label at the next part, and the table gives the counts. "
    if rate["n"]:
        reading += f"The answer changed at {rate['mean']:.0%} of {rate['n']:,} steps."
    rows = [[label, *row, sum(row)] for label, row in zip(shown, matrix, strict=True)]
    return Block(title, reading, ["From", *shown, "n"], rows, chart)
