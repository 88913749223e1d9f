"""The section on the rating scales, such as appraisals."""

from collections.abc import Mapping, Sequence
from typing import Any

from analysis.charts import heatmap
from analysis.sections.blocks import Block, Figure, Report, Section, choices, has_progressions, name, share, sizes


def scales(report: Report) -> Section:
    """Scales share a chart only if they have the same range."""
    ranges: dict[tuple[int, int], dict[str, Any]] = {}
    for question in report["questions"]:
        if question["type"] == "scale":
            ranges.setdefault((question["min"], question["max"]), {})[question["key"]] = report["scales"][
                question["key"]
            ]
    blocks = [block for limits, found in ranges.items() for block in _of_range(report, found, limits)]
    return Section("Ratings", blocks)


def _of_range(report: Report, found: Mapping[str, Any], limits: tuple[int, int]) -> list[Block]:
    names, suffix = [name(key) for key in found], f"({limits[0]} to {limits[1]})"
    title, steps = f"Distribution of ratings {suffix}", [str(step) for step in range(limits[0], limits[1] + 1)]
    shares = [[share(count, scale["n"]) for count in scale["counts"].values()] for scale in found.values()]
    blocks = [
        Block(
            title,
            "The share of each scale's ratings at each step. The table has the counts, the means and each n."
            + " A fraction counts at its nearest step." * (report["options"]["labels"] in ("adjudicated", "majority")),
            ["Scale", *steps, "Mean"],
            [[name(key), *scale["counts"].values(), _mean(scale)] for key, scale in found.items()],
            heatmap(title, names, steps, shares, column_label="Rating (% of the row)"),
        )
    ]
    if has_progressions(report):
        parts = list(next(iter(found.values()))["by_part"])
        by_part = [list(scale["by_part"].values()) for scale in found.values()]
        reading = "Each scale's mean at each part. Fewer texts reach the late parts, so their means are less certain."
        blocks += [
            _means(f"Mean rating by part {suffix}", reading, names, parts, by_part, "Part", limits),
            Block(
                f"Change between neighbouring parts {suffix}",
                "The mean size of the step, up or down, from one part's rating to the next. Zero means no change.",
                ["Scale", "Absolute change"],
                [[name(key), scale["absolute_change"]] for key, scale in found.items()],
            ),
        ]
    for question in choices(report):
        profiles, counts = report["profiles"][question["key"]], report["label_counts"][question["key"]]
        used = {label: shown for label, shown in question["classes"].items() if counts[label]}
        if used:
            title = f"Rating profiles by {name(question['key'])} {suffix}"
            reading = "A column is a label's profile: the mean of each rating given with it."
            figures = [[profiles[label][key] for label in used] for key in found]
            blocks.append(_means(title, reading, names, list(used.values()), figures, "", limits))
    return blocks


def _mean(scale: Figure) -> Figure:
    return {key: scale[key] for key in ("mean", "sd", "n", "reason")}


def _means(
    title: str,
    reading: str,
    names: Sequence[str],
    columns: Sequence[str],
    figures: Sequence[Sequence[Figure]],
    column_label: str,
    limits: tuple[int, int],
) -> Block:
    means = [[figure["mean"] for figure in row] for row in figures]
    chart = heatmap(
        title, names, columns, means, column_label=column_label, digits=1, limits=limits, footer=sizes(figures)
    )
    header = ["Scale", *(f"{column_label} {column}".strip() for column in columns)]
    return Block(title, reading, header, [[shown, *row] for shown, row in zip(names, figures, strict=True)], chart)
