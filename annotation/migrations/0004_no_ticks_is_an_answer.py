"""Version 0.1.0 stored an optional multiple choice with no ticks as null. A question that was not asked has no key."""

import yaml
from django.db import migrations


def fill(values, keys):
    """Returns whether anything changed."""
    blank = [key for key in keys if key in values and values[key] is None]
    values.update({key: [] for key in blank})
    return bool(blank)


def store_empty_lists(apps, schema_editor):
    for study in apps.get_model("annotation", "Study").objects.all():
        questions = yaml.load(study.protocol_source, yaml.BaseLoader)["questions"]
        keys = [question["key"] for question in questions if question["type"] == "multiple" and "required" in question]
        if not keys:
            continue
        for assignment in study.assignments.filter(round__isnull=False):
            for row in [*assignment.answers.all(), *assignment.checks.all()]:
                if fill(row.values, keys):
                    row.save(update_fields=["values"])
            # The next answer is compared with these, to say what changed.
            remembered = [assignment.memory.get("draft", {}), *assignment.memory.get("latest", {}).values()]
            if sum(fill(values, keys) for values in remembered):
                assignment.save(update_fields=["memory"])


class Migration(migrations.Migration):
    dependencies = [("annotation", "0003_keep_the_place_of_checks_and_gold")]
    operations = [migrations.RunPython(store_empty_lists)]
