"""A block's table as LaTeX that fits the page.

A table that is too wide gets a figure's pieces on lines of their own, and is then cut into panels
that each repeat the names. One that is too long goes on in further floats. Widths are only counted
in characters here, so each panel is also shrunk if it turns out wider than the line.
"""

import re
import textwrap
from collections.abc import Iterator, Sequence

from analysis.sections.blocks import Block, Cell

# In characters of \small, in the 345 points of an article's line, and in lines of its page.
WIDTH = 88
BETWEEN_COLUMNS = 2
HEIGHT = 40
NAME_WIDTH = 22
HEADING_WIDTH = 15
# LaTeX can hold back only so many floats.
FLOATS_AT_ONCE = 12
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
        "£": r"\pounds{}",
        # At the start of a row, these would be read as options of the line break before it.
        **{character: "{" + character + "}" for character in "[]*"},
    }
)
# It stands for a footnote's mark until the cell is escaped.
MARK = "\0"

# The lines of each cell.
Line = Sequence[Sequence[str]]


def as_latex(block: Block) -> str:
    header, rows = _laid_out(block, is_stacked=False)
    if sum(_widths([header, *rows])) > WIDTH:
        header, rows = _laid_out(block, is_stacked=True)
    caption = f"{_escaped(block.title)}. {_escaped(block.reading)}"
    for reason, letter in block.notes.items():
        caption += f" $^{{{letter}}}$~{_escaped(reason).capitalize()}."

    floats: list[str] = []
    for columns in _panels(_widths([header, *rows]), block.names):
        for run in _runs(header, rows):
            if floats and len(floats) % FLOATS_AT_ONCE == 0:
                floats[-1] += "\\clearpage\n"
            floats.append(_float(header, run, columns, block.names, caption))
            caption = f"{_escaped(block.title)} (continued)."
    return "% Needs \\usepackage{booktabs,graphicx}\n" + "".join(floats)


def _laid_out(block: Block, *, is_stacked: bool) -> tuple[Line, list[Line]]:
    header = [_wrapped(title, HEADING_WIDTH) if is_stacked else [title] for title in block.header]
    rows: list[Line] = []
    for cells in block.cells:
        names = [_wrapped(cell.text, NAME_WIDTH) for cell in cells[: block.names]]
        rows.append(names + [_pieces(cell, is_stacked) for cell in cells[block.names :]])
    return header, rows


def _wrapped(words: str, width: int) -> list[str]:
    return [words] if len(words) <= width else textwrap.wrap(words, width) or [""]


def _pieces(cell: Cell, is_stacked: bool) -> list[str]:
    pieces = [cell.text + MARK + cell.note if cell.note else cell.text]
    if cell.spread:
        pieces.append(cell.spread)
    if cell.size:
        pieces += cell.size.split(", ") if is_stacked else [f"({cell.size})"]
    return pieces if is_stacked else [" ".join(pieces)]


def _widths(rows: Sequence[Line]) -> list[int]:
    widths = []
    for column in zip(*rows, strict=True):
        widths.append(max(max(map(len, lines)) for lines in column) + BETWEEN_COLUMNS)
    return widths


def _panels(widths: Sequence[int], names: int) -> Iterator[list[int]]:
    """The columns of each."""
    columns = list(range(names))
    for column in range(names, len(widths)):
        is_full = sum(widths[each] for each in [*columns, column]) > WIDTH
        if is_full and len(columns) > names:
            yield columns
            columns = list(range(names))
        columns.append(column)
    yield columns


def _runs(header: Line, rows: Sequence[Line]) -> Iterator[list[Line]]:
    """The rows of each float."""
    run: list[Line] = []
    height = _height(header)
    for row in rows:
        if run and height + _height(row) > HEIGHT:
            yield run
            run, height = [], _height(header)
        run.append(row)
        height += _height(row)
    yield run


def _height(row: Line) -> int:
    return max(map(len, row))


def _float(header: Line, rows: Sequence[Line], columns: list[int], names: int, caption: str) -> str:
    sides = {column: "l" if column < names else "r" for column in columns}

    def written(row: Line, anchor: str = "t") -> str:
        return " & ".join(_cell(row[at], side, anchor) for at, side in sides.items()) + r" \\"

    lines = [
        r"\begin{table}[htbp]",
        r"\centering\small\setlength{\tabcolsep}{4pt}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{''.join(sides.values())}}}",
        r"\toprule",
        written(header, anchor="b"),
        r"\midrule",
        *map(written, rows),
        r"\bottomrule",
        r"\end{tabular}}",
        rf"\caption{{{caption}}}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _cell(lines: Sequence[str], side: str, anchor: str) -> str:
    written = r"\\".join(map(_escaped, lines))
    if MARK in written:
        written = re.sub(f"{MARK}(.)", r"$^{\1}$", written)
    if len(lines) == 1:
        return written
    return rf"\begin{{tabular}}[{anchor}]{{@{{}}{side}@{{}}}}{written}\end{{tabular}}"


def _escaped(text: str) -> str:
    return " ".join(text.split()).translate(SPECIALS)
