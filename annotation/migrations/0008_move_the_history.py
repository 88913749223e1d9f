"""Version 0.1.0 kept a study's history in the admin's log, which has no room for what commands do."""

from django.db import migrations


def move_history(apps, schema_editor):
    Entry, LogEntry = apps.get_model("annotation", "Entry"), apps.get_model("admin", "LogEntry")
    # A corpus or an account may have a study's name.
    logged = LogEntry.objects.exclude(content_type__app_label__in=["corpora", "auth"]).order_by("pk")
    for study in apps.get_model("annotation", "Study").objects.all():
        own = logged.filter(object_repr=study.slug)
        fields = ("action_time", "user", "content_type__model", "object_id", "change_message")
        entries = [
            Entry(study=study, time=time, user_id=user, about=about, about_id=int(pk), message=message)
            for time, user, about, pk, message in own.values_list(*fields)
        ]
        Entry.objects.bulk_create(entries, batch_size=1000)
        own.delete()


class Migration(migrations.Migration):
    dependencies = [("annotation", "0007_history")]
    operations = [migrations.RunPython(move_history, migrations.RunPython.noop)]
