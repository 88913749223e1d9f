"""A block's table as CSV and LaTeX."""

import re
from typing import Any

from analysis.sections.blocks import Block, Cell
from results.exports.formats import csv_lines

FIELDS = ("value", "mean", "sd", "low", "high", "p", "n", "reason")
SPECIALS = {
    **{character: "\\" + character for character in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"},
    **{"<": "$<$", ">": "$>$", "−": "$-$", "[": "{[}", "]": "{]}", "*": "{*}"},
}


def as_csv(block: Block) -> str:
    """Unrounded, with a column for each piece of a figure. An undefined value is an empty cell beside its reason."""
    header: list[str] = []
    columns: list[list[Any]] = []
    for title, values in zip(block.header, zip(*block.rows, strict=True), strict=False):
        if not isinstance(values[0], dict):
            header.append(title)
            columns.append(list(values))
            continue
        for field in (field for field in FIELDS if any(field in value for value in values)):
            header.append(title if field in ("value", "mean") else f"{title} {field}")
            columns.append([value.get(field) for value in values])
    return csv_lines([header, *zip(*columns, strict=True)]).decode()


def as_latex(block: Block) -> str:
    """A table for the booktabs package."""
    alignment = "l" * block.names + "r" * (len(block.header) - block.names)
    notes = "".join(f" $^{{{letter}}}$~{_escaped(reason).capitalize()}." for reason, letter in block.notes.items())
    lines = [
        r"% Needs \usepackage{booktabs}",
        r"\begin{table}",
        r"\centering",
        rf"\begin{{tabular}}{{{alignment}}}",
        r"\toprule",
        " & ".join(map(_escaped, block.header)) + r" \\",
        r"\midrule",
        *(" & ".join(map(_cell, row)) + r" \\" for row in block.cells),
        r"\bottomrule",
        r"\end{tabular}",
        rf"\caption{{{_escaped(block.title)}. {_escaped(block.reading)}{notes}}}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _cell(cell: Cell) -> str:
    pieces = [_escaped(cell.text) + (f"$^{{{cell.note}}}$" if cell.note else ""), _escaped(cell.spread)]
    return " ".join(filter(None, [*pieces, cell.size and f"({_escaped(cell.size)})"]))


def _escaped(text: str) -> str:
    return "".join(SPECIALS.get(character, character) for character in re.sub(r"\s+", " ", text))
