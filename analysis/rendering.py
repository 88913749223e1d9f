"""A report's data as a page, in the admin or as one file that needs nothing else."""

from base64 import b64encode
from datetime import datetime
from html import escape
from pathlib import Path
from typing import Any

from django.contrib.staticfiles import finders
from django.template.loader import render_to_string
from django.utils.safestring import SafeString
from django.utils.text import slugify

from analysis.sections import agreement, labels
from analysis.sections.blocks import Block, Cell, Report, Section, choices
from analysis.sections.downloads import as_csv, as_latex
from analysis.sections.prefill import prefill
from analysis.sections.scales import scales
from annotation.review.standing import in_words

MEDIA_TYPES = {"svg": "image/svg+xml", "csv": "text/csv", "tex": "application/x-tex"}


def sections(report: Report) -> list[Section]:
    if not report["sample"]["answers"]:
        return []
    found = [
        *(labels.labels(report, question) for question in choices(report)),
        scales(report),
        agreement.agreement(report),
        agreement.in_detail(report),
        agreement.pairs(report),
        prefill(report),
        labels.confidence(report),
        labels.texts(report),
    ]
    return [section for section in found if section.blocks or section.introduction]


def context(report: Report) -> dict[str, Any]:
    slug = report["study"]["slug"]
    return {
        "report": report,
        "created_at": datetime.fromisoformat(report["created_at"]),
        "left_out": in_words(report["assignments_left_out"]),
        "sections": [(each, [(b, _rows(b), _files(b, slug)) for b in each.blocks]) for each in sections(report)],
    }


def as_html(report: Report) -> str:
    stylesheet = Path(str(finders.find("analysis/report.css"))).read_text(encoding="utf-8")
    return render_to_string("analysis/standalone.html", context(report) | {"stylesheet": stylesheet})


def download(name: str, ending: str, content: str) -> dict[str, str]:
    """A link that holds its own file, so that it works offline too."""
    address = f"data:{MEDIA_TYPES[ending]};base64,{b64encode(content.encode()).decode()}"
    return {"label": {"tex": "LaTeX"}.get(ending, ending.upper()), "name": f"{slugify(name)}.{ending}", "url": address}


def _rows(block: Block) -> SafeString:
    """A template loop takes a quarter of a second over the thousands of cells that a large study has."""
    rows = []
    for row in block.cells:
        names = [f'<th scope="row" class="name">{escape(cell.text)}</th>' for cell in row[: block.names]]
        rows.append("".join(["<tr>", *names, *map(_figure, row[block.names :]), "</tr>\n"]))
    return SafeString("".join(rows))


def _figure(cell: Cell) -> str:
    note = cell.note and f"<sup>{cell.note}</sup>"
    details = cell.size and f"{note} <span>{escape(cell.spread)}</span> <small>{escape(cell.size)}</small>"
    return f"<td>{escape(cell.text)}{details}</td>"


def _files(block: Block, slug: str) -> list[dict[str, str]]:
    contents = {"svg": block.chart, "csv": as_csv(block), "tex": as_latex(block)}
    return [download(f"{slug} {block.title}", ending, content) for ending, content in contents.items() if content]
