"""Small files in memory, and shortcuts for importing them."""

import io
import json
import re
import zipfile
from typing import NamedTuple

import openpyxl

from corpora.exporting import text_records
from corpora.importing import import_texts
from corpora.options import ImportOptions
from corpora.parts import part_text
from corpora.preparing import Preparer
from corpora.readers.files import Source
from corpora.readers.reading import Reading
from corpora.readers.texts import read


def file(name, text, encoding="utf-8"):
    return Source(name, text.encode(encoding))


def jsonl(*records, name="texts.jsonl"):
    return file(name, "\n".join(map(json.dumps, records)))


def workbook(name="texts.xlsx", change=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    if change:
        change(book)
    data = io.BytesIO()
    book.save(data)
    return Source(name, data.getvalue())


def zipped(members, name="texts.zip"):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, text in members.items():
            archive.writestr(path, text)
    return Source(name, data.getvalue())


def run(*files, kind="narrative", corpus="corpus", user=None, **options):
    return import_texts(files, corpus, kind, ImportOptions(**options), user=user)


def imported(*files, **options):
    """The corpus after the import, as `export_texts` writes it, by id."""
    return {record["id"]: record for record in text_records(run(*files, **options).corpus, originals=True)}


def parts_of(*files, **options):
    return {key: record["parts"] for key, record in imported(*files, **options).items()}


def lexicon(**emotions):
    lines = (f"{word}\t{emotion}\t1\n" for word, listed in emotions.items() for emotion in listed.split())
    return file("lexicon.txt", "".join(lines))


def marked_words(record):
    spans = [each for each in record["experiencers"] if each != "writer"]
    return [record["parts"][span["part"] - 1][span["start"] : span["end"]] for span in spans]


class Prepared(NamedTuple):
    id: str
    parts: list
    metadata: dict
    reason: str


def prepared(source, kind="narrative", notices=None, heads_only=False, **chosen):
    """The texts as an import would store them, with no database."""
    options = ImportOptions(**chosen)
    reading, preparer = Reading(kind, options, heads_only), Preparer(kind, options)
    texts = []
    for draft in map(preparer.prepare, read([source], reading)):
        parts = list(map(part_text, json.loads(draft.parts)))
        texts.append(Prepared(draft.key, parts, json.loads(draft.metadata), draft.reason))
    if notices is not None:
        notices += reading.all_notices()
    return texts


def with_shared_strings(source):
    """The workbook as Excel saves it, with all strings in one table, if openpyxl has not done so."""
    with zipfile.ZipFile(io.BytesIO(source.data)) as book:
        members = {name: book.read(name).decode() for name in book.namelist()}
    if "xl/sharedStrings.xml" in members:
        return source
    strings = []

    def shared(cell):
        strings.append(f"<si>{cell[1]}</si>")
        return f't="s"><v>{len(strings) - 1}</v>'

    for name in members:
        members[name] = re.sub(r't="inlineStr"><is>(.*?)</is>', shared, members[name], flags=re.DOTALL)
    main = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
    members["xl/sharedStrings.xml"] = f'<sst xmlns="{main}">{"".join(strings)}</sst>'
    kind = "application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"
    declared = f'<Override PartName="/xl/sharedStrings.xml" ContentType="{kind}"/></Types>'
    members["[Content_Types].xml"] = members["[Content_Types].xml"].replace("</Types>", declared)
    return zipped(members, source.name)
