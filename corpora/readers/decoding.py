"""Bytes to text. What comes out is right, or the file is refused with the remedy."""

import codecs
import io
import re
from typing import TextIO

from corpora.asking import Question
from partwise.errors import Refused

UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-32")
WESTERN = "cp1252"
# The others are never taken on the library's word, since a few letters can fit several of them.
OTHERS = {
    "mac-roman": "Western, from a Mac",
    "cp850": "Western, from MS-DOS",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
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
# For a UTF-8 file into which someone pasted from a Windows-1252 one. Only ever used by name.
MIXED = "utf-8+cp1252"
# Where a file has few accents, the library's scores differ by this much through chance alone.
NEAR_TIE = 0.012

_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_NOT_ASCII = re.compile(rb"[\x80-\xff]")
# It ends before a separator, and so never inside a letter.
_REST_OF_PHRASE = re.compile(rb'[^\r\n]{1,30}[^\s,;"]*')
_UTF8_LETTER = re.compile(rb"[\xc2-\xc5][\x80-\xbf]|\xe2\x80[\x80-\xbf]|\xf0\x9f[\x80-\xbf]")
# As in "cafŽ", "didnÕt" and "na•ve": a capital or a sign inside a word, in Windows-1252.
_BROKEN_WORD = re.compile(
    rb"""[\x80-\xde] (?: (?<=[a-z][\x8a\x8c\x8e\x9f\xc0-\xd6\xd8-\xde])
                       | (?<=[A-Za-z][\x86-\x89\x95\xb1\xb3\xb6\xb9\xbf]) (?=[a-z]) )""",
    re.VERBOSE,
)


def _stray_bytes(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode(WESTERN), error.end


codecs.register_error(MIXED, _stray_bytes)


def open_text(data: bytes, encoding: str) -> TextIO:
    """Decode while reading, so that a large file is not held twice. Line ends become newlines."""
    if encoding == MIXED:
        return io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", errors=MIXED)
    is_utf8 = codecs.lookup(encoding).name == "utf-8"
    return io.TextIOWrapper(io.BytesIO(data), "utf-8-sig" if is_utf8 else encoding)


def encoding_of(name: str, data: bytes, named: str | None = None) -> str:
    """The encoding that reads the whole file. `named` is for a file that is not plainly Unicode."""
    if data.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        cause = f"{name} is a workbook or a zip file, where text is expected."
        raise Refused(f"{cause} Save it as CSV or plain text.")
    if named:
        _checked(name, b"", named)
    if data.isascii() and b"\0" not in data[:4]:
        return _checked(name, data, named) if named else "utf-8"
    scores = _scores(data)
    best = next(iter(scores), "utf-8")
    if best in UNICODE and _decodes(data, best):
        return best
    if named:
        return _checked(name, data, named)
    if _is_western(data, scores):
        return WESTERN
    raise _question(name, data, scores)


def _scores(data: bytes) -> dict[str, float]:
    """The encodings that could be the file's, best first."""
    import chardet

    matches = chardet.detect_all(
        _evidence(data),
        ignore_threshold=True,
        compat_names=False,
        include_encodings=[*UNICODE, WESTERN, *OTHERS],
    )
    return {match["encoding"]: match["confidence"] for match in matches if match["encoding"]}


def _evidence(data: bytes) -> bytes:
    """The first phrases that are not plain ASCII. Among ids and dates they would drown."""
    if b"\0" in data[:4] or data.startswith(_MARKS):
        return data[:4096]
    phrases: list[bytes] = []
    end = 0
    while len(phrases) < 500 and (found := _NOT_ASCII.search(data, end)):
        rest = _REST_OF_PHRASE.match(data, found.start())
        assert rest
        phrases.append(data[max(found.start() - 30, end) : rest.end()])
        end = rest.end()
    return b"".join(phrases)


def _decodes(data: bytes, encoding: str) -> bool:
    try:
        text = open_text(data, encoding)
        while text.read(2**20):
            pass
    except UnicodeError:
        return False
    return True


def _checked(name: str, data: bytes, encoding: str) -> str:
    try:
        if _decodes(data, encoding):
            return encoding
    except (LookupError, ValueError) as error:
        message = f"There is no encoding called {encoding!r}. Try --encoding utf-8 or cp1252."
        raise Question("encoding", message) from error
    message = f"{name} is not in the encoding {encoding}. Give another with --encoding."
    raise Question("encoding", f"{message} For UTF-8 with a few stray bytes, give {MIXED}.")


def _is_western(data: bytes, scores: dict[str, float]) -> bool:
    if WESTERN not in scores or _UTF8_LETTER.search(data) or _BROKEN_WORD.search(data):
        return False
    best = next(iter(scores))
    letters = data.translate(None, bytes(range(128)))
    reads_alike = letters.decode(best, "replace") == letters.decode(WESTERN, "replace")
    is_likely = reads_alike or scores[best] - scores[WESTERN] <= NEAR_TIE
    return is_likely and _decodes(data, WESTERN)


def _question(name: str, data: bytes, scores: dict[str, float]) -> Refused:
    likeliest = next((encoding for encoding in scores if encoding in OTHERS), None)
    letters = data.decode("utf-8", "replace")
    stray = letters.count("\ufffd")
    if len(letters) - len(data.decode("ascii", "ignore")) >= 2 * stray > 0:
        line = letters.count("\n", 0, letters.index("\ufffd")) + 1
        cause = f"{name} is in UTF-8, except for {stray:,} stray byte(s), the first on line {line}."
        remedy = f"Give --encoding {MIXED} to read them as Windows-1252, or type them again."
        return Question("encoding", f"{cause} {remedy}", {"encoding": MIXED})
    if likeliest is None:
        return Question("encoding", f"{name} is not text. Save it as UTF-8, or give --encoding.")
    evidence = _evidence(data)
    readings = []
    for encoding in [likeliest, WESTERN]:
        sample = evidence[:70].decode(encoding, "replace").rstrip("\ufffd")
        readings.append(f"as {encoding}, {' '.join(sample.split())!r}")
    message = (
        f"{name} is not in UTF-8, and may not be in Windows-1252. It reads, {'; '.join(readings)}. "
        f"Save it as UTF-8, or name the right one, as in --encoding {likeliest}."
    )
    return Question("encoding", message, {"encoding": likeliest})
