"""The LaTeX tables, compiled."""

import re
import subprocess

import pytest

from analysis import rendering
from analysis.sections.blocks import Block
from analysis.sections.latex import as_latex
from tests.analysis.made_up import CROWD, LABELS, choice, crowd, scale, slider, whole_report
from tests.services import program

AWKWARD = ["[a] & b_c 100% #1 {x} ~^|\\ <é> £$", "*star", "W" * 50]
# It writes each table's width before shrinking into the log.
PREAMBLE = r"""
\usepackage{booktabs,graphicx}
\let\resize\resizebox
\newsavebox\full
\renewcommand\resizebox[3]{\sbox\full{#3}\typeout{WIDTH \the\wd\full\space OF \the\linewidth}\resize{#1}{#2}{#3}}
"""


@pytest.fixture(scope="module")
def blocks():
    """With many columns, many rows, long names and special characters."""
    scales = [scale(f"consequence_anticipation_{number}") for number in range(6)]
    codebook = [choice(options=[*LABELS, *AWKWARD, *"abcdefgh"]), *CROWD[1:], slider(high=1000), *scales]
    rows = []
    for entry in crowd(0, texts=6, annotators=7, parts=5, missing=0):
        ratings = {each["key"]: entry["effort"] for each in scales} | {"suspense": 200 * entry["effort"]}
        arm = {"reveal": ["so_far", "whole"][int(entry["annotator"]) % 2], "annotator": f"A_{entry['annotator']}"}
        rows.append(entry | ratings | arm)
    return [block for section in rendering.sections(whole_report(rows, codebook, 200)) for block in section.blocks]


@pytest.mark.parametrize("columns", ["onecolumn", "twocolumn"])
def test_every_table_compiles_and_fits_the_page(blocks, columns, tmp_path):
    tables = "\\clearpage\n".join(map(as_latex, blocks))
    source = f"\\documentclass[{columns}]{{article}}{PREAMBLE}\\begin{{document}}\n{tables}\\end{{document}}\n"
    (tmp_path / "paper.tex").write_text(source)
    command = [program("pdflatex"), "-interaction=nonstopmode", "-halt-on-error", "-draftmode", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    log = (tmp_path / "paper.log").read_text(errors="replace")
    assert "Float too large" not in log and "Missing character" not in log
    # A caption's words can stand out by a few points, which is TeX's hyphenation and not the table.
    assert all(float(points) < 20 for points in re.findall(r"Overfull \\hbox \(([\d.]+)pt", log))
    widths = re.findall(r"WIDTH ([\d.]+)pt OF ([\d.]+)pt", log)
    assert len(widths) > len(blocks)
    if columns == "onecolumn":
        assert min(float(line) / float(table) for table, line in widths) > 0.7


def test_cutting_a_table_keeps_each_figure_once_and_repeats_the_names():
    rows = [[f"row{row}x", *(1000 + 30 * row + column for column in range(30))] for row in range(50)]
    source = as_latex(Block("Title", "Reading", ["Name", *map(str, range(30))], rows))
    assert sorted(re.findall(r"\d,\d{3}", source)) == [f"{number:,}" for number in range(1000, 2500)]
    assert source.count("row0x") == source.count("row49x") == source.count(r"\begin{table}") / 2 > 1
