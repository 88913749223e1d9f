from django.db import migrations, models

import corpora.models


def unescape(apps, schema_editor):
    """Review wrote "é" as an escape. PostgreSQL undoes those itself."""
    if schema_editor.connection.vendor == "sqlite":
        texts = apps.get_model("corpora", "Text").objects
        for pk in list(texts.filter(version__gt=0).values_list("pk", flat=True)):
            texts.get(pk=pk).save(update_fields=["parts"])


class Migration(migrations.Migration):
    dependencies = [("corpora", "0001_initial")]

    operations = [
        # The column stays as it is. SQLite would otherwise copy the whole table.
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.AlterField("text", "parts", models.JSONField(encoder=corpora.models.PlainLetters))
            ]
        ),
        migrations.RunPython(unescape, migrations.RunPython.noop),
    ]
