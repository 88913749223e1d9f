"""A stored report is a copy of what the answers give. Those of 0.1.0 have wrong confusion matrices."""

from django.db import migrations


def forget_reports(apps, schema_editor):
    apps.get_model("analysis", "Report").objects.all().delete()


class Migration(migrations.Migration):
    dependencies = [("analysis", "0001_initial")]
    operations = [migrations.RunPython(forget_reports)]
