"""Removing what is not part of a text: invisible characters, stray white space, dates and tags."""

import re
import unicodedata

# Terminal colour codes, control characters that are not white space, zero-width spaces and byte-order marks.
_INVISIBLE = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\u200b\ufeff]")
_BLANK_LINE = re.compile(r"\n\s*\n")
_OPENING_BRACKET = re.compile(r"(?:\((?:[^()]|\([^()]{0,40}\)){1,60}\)|\[[^\[\]]{1,60}\])[\s:.,–-]*")
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?"
    r"|(?:nov|dec)(?:ember)?)\.?"
)
_DATE = re.compile(
    rf"""[(\[]\s*(?:[a-z]{{3,6}}day,?\s)?(?:
        [\d?]{{1,4}}([-/.])[\d?]{{1,2}}\1[\d?]{{1,4}}
      | (?:\d\d?[-/])?(?:1[89]|20)\d\d(?:[-/]\d\d)?\??\s*[,()\]]
      | \d\d?/\d\d?\s*[)\]]
      | \d\d?(?:st|nd|rd|th|\.)?[\s-](?:of\s)?{_MONTH}(?:,?[\s-]\d|\s*[)\]])
      | {_MONTH},?\s\d
    )""",
    re.IGNORECASE | re.VERBOSE,
)
_CLOSING_TAG = re.compile(r"\[[A-Z]{1,4}\d{0,2}\]$")


def visible(text: str) -> str:
    """The text without invisible characters, and with each accent joined to its letter."""
    if text.isascii() and text.isprintable():
        return text
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", text))


def one_line(text: str) -> str:
    return " ".join(visible(text).split())


def paragraphs(text: str) -> str:
    """One line for each paragraph. A single line break is only where someone's window ended."""
    text = visible(text)
    return "\n\n".join(filter(None, (" ".join(each.split()) for each in _BLANK_LINE.split(text))))


def without_tags(text: str) -> str:
    """Without a leading bracketed date, such as "(2003-07-06 (Post-Grad))", and a trailing tag, such as "[BL]"."""
    if (bracket := _OPENING_BRACKET.match(text)) and _DATE.match(text):
        text = text[bracket.end() :]
    if text.endswith("]") and (tag := _CLOSING_TAG.search(text, max(len(text) - 8, 0))):
        text = text[: tag.start()].rstrip()
    return text
