"""The section on how agreement varies with the part and with confidence."""

from typing import Literal, NamedTuple

from analysis.charts import Series, heatmap, line_chart
from analysis.contents import Contents, Grouped
from analysis.sections.agreement import ALPHA
from analysis.sections.blocks import Block, Row, Section
from analysis.sections.common import (
    asked_at_each_part,
    axis_name,
    choices,
    dots,
    has_progressions,
    name,
    sizes_footer,
)


class Grouping(NamedTuple):
    key: Literal["by_part", "by_confidence"]
    axis: str
    reading: str


BY_PART = Grouping("by_part", "Part", "Whether annotators converge or drift apart as they read on.")
BY_CONFIDENCE = Grouping(
    "by_confidence",
    "Confidence",
    "A part counts under the lowest confidence that any of its annotators gave the text.",
)


def where(report: Contents) -> Section:
    is_compared = report["sample"]["compared_parts"] > 0
    blocks = []
    if is_compared and has_progressions(report) and asked_at_each_part(report):
        blocks += [*_of_choices(report, BY_PART), *_of_ratings(report, BY_PART), _change(report)]
    if is_compared and report["confidence"]["n"]:
        blocks += _of_choices(report, BY_CONFIDENCE)
        if choices(report):
            blocks.append(_against_confidence(report))
        blocks += _of_ratings(report, BY_CONFIDENCE)
    return Section("Where annotators agree", blocks)


def _of_choices(report: Contents, grouping: Grouping) -> list[Block]:
    blocks = []
    for choice in choices(report):
        title = f"Agreement by {grouping.axis.lower()}: {name(choice.key)}"
        groups = report["agreement"][choice.key][grouping.key]
        if not groups:  # A question about the whole text has no parts.
            continue
        rows = [(number, found["alpha"], found["same_answer"]) for number, found in groups.items()]
        points = [(int(number.rstrip("+")), alpha["value"]) for number, alpha, _ in rows]
        intervals = [(alpha["low"], alpha["high"]) for _, alpha, _ in rows]
        line, axis = Series("", points, intervals), axis_name(grouping.axis, groups)
        chart = line_chart(title, [line], x_label=axis, y_label=ALPHA, include=[0, 1])
        reading = f"{grouping.reading} The table has each n."
        blocks.append(Block(title, reading, [grouping.axis, "Alpha", "Same answer"], rows, chart))
    return blocks


def _of_ratings(report: Contents, grouping: Grouping) -> list[Block]:
    """Alpha has one chart. Differences have one for each range, since they are counted in steps."""
    scales: dict[str, Grouped] = {}
    by_range: dict[str, dict[str, Grouped]] = {}
    for question in report["questions"]:
        key = question["key"]
        groups = report["agreement"][key][grouping.key]
        if "min" in question and groups:
            scales[key] = groups
            by_range.setdefault(f"({question['min']} to {question['max']})", {})[key] = groups
    if not scales:
        return []
    by_what = f"of ratings by {grouping.axis.lower()}"
    blocks = [_by_scale(f"Alpha {by_what}", scales, grouping, "alpha")]
    for limits, alike in by_range.items():
        title = f"Mean difference {by_what} {limits}"
        blocks.append(_by_scale(title, alike, grouping, "mean_difference"))
    return blocks


def _by_scale(title: str, scales: dict[str, Grouped], grouping: Grouping, measure: str) -> Block:
    axis, darker = grouping.axis, "more" if measure == "alpha" else "less"
    rows: list[Row] = []
    names, values, sizes = [], [], []
    for key, groups in scales.items():
        figures = [found[measure] for found in groups.values()]
        rows.append([name(key), *figures])
        names.append(name(key))
        values.append([figure["value"] for figure in figures])
        sizes.append([figure["n"] for figure in figures])
    columns, footer = list(groups), sizes_footer(sizes)
    chart = heatmap(title, names, columns, values, column_label=axis, digits=2, footer=footer)
    reading = f"{grouping.reading} Darker cells mean {darker} agreement."
    return Block(title, reading, ["Scale", *(f"{axis} {each}" for each in columns)], rows, chart)


def _change(report: Contents) -> Block:
    title = "Agreement on where the answer changes"
    reading = (
        "Whether annotators change their answer at the same part, whatever they change it to. F1 "
        "is how often one annotator's change was matched by another's."
    )
    rows = []
    for key in asked_at_each_part(report):
        found = report["agreement"][key]["change"]
        rows.append((name(key), found["alpha"], found["f1"]))
    chart = dots(title, [(shown, alpha) for shown, alpha, _ in rows], ALPHA)
    return Block(title, reading, ["Question", "Alpha", "F1"], rows, chart)


def _against_confidence(report: Contents) -> Block:
    reading = (
        "Spearman's rho over n texts. "
        "It is positive if annotators agree more on the texts they feel sure about."
    )
    rows = [
        (name(choice.key), report["agreement"][choice.key]["confidence_correlation"])
        for choice in choices(report)
    ]
    return Block("Confidence against agreement", reading, ["Question", "Rho"], rows)
