"""The beginning of a file, so that a preview takes no longer for a large one."""

import codecs
import io
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path

from corpora.readers.disk import open_bytes
from corpora.readers.files import File, Source, load, name_of, open_zip
from corpora.readers.records import SHEETS

HEAD_BYTES = 500_000
# A row of a sheet has several times as much markup as text.
SHEET_HEAD_BYTES = 150_000

_SHEET = re.compile(r"xl/worksheets/[^/]+\.xml")
_STRINGS = "xl/sharedStrings.xml"
_UNREAD = ("xl/media/", "xl/pivotCache/", "xl/calcChain", "xl/embeddings/")
_ROW_END = re.compile(rb"</(\w+:)?row>")
_STRING_CELL = re.compile(rb'(t="s"[^<>]*><(?:\w+:)?v>)(\d+)')
_MAIN = b"http://schemas.openxmlformats.org/spreadsheetml/2006/main"


def load_head(file: File) -> Source:
    name = name_of(file)
    if name.lower().endswith(SHEETS):
        return _workbook_head(file)
    if isinstance(file, Source):
        return cut(file)
    with Path(file).open("rb") as stream:
        return cut(Source(name, stream.read(HEAD_BYTES + 1)))


def cut(source: Source) -> Source:
    if source.size <= HEAD_BYTES:
        return source
    data = open_bytes(source.content).read(HEAD_BYTES + 1)
    head = data[:HEAD_BYTES]
    # In no encoding are these bytes the second half of a letter.
    end = max(head.rfind(b"\n"), head.rfind(b" "), head.rfind(b",")) + 1
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"\0" in data[:4]:
        end += end % 2  # In UTF-16 a letter has two bytes.
    return Source(source.name, data[:end], partial=True)


def _workbook_head(file: File) -> Source:
    """A copy with each sheet's first rows. openpyxl would read every string of the original."""
    with open_zip(file) as archive:
        members = archive.infolist()
        if sum(member.file_size for member in members) <= HEAD_BYTES:
            return load(file)
        parts: dict[str, bytes] = {}
        for member in members:
            if _SHEET.fullmatch(member.filename):
                parts[member.filename] = _first_rows(archive, member)
            elif member.filename != _STRINGS and not member.filename.startswith(_UNREAD):
                parts[member.filename] = archive.read(member)
        if _STRINGS in archive.namelist():
            _add_strings(parts, archive)
    copy = io.BytesIO()
    with zipfile.ZipFile(copy, "w") as shortened:
        for name, content in parts.items():
            shortened.writestr(name, content)
    return Source(name_of(file), copy.getvalue(), partial=True)


def _first_rows(archive: zipfile.ZipFile, sheet: zipfile.ZipInfo) -> bytes:
    with archive.open(sheet) as stream:
        xml = stream.read(SHEET_HEAD_BYTES)
    ends = list(_ROW_END.finditer(xml))
    if sheet.file_size <= SHEET_HEAD_BYTES or not ends:
        return xml
    prefix = ends[-1][1] or b""
    return xml[: ends[-1].end()] + b"</%bsheetData></%bworksheet>" % (prefix, prefix)


def _add_strings(parts: dict[str, bytes], archive: zipfile.ZipFile) -> None:
    """Keep the strings that the shortened sheets use, and number them anew."""
    sheets = [name for name in parts if _SHEET.fullmatch(name)]
    used: set[int] = set()
    for name in sheets:
        used.update(int(index) for _, index in _STRING_CELL.findall(parts[name]))
    last = max(used, default=-1)
    kept: dict[int, bytes] = {}
    for index, string in enumerate(_strings(archive)):
        if index > last:
            break
        if index in used:
            kept[index] = string
    numbers = {old: b"%d" % new for new, old in enumerate(kept)}

    def renumbered(cell: re.Match[bytes]) -> bytes:
        return cell[1] + numbers.get(int(cell[2]), cell[2])

    for name in sheets:
        parts[name] = _STRING_CELL.sub(renumbered, parts[name])
    strings = b"".join(b"<si>%b</si>" % string for string in kept.values())
    parts[_STRINGS] = b'<sst xmlns="%b" xmlns:x="%b">%b</sst>' % (_MAIN, _MAIN, strings)


def _strings(archive: zipfile.ZipFile) -> Iterator[bytes]:
    """What stands in each <si> of the workbook's strings."""
    with archive.open(_STRINGS) as stream:
        rest = b""
        while chunk := stream.read(2**20):
            xml = (rest + chunk).replace(b"x:si>", b"si>").replace(b"<si/>", b"<si></si>")
            *whole, rest = xml.split(b"</si>")
            yield from (string.partition(b"<si>")[2] for string in whole)
