"""A block's table as CSV and LaTeX."""

import re
from collections.abc import Mapping

from analysis.sections.blocks import ABSENT, Block, Cell
from results.exports.csv import csv_lines

FIELDS = ("value", "mean", "sd", "low", "high", "p", "n", "reason")
SPECIALS = str.maketrans(
    {
        **{character: "\\" + character for character in "&%$#_{}"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "|": r"\textbar{}",
        "<": "$<$",
        ">": "$>$",
        "−": "$-$",
        # At the start of a row, these would be read as options of the line break before it.
        **{character: "{" + character + "}" for character in "[]*"},
    }
)


def as_csv(block: Block) -> str:
    """Unrounded, with a column for each piece of a figure.

    An undefined value is an empty cell beside its reason.
    """
    columns: list[list[object]] = []
    for place, title in enumerate(block.header):
        entries = [None if row[place] is ABSENT else row[place] for row in block.rows]
        figures = [entry if isinstance(entry, Mapping) else {"value": entry} for entry in entries]
        for field in FIELDS:
            if any(field in figure for figure in figures):
                heading = title if field in ("value", "mean") else f"{title} {field}"
                columns.append([heading, *(figure.get(field) for figure in figures)])
    return csv_lines(list(zip(*columns, strict=True))).decode()


def as_latex(block: Block) -> str:
    """A table for the booktabs package."""
    alignment = "l" * block.names + "r" * (len(block.header) - block.names)
    caption = f"{_escaped(block.title)}. {_escaped(block.reading)}"
    for reason, letter in block.notes.items():
        caption += f" $^{{{letter}}}$~{_escaped(reason).capitalize()}."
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
        rf"\caption{{{caption}}}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _cell(cell: Cell) -> str:
    written = _escaped(cell.text)
    if cell.note:
        written += f"$^{{{cell.note}}}$"
    if cell.spread:
        written += f" {_escaped(cell.spread)}"
    if cell.size:
        written += f" ({_escaped(cell.size)})"
    return written


def _escaped(text: str) -> str:
    return re.sub(r"\s+", " ", text).translate(SPECIALS)
