"""Removing what is not part of a text: invisible characters, stray white space, headers, tags."""

import re
import unicodedata

# Terminal colours, controls that are not white space, zero-width spaces and byte-order marks.
_INVISIBLE = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\u200b\ufeff]")
_BLANK_LINE = re.compile(r"\n\s*\n")
_MONTH = r"""(?: jan(?:uary?)? | feb(?:ruary?)? | mar(?:ch)? | märz | apr(?:il)? | ma[iy]
    | jun[ei]? | jul[iy]? | aug(?:ust)? | sep(?:t|tember)? | o[ck]t(?:ober)?
    | (?:nov|de[cz])(?:ember)? )\.?"""
_DATE = re.compile(
    rf"""[(\[]\s*(?:[a-z]{{3,7}}(?:day|tag),?\s)?(?:
        [\d?]{{1,4}}([-/.])[\d?]{{1,2}}\1[\d?]{{1,4}}
      | (?:\d\d?[-/])?(?:1[89]|20)\d\d(?:[-/]\d\d)?\??\s*[,()\]]
      | \d\d?/\d\d?\s*[)\]]
      | \d\d?(?:st|nd|rd|th|\.)?[\s-](?:of\s)?{_MONTH}(?:,?[\s-]\d|\s*[)\]])
      | {_MONTH},?\s\d
    )""",
    re.IGNORECASE | re.VERBOSE,
)
# The pieces of a header. An id such as #A-01, unlike a hashtag, is mostly digits.
_HEADER_PIECE = re.compile(
    r"""(?: (?P<id> \#[A-Za-z]{0,4}[-_]?\d[\w./-]{0,30} (?!\w) )
          | (?P<label> (?: (?:Dream|Traum|Report|Nr\.)\ \#? | [A-Z]{1,4}-? | 0 )
                       \d[\w./-]{0,30} (?=\ [(\[]|:|,\ \d\d?[./]\d) )
          | (?P<date> (?:\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{2,4}) (?=:|\ [-–(]|\n) )
          | (?P<bracket> \((?:[^()]|\([^()]{0,40}\)){1,60}\) | \[[^\[\]]{1,60}\] )
        ) [\s:.,–-]*""",
    re.VERBOSE,
)
_ITEM_NUMBER = re.compile(r"[(\[]\d\d?\.?[)\]]")
# Words that describe a report or its writer, and tell nothing of the story.
_HEADER_WORD = re.compile(
    r"age[ds]?|years?|yrs|old|(?:fe)?male|id|dream|report|alter|jahre?|traum|weiblich|männlich",
    re.IGNORECASE,
)
_CLOSING_TAG = re.compile(r"\[[A-Z]{1,4}\d{0,2}\]$")


def visible(text: str) -> str:
    """The text without invisible characters, and with each accent joined to its letter."""
    if not text.replace("\n", " ").isprintable():
        text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")
        text = _INVISIBLE.sub("", text)
    return unicodedata.normalize("NFC", text)


def one_line(text: str) -> str:
    if text.isprintable() and "  " not in text:  # Most are, and splitting into words is slow.
        return unicodedata.normalize("NFC", text.strip())
    return " ".join(visible(text).split())


def paragraphs(text: str) -> str:
    """One line for each paragraph. A single line break is only where someone's window ended."""
    if text.isprintable():
        return one_line(text)
    lines = [" ".join(paragraph.split()) for paragraph in _BLANK_LINE.split(visible(text))]
    return "\n\n".join(filter(None, lines))


def split_header(text: str) -> tuple[str, str]:
    """A leading header of ids, dates and ages, as in "#A-01 (1995-02-04 (13.7))", and the rest."""
    end = 0
    while piece := _HEADER_PIECE.match(text, end):
        if not _is_header(piece, text, after_header=end > 0):
            break
        end = piece.end()
    return text[:end].rstrip(" \n:,–-"), text[end:]


def _is_header(piece: re.Match[str], text: str, after_header: bool) -> bool:
    if piece["id"]:  # But not "#1 fan of mine".
        return not text[piece.end() : piece.end() + 1].islower()
    if piece["label"]:  # But not "R2 (a robot) came".
        following = _HEADER_PIECE.match(text, piece.end())
        return " " in piece["label"] or bool(following and _is_header(following, text, False))
    if piece["date"]:
        return True
    bracket = piece["bracket"]
    if _DATE.match(bracket):
        return True
    if _ITEM_NUMBER.fullmatch(bracket) or not re.search(r"\d|(?i:undated|no date)", bracket):
        return False
    words = re.findall(r"[^\W\d_]+", bracket)
    tells_nothing = all(len(word) < 3 or _HEADER_WORD.fullmatch(word) for word in words)
    # After an id or a date, a few words with a number are more of the same.
    return tells_nothing or (after_header and len(bracket.split()) <= 3)


def without_closing_tag(text: str) -> str:
    """Without a trailing tag, such as "[BL]"."""
    if text.endswith("]") and (tag := _CLOSING_TAG.search(text, max(len(text) - 8, 0))):
        return text[: tag.start()].rstrip()
    return text
