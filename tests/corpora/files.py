"""Small files in memory, and shortcuts for importing them."""

import io
import json
import zipfile

import openpyxl

from corpora.exporting import text_records
from corpora.importing import import_texts
from corpora.options import ImportOptions
from corpora.readers.files import Source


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
