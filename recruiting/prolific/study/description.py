"""A study's description, in the few tags that Prolific keeps.

It drops the others, and a link's address with them.
"""

from collections.abc import Iterator, Sequence
from html import escape

from markdown_it.tree import SyntaxTreeNode as Node

from annotation.protocols.markdown import parser

KEPT = ("em", "strong", "s", "h1", "h2", "ol", "ul", "li", "p")


def as_description(markdown: str) -> str:
    return joined(Node(parser.parse(markdown)).children)


def joined(nodes: Sequence[Node]) -> str:
    return "".join(rendered(node) for node in nodes)


def rendered(node: Node) -> str:
    if node.type in ("softbreak", "hardbreak"):
        return " "
    if node.type in ("text", "code_inline"):
        return escape(node.content, quote=False)
    if node.type in ("fence", "code_block"):
        return "".join(f"<p>{escape(line, quote=False)}</p>" for line in node.content.splitlines())
    if node.type == "table":
        items = "".join(f"<li>{row}</li>" for row in rows_of(node))
        return f"<ul>{items}</ul>"
    inside = joined(node.children)
    if node.type == "link":
        address = escape(str(node.attrs["href"]).removeprefix("mailto:"), quote=False)
        return inside if inside == address else f"{inside} ({address})"
    if node.type == "heading" and node.tag not in KEPT:
        return f"<p><strong>{inside}</strong></p>"
    if node.tag in KEPT and not node.hidden:  # The paragraphs of a tight list are hidden.
        return f"<{node.tag}>{inside}</{node.tag}>"
    return inside


def rows_of(table: Node) -> Iterator[str]:
    """Each row as "Heading: cell; Heading: cell"."""
    first, *rest = [row for row in table.walk() if row.type == "tr"]
    headings = [joined(cell.children) for cell in first.children]
    if not rest:
        yield "; ".join(headings)
    for row in rest:
        cells = []
        for heading, cell in zip(headings, row.children, strict=True):
            if text := joined(cell.children):
                cells.append(f"{heading}: {text}" if heading else text)
        yield "; ".join(cells)
