"""What several sections ask of a report, and the charts that they share."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from analysis.charts import dot_chart
from analysis.contents import Agreement, Estimate, Statistics
from analysis.sections.blocks import written, written_interval


class Choice(NamedTuple):
    key: str
    label: str
    # By key, with the name that is shown.
    classes: dict[str, str]
    per_text: bool


def choices(report: Statistics) -> list[Choice]:
    return [
        Choice(question["key"], question["label"], question["classes"], "per" in question)
        for question in report["questions"]
        if "classes" in question
    ]


def asked_at_each_part(report: Statistics) -> list[str]:
    """The keys of the questions that have progressions."""
    return [question["key"] for question in report["questions"] if "per" not in question]


def has_progressions(report: Statistics) -> bool:
    return report["sample"]["answers"] > report["sample"]["progressions"]


def name(key: str) -> str:
    """A question's short name. Its label is a whole sentence."""
    return key.replace("_", " ")


def counted(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def listed(names: Sequence[str], most: int = 100, joiner: str = "and") -> str:
    """Such as "a, b and 3 more"."""
    if len(names) > most + 1:
        names = [*names[:most], f"{len(names) - most} more"]
    if len(names) < 2:
        return "".join(names)
    return f"{', '.join(names[:-1])} {joiner} {names[-1]}"


def headline(agreement: Agreement) -> Estimate:
    return agreement["alphas"][agreement["metric"]]


def percent(count: int, total: int) -> float | None:
    return 100 * count / total if total else None


def dots(
    title: str,
    figures: Iterable[tuple[str, Estimate]],
    axis: str,
    include: Sequence[float] = (0, 1),
) -> str:
    """Named estimates with their intervals, drawn and written out."""
    names, points, values, intervals, sizes = [], [], [], [], []
    for shown, figure in figures:
        names.append(shown)
        points.append((figure["value"], figure["low"], figure["high"]))
        values.append(written(figure["value"]))
        intervals.append(written_interval(figure))
        sizes.append(f"n = {figure['n']:,}")
    notes = [values, intervals, sizes]
    return dot_chart(title, names, {"": points}, x_label=axis, include=include, notes=notes)


def sizes_footer(sizes: Sequence[Sequence[int]]) -> list[str]:
    """From each cell's n: that of each column of a heatmap, or the largest where rows differ."""
    columns = [set(column) for column in zip(*sizes, strict=True)]
    title = "n" if all(len(column) == 1 for column in columns) else "n up to"
    return [title, *(f"{max(column):,}" for column in columns)]


def axis_name(axis: str, groups: Iterable[str]) -> str:
    """A numbered axis cannot show that its last point stands for all later parts."""
    for group in groups:
        if group.endswith("+"):
            return f"{axis} ({group.removesuffix('+')} includes later ones)"
    return axis
