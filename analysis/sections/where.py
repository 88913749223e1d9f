"""The section on how agreement varies with the part and with confidence."""

from typing import Literal, NamedTuple

from analysis.charts import Series, heatmap, line_chart
from analysis.contents import Contents
from analysis.sections.agreement import ALPHA
from analysis.sections.blocks import Block, Row, Section
from analysis.sections.common import axis_name, choices, dots, has_progressions, name, sizes_footer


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
    if is_compared and has_progressions(report):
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
        rows = [(number, found["alpha"], found["same_answer"]) for number, found in groups.items()]
        points = [(int(number.rstrip("+")), alpha["value"]) for number, alpha, _ in rows]
        intervals = [(alpha["low"], alpha["high"]) for _, alpha, _ in rows]
        line, axis = Series("", points, intervals), axis_name(grouping.axis, groups)
        chart = line_chart(title, [line], x_label=axis, y_label=ALPHA, include=[0, 1])
        reading = f"{grouping.reading} The table has each n."
        blocks.append(Block(title, reading, [grouping.axis, "Alpha", "Same answer"], rows, chart))
    return blocks


def _of_ratings(report: Contents, grouping: Grouping) -> list[Block]:
    if not report["scales"]:
        return []
    return [
        _by_scale(report, grouping, "alpha", "Ordinal alpha", darker="more"),
        _by_scale(report, grouping, "mean_difference", "Mean difference", darker="less"),
    ]


def _by_scale(report: Contents, grouping: Grouping, measure: str, shown: str, darker: str) -> Block:
    title, axis = f"{shown} of ratings by {grouping.axis.lower()}", grouping.axis
    rows: list[Row] = []
    names, values, sizes = [], [], []
    for key in report["scales"]:
        groups = report["agreement"][key][grouping.key]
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
    rows = [
        (name(key), found["change"]["alpha"], found["change"]["f1"])
        for key, found in report["agreement"].items()
    ]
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
