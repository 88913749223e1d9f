"""The section on ratings, such as appraisals."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from analysis.charts import heatmap
from analysis.contents import Contents, Ratings, Summary
from analysis.sections.blocks import Block, Row, Section
from analysis.sections.common import Choice, choices, has_progressions, name, percent, sizes_footer


class Range(NamedTuple):
    """Questions share a chart only if they have the same range, and are asked equally often."""

    low: int
    high: int
    per_text: bool

    def __str__(self) -> str:
        if self.per_text:
            return f"({self.low} to {self.high}, whole texts)"
        return f"({self.low} to {self.high})"


def ratings(report: Contents) -> Section:
    by_range: dict[Range, dict[str, Ratings]] = {}
    for question in report["questions"]:
        if "min" in question:
            key = question["key"]
            limits = Range(question["min"], question["max"], "per" in question)
            by_range.setdefault(limits, {})[key] = report["scales"][key]

    blocks = []
    for limits, scales in by_range.items():
        blocks.append(_distribution(report, scales, limits))
        if has_progressions(report) and not limits.per_text:
            blocks += [_by_part(scales, limits), _change(scales, limits)]
        for choice in choices(report):
            is_answered = any(report["label_counts"][choice.key].values())
            if is_answered and choice.per_text == limits.per_text:
                blocks.append(_profiles(report, choice, list(scales), limits))
    return Section("Ratings", blocks)


def _distribution(report: Contents, scales: Mapping[str, Ratings], limits: Range) -> Block:
    title = f"Distribution of ratings {limits}"
    reading = (
        "The share of each scale's ratings at each step or range of steps. "
        "The table has the counts, the means and each n."
    )
    if report["options"]["labels"] not in ("raw", "confident"):
        reading += " A fraction counts at its nearest step."
    rows: list[Row] = []
    shares = []
    for key, found in scales.items():
        counts = found["counts"].values()
        mean = Summary(mean=found["mean"], sd=found["sd"], n=found["n"], reason=found["reason"])
        rows.append([name(key), *counts, mean])
        shares.append([percent(count, found["n"]) for count in counts])
    names, steps = list(map(name, scales)), list(found["counts"])
    chart = heatmap(title, names, steps, shares, column_label="Rating (% of the row)")
    return Block(title, reading, ["Scale", *steps, "Mean"], rows, chart)


def _by_part(scales: Mapping[str, Ratings], limits: Range) -> Block:
    reading = (
        "Each scale's mean at each part. "
        "Fewer texts reach the late parts, so their means are less certain."
    )
    parts = list(next(iter(scales.values()))["by_part"])
    means = {key: list(found["by_part"].values()) for key, found in scales.items()}
    return _means(f"Mean rating by part {limits}", reading, means, parts, limits, axis="Part")


def _change(scales: Mapping[str, Ratings], limits: Range) -> Block:
    title = f"Change between neighbouring parts {limits}"
    reading = (
        "The mean size of the step, up or down, from one part's rating to the next. "
        "Zero means no change."
    )
    rows = [(name(key), found["absolute_change"]) for key, found in scales.items()]
    return Block(title, reading, ["Scale", "Absolute change"], rows)


def _profiles(report: Contents, choice: Choice, keys: Sequence[str], limits: Range) -> Block:
    title = f"Rating profiles by {name(choice.key)} {limits}"
    reading = "A column is a label's profile: the mean of each rating given with it."
    used = [label for label, count in report["label_counts"][choice.key].items() if count]
    profiles = report["profiles"][choice.key]
    means = {}
    for key in keys:
        means[key] = [profiles[label][key] for label in used]
    return _means(title, reading, means, [choice.classes[label] for label in used], limits)


def _means(
    title: str,
    reading: str,
    by_scale: Mapping[str, Sequence[Summary]],
    columns: Sequence[str],
    limits: Range,
    axis: str = "",
) -> Block:
    rows: list[Row] = []
    means, sizes = [], []
    for key, figures in by_scale.items():
        rows.append([name(key), *figures])
        means.append([figure["mean"] for figure in figures])
        sizes.append([figure["n"] for figure in figures])
    names, footer = list(map(name, by_scale)), sizes_footer(sizes)
    ends = (limits.low, limits.high)
    chart = heatmap(
        title, names, columns, means, column_label=axis, digits=1, limits=ends, footer=footer
    )
    header = ["Scale", *(f"{axis} {column}".strip() for column in columns)]
    return Block(title, reading, header, rows, chart)
