"""Earlier batches showed the text so far, and their texts in the order in which they were planned."""

from django.db import migrations
from django.db.models import OuterRef, Subquery


def fill_in(apps, schema_editor):
    Answer, Placement = apps.get_model("annotation", "Answer"), apps.get_model("annotation", "Placement")
    seated = apps.get_model("annotation", "Assignment").objects.filter(round__isnull=False)
    seated.update(reveal="so_far")
    for batch in seated.values_list("batch", flat=True).distinct():
        placed = Placement.objects.filter(batch=batch, text=OuterRef("text"))
        Answer.objects.filter(assignment__batch=batch).update(position=Subquery(placed.values("position")) + 1)


class Migration(migrations.Migration):
    dependencies = [("annotation", "0010_designs")]
    operations = [migrations.RunPython(fill_in, migrations.RunPython.noop)]
