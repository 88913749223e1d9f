"""Running a recipe's commands."""

import csv
import json
from io import StringIO

from django.core.management import call_command

from tests.factories import marked_texts


def partwise(line, *more):
    out = StringIO()
    call_command(*line.split(), *map(str, more), stdout=out, stderr=StringIO())
    return out.getvalue()


def texts_file(folder, lengths):
    path = folder / "texts.jsonl"
    path.write_text("\n".join(map(json.dumps, marked_texts(lengths))))
    return path


def exported_csv(slug, folder):
    partwise(f"export {slug} --output", folder / "answers.csv")
    with open(folder / "answers.csv", encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def report_of(slug, folder):
    partwise(f"report {slug} --format json --output", folder / "report.json")
    return json.loads((folder / "report.json").read_text())
