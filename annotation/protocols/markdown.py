"""A researcher's wording as safe HTML."""

from functools import lru_cache

from markdown_it import MarkdownIt

# This preset escapes HTML and refuses script links. Images would load from another host.
parser = MarkdownIt("js-default").disable("image")


@lru_cache(maxsize=4096)
def render(source: str, inline: bool = False) -> str:
    html = parser.renderInline(source) if inline else parser.render(source)
    # A link must not lead the annotator away from their work.
    return html.replace("<a href=", '<a target="_blank" rel="noreferrer" href=')


def plain(source: str) -> str:
    """The words alone, for tables, charts and lists of errors."""
    pieces = []
    for line in parser.parseInline(source):
        for token in line.children or ():
            pieces.append(" " if token.type.endswith("break") else token.content)
    return "".join(pieces)


def fill(wording: str, **values: object) -> str:
    """Replace each {name}. Other braces are left alone."""
    for name, value in values.items():
        wording = wording.replace(f"{{{name}}}", str(value))
    return wording
