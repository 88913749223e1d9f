"""The field gets a name that fits every way of recruiting. Its column and indexes stay as they are."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("annotation", "0008_move_the_history")]

    operations = [
        migrations.AlterModelOptions(
            "study",
            {
                "permissions": [("pay", "Can see annotators' IDs and make payments")],
                "verbose_name_plural": "studies",
            },
        ),
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.RemoveConstraint("annotator", "one_annotator_per_prolific_id"),
                migrations.RenameField("annotator", "prolific_id", "outside_id"),
                migrations.AlterField(
                    "annotator",
                    "outside_id",
                    models.CharField(blank=True, db_column="prolific_id", db_index=True, max_length=64),
                ),
                migrations.AddConstraint(
                    "annotator",
                    models.UniqueConstraint(
                        condition=~models.Q(outside_id=""),
                        fields=("study", "outside_id"),
                        name="one_annotator_per_prolific_id",
                    ),
                ),
            ]
        ),
    ]
