"""A workbook of one sheet, written as its XML. openpyxl makes an object of every cell, which is far slower."""

import re
import tempfile
import zipfile
from collections.abc import Iterator, Sequence
from typing import Any

from partwise.errors import Refused
from results.exports.formats import FORMULA, spell
from results.exports.table import Table

# Excel's limits. It has one row more, which the header takes.
MAX_ROWS = 1_048_575
MAX_CHARACTERS = 32_767
# What XML cannot hold is written as _x000B_, which Excel reads back. So the same form in a text is escaped too.
UNWRITABLE = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")

DECLARATION = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
SCHEMAS = "http://schemas.openxmlformats.org"
MAIN = f"{SCHEMAS}/spreadsheetml/2006/main"
LINKS = f"{SCHEMAS}/officeDocument/2006/relationships"
TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"
FIXED_PARTS = {
    "[Content_Types].xml": f'<Types xmlns="{SCHEMAS}/package/2006/content-types">'
    '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
    '<Default Extension="xml" ContentType="application/xml"/>'
    f'<Override PartName="/xl/workbook.xml" ContentType="{TYPE}.sheet.main+xml"/>'
    f'<Override PartName="/xl/worksheets/sheet1.xml" ContentType="{TYPE}.worksheet+xml"/>'
    f'<Override PartName="/xl/styles.xml" ContentType="{TYPE}.styles+xml"/></Types>',
    "_rels/.rels": f'<Relationships xmlns="{SCHEMAS}/package/2006/relationships">'
    f'<Relationship Id="rId1" Type="{LINKS}/officeDocument" Target="xl/workbook.xml"/></Relationships>',
    "xl/workbook.xml": f'<workbook xmlns="{MAIN}" xmlns:r="{LINKS}"><bookViews><workbookView/></bookViews>'
    '<sheets><sheet name="Export" sheetId="1" r:id="rId1"/></sheets></workbook>',
    "xl/_rels/workbook.xml.rels": f'<Relationships xmlns="{SCHEMAS}/package/2006/relationships">'
    f'<Relationship Id="rId1" Type="{LINKS}/worksheet" Target="worksheets/sheet1.xml"/>'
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
    '<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>',
}


def as_xlsx(table: Table) -> Iterator[bytes]:
    """Finished on disk first, because a limit may show only in the last row."""
    check_rows(table.size() if table.size else 0)
    with tempfile.TemporaryFile() as file:
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for name, content in FIXED_PARTS.items():
                archive.writestr(name, DECLARATION + content)
            with archive.open("xl/worksheets/sheet1.xml", "w") as sheet:
                size = 0
                for piece in sheet_xml(table):
                    size += sheet.write(piece.encode())
                    if size > zipfile.ZIP64_LIMIT * 0.95:
                        break
        if size > zipfile.ZIP64_LIMIT * 0.95:
            raise Refused("This table is over 2 GB as a sheet. Choose CSV, JSON Lines or Parquet.")
        file.seek(0)
        while data := file.read(1 << 20):
            yield data


def check_rows(count: int) -> None:
    if count > MAX_ROWS:
        raise Refused(f"A sheet holds {MAX_ROWS:,} rows, and this table has more. Choose CSV, JSON Lines or Parquet.")


def sheet_xml(table: Table) -> Iterator[str]:
    widths = "".join(
        f'<col min="{number}" max="{number}" width="{70 if name in ("text", "feedback") else 16}" customWidth="1"/>'
        for number, name in enumerate(table.columns, 1)
    )
    yield (
        f'{DECLARATION}<worksheet xmlns="{MAIN}"><sheetViews><sheetView workbookViewId="0">'
        '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>'
        f"<cols>{widths}</cols><sheetData>{row_xml(1, list(map(cell_xml, table.columns)))}"
    )
    written = 0
    for chunk in table.chunks:
        check_rows(written + len(chunk))
        yield "".join([row_xml(*row) for row in enumerate(spell(chunk, table.kinds, cell_xml), written + 2)])
        written += len(chunk)
    yield "</sheetData></worksheet>"


def row_xml(number: int, cells: Sequence[str]) -> str:
    return f'<row r="{number}">{"".join(cells)}</row>'


def cell_xml(value: Any) -> str:
    if value is None or value == "":
        return "<c/>"
    if isinstance(value, bool):
        return f'<c t="b"><v>{value:d}</v></c>'
    if not isinstance(value, str):
        return f"<c><v>{value}</v></c>"
    if len(value) > MAX_CHARACTERS // 2 and len(value.encode("utf-16-le")) > 2 * MAX_CHARACTERS:
        raise Refused(
            f"A cell holds {MAX_CHARACTERS:,} characters, and the text that starts “{value[:40]}” has more. "
            "Choose CSV, JSON Lines or Parquet."
        )
    style = ' s="1"' if FORMULA.match(value) else ""
    text = value.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;").replace("\r", "&#13;")
    text = UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
    return f'<c t="inlineStr"{style}><is><t xml:space="preserve">{text}</t></is></c>'
