from django.db import migrations, models
from django.db.models import Count


def count_paired_seats(apps, schema_editor):
    for round in apps.get_model("annotation", "Round").objects.filter(paired=True):
        round.seats_per_batch = round.batches.annotate(size=Count("seats")).values_list("size", flat=True).first() or 1
        round.save(update_fields=["seats_per_batch"])


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0011_fill_in_reveal_and_position"),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="assignment",
            name="one_assignment_per_round",
        ),
        migrations.RemoveConstraint(
            model_name="placement",
            name="a_text_is_planned_once",
        ),
        migrations.AddField(
            model_name="placement",
            name="extra_round",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="round",
            name="extra",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="round",
            name="seats_per_batch",
            field=models.PositiveIntegerField(default=1),
        ),
        migrations.AddConstraint(
            model_name="assignment",
            constraint=models.UniqueConstraint(fields=("annotator", "round", "batch"), name="nobody_sits_twice"),
        ),
        migrations.AddConstraint(
            model_name="assignment",
            constraint=models.UniqueConstraint(
                condition=models.Q(("session_id", ""), _negated=True),
                fields=("annotator", "round", "session_id"),
                name="one_batch_per_session",
            ),
        ),
        migrations.AddConstraint(
            model_name="placement",
            constraint=models.UniqueConstraint(fields=("study", "text", "extra_round"), name="a_text_is_planned_once"),
        ),
        migrations.RunPython(count_paired_seats, migrations.RunPython.noop),
    ]
