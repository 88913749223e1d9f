"""Bytes to text. chardet or the researcher names the encoding, and it must fit the whole file."""

import codecs
import io
import re
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import TextIO

from corpora.asking import Question
from corpora.readers.disk import Content, open_bytes
from partwise.errors import Refused

UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-32")
WESTERN = "cp1252"
# These are offered, and never taken on chardet's word, since a few letters fit several of them.
OTHERS = {
    "mac-roman": "Western, from a Mac",
    "cp1250": "Central European",
    "iso8859-2": "Central European, from Unix",
    "cp1251": "Cyrillic",
    "koi8-r": "Cyrillic, from Unix",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp1257": "Baltic",
    "cp874": "Thai",
    "gb18030": "Simplified Chinese",
    "big5": "Traditional Chinese",
    "cp932": "Japanese",
    "euc-jp": "Japanese, from Unix",
    "cp949": "Korean",
    "utf-16-le": "UTF-16 with no mark",
    "utf-16-be": "UTF-16 with no mark, big-endian",
}
DAMAGED_UTF8 = "utf-8:replace"
# Given cp850 to choose from, chardet would take half of all English Windows files for it.
ONLY_BY_NAME = {"cp850": "Western, from MS-DOS", DAMAGED_UTF8: "UTF-8 with stray bytes"}
# What chardet itself counts as a tie. It may still rank a rare encoding first.
TIE = 0.0001

# Almost any bytes decode as Windows-1252. A damaged UTF-8 file would then read "cafÃ©".
_UTF8_LETTER = re.compile(rb"(?:[\xc2-\xc5]|\xe2\x80|\xef\xbb|\xf0\x9f)[\x80-\xbf]")


def open_text(data: Content, encoding: str) -> TextIO:
    """Decode while reading, so that a large file is not held twice. Line ends become newlines."""
    codec, errors = ("utf-8", "replace") if encoding == DAMAGED_UTF8 else (encoding, "strict")
    if codecs.lookup(codec).name == "utf-8":
        codec = "utf-8-sig"
    return io.TextIOWrapper(open_bytes(data), codec, errors)


def encoding_of(name: str, data: Content, named: str | None = None) -> str:
    """The encoding that reads the whole file. `named` is for a file that is not plainly Unicode."""
    if open_bytes(data).read(4).startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        cause = f"{name} is a workbook or a zip file, where text is expected."
        raise Refused(f"{cause} Save it as CSV or plain text.")
    sample = _lines_beyond_ascii(data)
    if not sample and not named:
        return "utf-8"
    found = _detected(sample) if sample else "ascii"
    if found in UNICODE and _fits(data, found):
        return found
    if named:
        return _checked(name, data, named)
    if found in UNICODE:
        return _checked(name, data, found)
    # Neighbouring encodings share letters such as é and ü, and then there is nothing to ask.
    if sample.decode(found, "replace") != sample.decode(WESTERN, "replace"):
        raise _question(name, sample, found)
    is_damaged_utf8 = any(map(_UTF8_LETTER.search, _lines(data)))
    return _checked(name, data, "utf-8" if is_damaged_utf8 else WESTERN)


def _detected(sample: bytes) -> str:
    import chardet

    matches = chardet.detect_all(
        sample, include_encodings=[*UNICODE, WESTERN, *OTHERS], compat_names=False
    )
    tied = [m["encoding"] for m in matches if matches[0]["confidence"] - m["confidence"] < TIE]
    return WESTERN if WESTERN in tied else tied[0] or "utf-8"


def _lines_beyond_ascii(data: Content) -> bytes:
    """chardet looks only at a file's beginning, where there may be nothing but ids and English."""
    telling = (line for line in _lines(data) if not line.isascii() or b"\0" in line)
    return b"".join(islice(telling, 200))


def _lines(data: Content) -> Iterator[bytes]:
    """A long one comes in pieces."""
    return iter(partial(open_bytes(data).readline, 500), b"")


def _fits(data: Content, encoding: str) -> bool:
    try:
        text = open_text(data, encoding)
        while text.read(2**20):
            pass
    except UnicodeError:
        return False
    except (LookupError, ValueError) as error:
        message = f"There is no encoding called {encoding!r}. Try --encoding utf-8 or cp1252."
        raise Question("encoding", message) from error
    return True


def _checked(name: str, data: Content, encoding: str) -> str:
    if _fits(data, encoding):
        return encoding
    message = f"{name} is not all in the encoding {encoding}."
    if not encoding.startswith("utf-8"):
        raise Question("encoding", f"{message} Save it as UTF-8, or name another with --encoding.")
    lines = enumerate(open_text(data, DAMAGED_UTF8), 1)
    number, line = next((number, line) for number, line in lines if "\ufffd" in line)
    at = line.index("\ufffd")
    raise Question(
        "encoding",
        f"{message} Line {number} has a stray byte: {line[max(at - 30, 0) : at + 30].strip()!r}. "
        "Type that letter again, and save the file as UTF-8. Or name the right encoding, such as "
        f"--encoding {WESTERN}, or give --encoding {DAMAGED_UTF8} to keep each stray byte as \ufffd.",
    )


def _question(name: str, sample: bytes, found: str) -> Question:
    """It shows the same words in two encodings, so that the researcher can tell."""
    first = re.search(rb"[\x80-\xff]", sample)
    start = sample.rfind(b" ", 0, max(first.start() - 20, 0)) + 1 if first else 0
    readings = []
    for encoding in (found, DAMAGED_UTF8 if _UTF8_LETTER.search(sample) else WESTERN):
        codec = encoding.partition(":")[0]
        words = sample[start : start + 200].decode(codec, "replace")[:60].split()
        readings.append(f"--encoding {encoding} gives {' '.join(words)!r}")
    remedy = f"Save it as UTF-8, or name its encoding: {', and '.join(readings)}."
    return Question("encoding", f"{name} is not in UTF-8. {remedy}", {"encoding": found})
