"""What a report is made of."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from analysis.charts import dot_chart

Report = Mapping[str, Any]
Figure = Mapping[str, Any]
"""An estimate with its interval, or a mean with its deviation."""


@dataclass(frozen=True)
class Cell:
    """`text` is the figure, `spread` its interval or deviation, `size` its sample, and `note` a footnote's letter."""

    text: str
    spread: str = ""
    size: str = ""
    note: str = ""


@dataclass(frozen=True)
class Block:
    """A table, and perhaps a chart of it. A row starts with `names` names; numbers or figures follow."""

    title: str
    reading: str
    header: Sequence[str]
    rows: Sequence[Sequence[Any]]
    chart: str = ""
    names: int = 1

    @cached_property
    def notes(self) -> dict[str, str]:
        """Each reason why something is undefined, with the letter that marks it."""
        reasons = (value["reason"] for row in self.rows for value in row if isinstance(value, dict))
        return {reason: chr(ord("a") + index) for index, reason in enumerate(dict.fromkeys(filter(None, reasons)))}

    @cached_property
    def cells(self) -> list[list[Cell]]:
        return [[cell(value, self.notes) for value in row] for row in self.rows]


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block] = field(default_factory=list)
    introduction: str = ""


def cell(value: Any, notes: Mapping[str, str]) -> Cell:
    if not isinstance(value, dict):
        return Cell(written(value))
    if "mean" in value:
        text, spread = written(value["mean"]), "" if value["sd"] is None else f"(SD {written(value['sd'])})"
    else:
        text = written(value["value"])
        spread = "" if value["low"] is None else f"[{written(value['low'])}, {written(value['high'])}]"
    size = f"n = {value['n']:,}"
    if value.get("p") is not None:
        size += ", p < .001" if value["p"] < 0.001 else ", p = " + f"{value['p']:.3f}".removeprefix("0")
    return Cell(text, spread, size, notes.get(value["reason"], ""))


def written(value: Any) -> str:
    if value is None:
        return "undefined"
    if isinstance(value, str):
        return value
    return (f"{value:z,.2f}" if isinstance(value, float) else f"{value:,}").replace("-", "−")


def name(key: str) -> str:
    """A question's short name. Its label is a whole sentence."""
    return key.replace("_", " ")


def choices(report: Report) -> list[Mapping[str, Any]]:
    return [question for question in report["questions"] if question["type"] != "scale"]


def has_progressions(report: Report) -> bool:
    return report["sample"]["answers"] > report["sample"]["progressions"]


def dots(
    title: str, names: Sequence[str], figures: Sequence[Figure], axis: str, include: Sequence[float] = (0, 1)
) -> str:
    """Estimates with their intervals, drawn and written out."""
    cells = [cell(figure, {}) for figure in figures]
    notes = [[each.text for each in cells], [each.spread for each in cells], [f"n = {f['n']:,}" for f in figures]]
    intervals = [(figure["value"], figure["low"], figure["high"]) for figure in figures]
    return dot_chart(title, names, {"": intervals}, x_label=axis, include=include, notes=notes)


def sizes(figures: Sequence[Sequence[Figure]]) -> list[str]:
    """A heatmap's footer: the sample size of each column, or the largest where its rows differ."""
    columns = [{figure["n"] for figure in column} for column in zip(*figures, strict=True)]
    return ["n" if all(len(column) == 1 for column in columns) else "n up to", *(f"{max(c):,}" for c in columns)]


def axis_name(axis: str, groups: Iterable[str]) -> str:
    """A numbered axis cannot show that its last point stands for all later parts."""
    return axis + "".join(f" ({group[:-1]} includes later ones)" for group in groups if group.endswith("+"))


def share(count: int, total: int) -> float | None:
    return 100 * count / total if total else None
