"""Version 0.1.0 took a dataset's columns from the code, and the parts that it skips from the corpus.

It also missed that a study is simulated if all its answers were imported as adjudicated. No content changes here.
"""

import json
import zlib

import yaml
from django.db import migrations, models

LEADING = {
    "text_id": "text",
    "part": "integer",
    "annotator": "text",
    "experiencer": "text",
    "text": "text",
}
OF_TYPE = {"single": "text", "multiple": "choices", "scale": "number", "text": "text"}
TRAILING = {
    "confidence": "number",
    "round": "integer",
    "batch": "integer",
    "status": "text",
    "source": "text",
    "prefilled": "boolean",
    "changed": "list",
    "seconds": "number",
    "arm": "text",
    "assignment": "integer",
    "experiencer_text": "text",
}
OF_COMBINED = {"votes": "integer", "ties": "list"}


def columns_of(dataset):
    questions = yaml.load(dataset.protocol_source, yaml.BaseLoader)["questions"]
    kinds = (
        LEADING | {question["key"]: OF_TYPE[question["type"]] for question in questions} | TRAILING
    )
    if dataset.labels in ("majority", "confident"):
        kinds |= OF_COMBINED
    return list(kinds.items())


def skipped_in(packed):
    rated = {}
    for row in map(json.loads, zlib.decompress(packed).splitlines()):
        if row["status"] == "finished":
            rated.setdefault(row["text_id"], set()).add(row["part"])
    skipped = set()
    for key, numbers in rated.items():
        skipped.update((key, number) for number in range(1, max(numbers)) if number not in numbers)
    return skipped


def as_text(part):
    if isinstance(part, str):
        return part
    return "\n".join(f"{speaker.capitalize()}: {text}" for speaker, text in part)


def keep_skipped_parts(chunk, corpus):
    skipped = skipped_in(chunk.content)
    if chunk.votes is not None:
        skipped |= skipped_in(chunk.votes)
    if skipped:
        parts = dict(
            corpus.texts.filter(key__in={key for key, _ in skipped}).values_list("key", "parts")
        )
        chunk.skipped_parts = [
            [key, number, as_text(parts[key][number - 1])] for key, number in sorted(skipped)
        ]
        chunk.save(update_fields=["skipped_parts"])


def complete_datasets(apps, schema_editor):
    for dataset in apps.get_model("datasets", "Dataset").objects.select_related("study__corpus"):
        dataset.columns = columns_of(dataset)
        dataset.simulated = dataset.simulated or bool(dataset.study.simulated)
        dataset.save(update_fields=["columns", "simulated"])
        for pk in list(dataset.chunks.values_list("pk", flat=True)):
            keep_skipped_parts(dataset.chunks.get(pk=pk), dataset.study.corpus)


class Migration(migrations.Migration):
    dependencies = [("datasets", "0001_initial")]
    operations = [
        migrations.AddField("dataset", "columns", models.JSONField(default=list)),
        migrations.AddField("chunk", "skipped_parts", models.JSONField(default=list)),
        migrations.RunPython(complete_datasets),
    ]
