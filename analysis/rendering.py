"""A report's data as a page, in the admin or as one file that needs nothing else."""

from base64 import b64encode
from datetime import datetime
from html import escape
from pathlib import Path
from typing import NamedTuple

from django.contrib.staticfiles import finders
from django.template.loader import render_to_string
from django.utils.safestring import SafeString
from django.utils.text import slugify

from analysis.contents import Contents
from analysis.sections import labels
from analysis.sections.agreement import agreement
from analysis.sections.blocks import Block, Cell, Section
from analysis.sections.common import choices
from analysis.sections.csv import as_csv
from analysis.sections.latex import as_latex
from analysis.sections.methods import methods
from analysis.sections.overview import Overview, overview
from analysis.sections.pairs import pairs
from analysis.sections.planner import planner
from analysis.sections.prefill import prefill
from analysis.sections.ratings import ratings
from analysis.sections.reveal import reveal
from analysis.sections.where import where
from annotation.review.standing import in_words

# By a file's ending: the name of its link, and its media type.
FORMATS = {
    "svg": ("SVG", "image/svg+xml"),
    "csv": ("CSV", "text/csv"),
    "tex": ("LaTeX", "application/x-tex"),
}


class Download(NamedTuple):
    label: str
    name: str
    url: str


class ShownBlock(NamedTuple):
    block: Block
    rows: SafeString
    files: list[Download]


class Page(NamedTuple):
    report: Contents
    created_at: datetime
    left_out: str
    # None, and empty, without any answers.
    overview: Overview | None
    methods: str
    sections: list[tuple[Section, list[ShownBlock]]]


def sections(report: Contents) -> list[Section]:
    if not report["sample"]["answers"]:
        return []
    found = [
        *(labels.labels(report, choice) for choice in choices(report)),
        ratings(report),
        agreement(report),
        planner(report),
        reveal(report),
        prefill(report),
        where(report),
        pairs(report),
        labels.confidence(report),
        labels.texts(report),
    ]
    return [section for section in found if section.blocks or section.introduction]


def page(report: Contents) -> Page:
    slug = report["study"]["slug"]
    shown = []
    for section in sections(report):
        blocks = [ShownBlock(block, _rows(block), _files(block, slug)) for block in section.blocks]
        shown.append((section, blocks))
    created_at = datetime.fromisoformat(report["created_at"])
    left_out = in_words(report["assignments_left_out"])
    if not shown:
        return Page(report, created_at, left_out, None, "", shown)
    return Page(report, created_at, left_out, overview(report), methods(report), shown)


def as_html(report: Contents) -> str:
    stylesheet = Path(str(finders.find("analysis/report.css"))).read_text(encoding="utf-8")
    context = page(report)._asdict() | {"stylesheet": stylesheet}
    return render_to_string("analysis/standalone.html", context)


def download(name: str, ending: str, content: str) -> Download:
    """A link that holds its own file, so that it works offline too."""
    label, media_type = FORMATS[ending]
    address = f"data:{media_type};base64,{b64encode(content.encode()).decode()}"
    return Download(label, f"{slugify(name)}.{ending}", address)


def _rows(block: Block) -> SafeString:
    """A template loop takes a quarter of a second over the thousands of cells of a large study."""
    rows = []
    for row in block.cells:
        names, figures = row[: block.names], row[block.names :]
        cells = (_figure(each, with_size=not block.shared_size) for each in figures)
        rows += ["<tr>", *map(_name, names), *cells, "</tr>\n"]
    return SafeString("".join(rows))


def _name(cell: Cell) -> str:
    return f'<th scope="row" class="name">{escape(cell.text)}</th>'


def _figure(cell: Cell, *, with_size: bool) -> str:
    markup = escape(cell.text)
    if cell.note:
        markup += f"<sup>{cell.note}</sup>"
    if cell.size:
        markup += f" <span>{escape(cell.spread)}</span>"
    if cell.size and with_size:
        markup += f" <small>{escape(cell.size)}</small>"
    return f"<td>{markup}</td>"


def _files(block: Block, slug: str) -> list[Download]:
    name = f"{slug} {block.title}"
    contents = {"svg": block.chart, "csv": as_csv(block), "tex": as_latex(block)}
    return [download(name, ending, content) for ending, content in contents.items() if content]
