"""A workbook of one sheet.

Its XML is written here for the benchmark of exports: openpyxl makes an object of every cell, which
is far slower.
"""

import io
import re
import zipfile
from collections.abc import Iterator
from html import escape
from itertools import count
from typing import IO

from partwise.errors import Refused
from partwise.home import scratch_file
from results.exports.spelling import FORMULA, spell
from results.exports.table import Cell, Table

# Excel's limits. It has one row more, which the header takes.
MAX_ROWS = 1_048_575
MAX_CHARACTERS = 32_767
# A zip without 64-bit sizes, less room for the chunk that goes over it.
MAX_BYTES = zipfile.ZIP64_LIMIT * 0.95
OTHER_FORMATS = "Choose CSV, JSON Lines or Parquet."
WIDE_COLUMNS = ("text", "feedback")
# What XML cannot hold is written as _x000B_, which Excel reads back. So that form is escaped too.
UNWRITABLE = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")

DECLARATION = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
SCHEMAS = "http://schemas.openxmlformats.org"
MAIN = f"{SCHEMAS}/spreadsheetml/2006/main"
LINKS = f"{SCHEMAS}/officeDocument/2006/relationships"
TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"
FIXED_PARTS = {
    "[Content_Types].xml": f'<Types xmlns="{SCHEMAS}/package/2006/content-types">'
    '<Default Extension="rels" '
    'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
    '<Default Extension="xml" ContentType="application/xml"/>'
    f'<Override PartName="/xl/workbook.xml" ContentType="{TYPE}.sheet.main+xml"/>'
    f'<Override PartName="/xl/worksheets/sheet1.xml" ContentType="{TYPE}.worksheet+xml"/>'
    f'<Override PartName="/xl/sharedStrings.xml" ContentType="{TYPE}.sharedStrings+xml"/>'
    f'<Override PartName="/xl/styles.xml" ContentType="{TYPE}.styles+xml"/></Types>',
    "_rels/.rels": f'<Relationships xmlns="{SCHEMAS}/package/2006/relationships">'
    f'<Relationship Id="rId1" Type="{LINKS}/officeDocument" Target="xl/workbook.xml"/>'
    "</Relationships>",
    "xl/workbook.xml": f'<workbook xmlns="{MAIN}" xmlns:r="{LINKS}">'
    "<bookViews><workbookView/></bookViews>"
    '<sheets><sheet name="Export" sheetId="1" r:id="rId1"/></sheets></workbook>',
    "xl/_rels/workbook.xml.rels": f'<Relationships xmlns="{SCHEMAS}/package/2006/relationships">'
    f'<Relationship Id="rId1" Type="{LINKS}/worksheet" Target="worksheets/sheet1.xml"/>'
    f'<Relationship Id="rId3" Type="{LINKS}/sharedStrings" Target="sharedStrings.xml"/>'
    f'<Relationship Id="rId2" Type="{LINKS}/styles" Target="styles.xml"/></Relationships>',
    # Style 1 keeps a text that looks like a formula as text, even after someone edits the cell.
    "xl/styles.xml": f'<styleSheet xmlns="{MAIN}">'
    '<fonts count="1"><font><sz val="11"/><name val="Calibri"/></font></fonts>'
    '<fills count="2"><fill><patternFill patternType="none"/></fill>'
    '<fill><patternFill patternType="gray125"/></fill></fills>'
    '<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>'
    '<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>'
    '<cellXfs count="2"><xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/>'
    '<xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0" quotePrefix="1"/></cellXfs>'
    '<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>'
    "</styleSheet>",
}


class Cells:
    """Texts go into a list of their own, as Excel has them. R's openxlsx garbles them in cells."""

    def __init__(self, texts: IO[str]) -> None:
        self.texts = texts
        self.numbers = count()

    def xml(self, value: Cell) -> str:
        """What follows a cell's reference."""
        if value is None or value == "":
            return "/>"
        if isinstance(value, bool):
            return f' t="b"><v>{value:d}</v></c>'
        if not isinstance(value, str):
            return f"><v>{value}</v></c>"
        self.texts.write(text_xml(value))
        style = ' s="1"' if FORMULA.match(value) else ""
        return f'{style} t="s"><v>{next(self.numbers)}</v></c>'


def as_xlsx(table: Table) -> Iterator[bytes]:
    """Finished on disk first, because a limit may show only in the last row."""
    if table.size:
        check_rows(table.size())
    with scratch_file() as file:
        write_workbook(table, file)
        file.seek(0)
        while data := file.read(1 << 20):
            yield data


def write_workbook(table: Table, file: IO[bytes]) -> None:
    with (
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        io.TextIOWrapper(scratch_file(), encoding="utf-8", newline="") as texts,
    ):
        for name, content in FIXED_PARTS.items():
            archive.writestr(name, DECLARATION + content)
        write_member(archive, "xl/worksheets/sheet1.xml", sheet_xml(table, Cells(texts)))
        write_member(archive, "xl/sharedStrings.xml", texts_xml(texts))


def write_member(archive: zipfile.ZipFile, name: str, pieces: Iterator[str]) -> None:
    with archive.open(name, "w") as member:
        size = 0
        for piece in pieces:
            size += member.write(piece.encode())
            if size > MAX_BYTES:
                raise Refused(f"This table is over 2 GB as a sheet. {OTHER_FORMATS}")


def check_rows(rows: int) -> None:
    if rows > MAX_ROWS:
        raise Refused(f"A sheet holds {MAX_ROWS:,} rows, and this table has more. {OTHER_FORMATS}")


def sheet_xml(table: Table, cells: Cells) -> Iterator[str]:
    widths = "".join(column_xml(number, name) for number, name in enumerate(table.columns, 1))
    row_xml = row_template(len(table.columns)).format
    header = row_xml(1, *map(cells.xml, table.columns))
    yield (
        f'{DECLARATION}<worksheet xmlns="{MAIN}"><sheetViews><sheetView workbookViewId="0">'
        '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>'
        f"</sheetView></sheetViews><cols>{widths}</cols><sheetData>{header}"
    )
    written = 0
    for chunk in table.chunks:
        check_rows(written + len(chunk))
        rows = enumerate(spell(chunk, table.kinds, cells.xml), start=written + 2)
        yield "".join([row_xml(str(number), *row) for number, row in rows])
        written += len(chunk)
    yield "</sheetData></worksheet>"


def column_xml(number: int, name: str) -> str:
    width = 70 if name in WIDE_COLUMNS else 16
    return f'<col min="{number}" max="{number}" width="{width}" customWidth="1"/>'


def row_template(width: int) -> str:
    """Takes the row's number, and the rest of each cell after its reference."""
    from openpyxl.utils import get_column_letter

    starts = (f'<c r="{get_column_letter(place)}{{0}}"{{{place}}}' for place in range(1, width + 1))
    return f'<row r="{{0}}">{"".join(starts)}</row>'


def texts_xml(texts: IO[str]) -> Iterator[str]:
    yield f'{DECLARATION}<sst xmlns="{MAIN}">'
    texts.seek(0)
    while piece := texts.read(1 << 20):
        yield piece
    yield "</sst>"


def text_xml(value: str) -> str:
    # Excel counts in UTF-16, where a character can be two. Only a long text is worth encoding.
    if len(value) > MAX_CHARACTERS // 2 and len(value.encode("utf-16-le")) > 2 * MAX_CHARACTERS:
        raise Refused(
            f"A cell holds {MAX_CHARACTERS:,} characters, and the text that starts "
            f"“{value[:40]}” has more. {OTHER_FORMATS}"
        )
    text = escape(value, quote=False)
    text = UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", text).replace("\r", "&#13;")
    return f'<si><t xml:space="preserve">{text}</t></si>'
