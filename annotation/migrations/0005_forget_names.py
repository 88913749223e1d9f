"""Version 0.1.0 kept the names of erased annotators, and took some imported Prolific IDs for names."""

import hashlib
import re
import secrets

from django.db import migrations

PSEUDONYM = re.compile(r"a-[0-9a-f]{12}")
PROLIFIC_ID = re.compile(r"([0-9a-f]{24})|([a-z0-9]{1,64})@email\.prolific\.com?")
HOLDS_AN_ID = re.compile(r"(?<![0-9a-f])[0-9a-f]{24}(?![0-9a-f])", re.IGNORECASE)


def keep_lots(apps, annotator, name):
    """Ties between labels were drawn by the name, and must fall as they did."""
    Lot = apps.get_model("annotation", "Lot")
    answers = apps.get_model("annotation", "Answer").objects.filter(assignment__annotator=annotator)
    Lot.objects.bulk_create(
        Lot(assignment_id=assignment, text_id=text, drawn=hashlib.sha256(f"{key}\n{name}".encode()).hexdigest()[:16])
        for assignment, text, key in answers.values_list("assignment", "text", "text__key").distinct()
    )


def forget_names(apps, schema_editor):
    Annotator = apps.get_model("annotation", "Annotator")
    history = apps.get_model("admin", "LogEntry").objects.filter(
        content_type__app_label="annotation", content_type__model="annotator"
    )
    erasures = history.filter(change_message__startswith="Erased the ID").values_list("object_id", "change_message")
    erased = {int(pk): "id" for pk, _ in erasures}
    erased |= {int(pk): "answers" for pk, message in erasures if message.startswith("Erased the ID and")}

    for annotator in Annotator.objects.exclude(pseudonym__in=["adjudicated", "majority"]).select_related("study"):
        name, annotator.erased = annotator.pseudonym, erased.get(annotator.pk, "")
        found = PROLIFIC_ID.fullmatch(name.lower())
        prolific_id = (found[1] or found[2]) if found else ""
        is_private = bool(prolific_id or HOLDS_AN_ID.search(name))
        if not is_private and not annotator.erased:
            continue
        if not PSEUDONYM.fullmatch(name):
            keep_lots(apps, annotator, name)
            annotator.pseudonym = f"a-{secrets.token_hex(6)}"
            is_taken = Annotator.objects.filter(study=annotator.study, prolific_id=prolific_id).exists()
            if prolific_id and not is_taken and not annotator.erased:
                annotator.prolific_id = prolific_id
            else:
                known_as = f"{annotator.study.slug}\n{prolific_id or name}"
                annotator.digests = [hashlib.sha256(known_as.encode()).hexdigest()]
            for entry in history.filter(object_id=str(annotator.pk)):
                renamed = f"annotator {annotator.pseudonym}."
                entry.change_message = entry.change_message.replace(f"annotator {name}.", renamed)
                entry.save()
        annotator.save()


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0004_no_ticks_is_an_answer"),
        ("admin", "0003_logentry_add_action_flag_choices"),
        ("contenttypes", "0002_remove_content_type_name"),
    ]
    operations = [migrations.RunPython(forget_names)]
