"""What a report is made of, and how its figures are written."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from analysis.contents import Estimate, Summary

Figure = Estimate | Summary
Entry = str | float | Figure | None
Row = Sequence[Entry]
# In place of a figure that does not apply to its row.
ABSENT = "–"
MANY_FIGURES = 10


@dataclass(frozen=True)
class Cell:
    text: str
    # A figure's interval or deviation, its sample, and the letter of its footnote.
    spread: str = ""
    size: str = ""
    note: str = ""


@dataclass(frozen=True)
class Block:
    """A table, and perhaps a chart of it. A row starts with `names` names, and figures follow."""

    title: str
    reading: str
    header: Sequence[str]
    rows: Sequence[Row]
    chart: str = ""
    names: int = 1

    @cached_property
    def notes(self) -> dict[str, str]:
        """Each reason why something is undefined, with the letter that marks it."""
        letters: dict[str, str] = {}
        for row in self.rows:
            for entry in row:
                if isinstance(entry, dict) and entry["reason"]:
                    letters.setdefault(entry["reason"], chr(ord("a") + len(letters)))
        return letters

    @cached_property
    def cells(self) -> list[list[Cell]]:
        return [self._cells_of(row) for row in self.rows]

    @cached_property
    def shared_size(self) -> str:
        """The sample of every figure, where many have the same. A page then gives it once."""
        sizes = [each.size for row in self.cells for each in row if each.size]
        return sizes[0] if len(sizes) >= MANY_FIGURES and len(set(sizes)) == 1 else ""

    def _cells_of(self, row: Row) -> list[Cell]:
        return [cell(entry, self.notes) for entry in row]


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block] = field(default_factory=list)
    introduction: str = ""


def cell(entry: Entry, notes: Mapping[str, str]) -> Cell:
    if not isinstance(entry, dict):
        return Cell(written(entry))
    size, note = f"n = {entry['n']:,}", notes.get(entry["reason"] or "", "")
    if "mean" in entry:
        deviation = "" if entry["sd"] is None else f"(SD {written(entry['sd'])})"
        return Cell(written(entry["mean"]), deviation, size, note)
    p = entry.get("p")
    if p is not None:
        size += f", {written_p(p)}"
    return Cell(written(entry["value"]), written_interval(entry), size, note)


def written(value: str | float | None) -> str:
    if value is None:
        return "undefined"
    if isinstance(value, str):
        return value
    digits = f"{value:z,.2f}" if isinstance(value, float) else f"{value:,}"
    return digits.replace("-", "−")


def written_interval(figure: Estimate) -> str:
    if figure["low"] is None:
        return ""
    return f"[{written(figure['low'])}, {written(figure['high'])}]"


def written_p(p: float) -> str:
    return "p < .001" if p < 0.001 else "p = " + f"{p:.3f}".removeprefix("0")
