"""HTML, as help desks and survey tools export it, to the plain text that its reader saw."""

import html
import re
from html.parser import HTMLParser

_BREAKING = "p div br li ul ol tr table blockquote pre hr h1 h2 h3 h4 h5 h6"
_INLINE = "a b i u s em strong span font code img td th tbody thead sub sup small html body head"
_BLOCKS = frozenset(_BREAKING.split())
_UNSEEN = frozenset(["style", "script", "title"])
_TAGS = _BLOCKS | _UNSEEN | frozenset(_INLINE.split()) | {"meta", "o:p"}
# Someone who only mentions a tag, or writes <3 or <name>, shows none of these signs.
_MARKUP = re.compile(
    rf"""^\s*<(?:{"|".join(_BREAKING.split())}|html|body|span)\b[^<>]*>.*>\s*$
       | ^\s*<p> | \S<br\s*/?> | <br\s*/?>\S | <br\s*/> | <a\s[^<>]*href=""",
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
_ENTITY = re.compile(r"&(?:[A-Za-z]{2,8}|#\d{2,6}|#x[0-9A-Fa-f]{2,5});")


def is_markup(text: str) -> bool:
    return "<" in text and bool(_MARKUP.search(text))


def without_markup(text: str) -> str:
    """A paragraph ends with a blank line. What stands in angle brackets and is no tag stays."""
    parser = _Words()
    parser.feed(text.replace("<![", "&lt;!["))  # The parser gives up on these.
    parser.close()
    return "".join(parser.pieces).strip()


def without_entities(text: str) -> str:
    """Only whole ones such as &amp;, since html.unescape also changes the "&copy=1" of a link."""
    if "&" not in text:
        return text
    return _ENTITY.sub(lambda entity: _character(entity[0]), text)


def _character(entity: str) -> str:
    character = html.unescape(entity)
    return character if len(character) == 1 else entity


class _Words(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self.is_seen = True

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag not in _TAGS:
            self.pieces.append(self.get_starttag_text() or "")
        elif tag in _UNSEEN:
            self.is_seen = False
        elif tag in _BLOCKS:
            self.pieces.append("\n" if tag == "br" else "\n\n")

    def handle_endtag(self, tag: str) -> None:
        if tag in _UNSEEN:
            self.is_seen = True
        elif tag in ("td", "th"):
            self.pieces.append(" ")
        elif tag in _BLOCKS and tag != "br":
            self.pieces.append("\n\n")

    def handle_data(self, data: str) -> None:
        if self.is_seen:
            self.pieces.append(data)
