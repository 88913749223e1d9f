import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0006_held_back"),
        ("prolific", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Ruling",
            fields=[
                (
                    "assignment",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="ruling",
                        serialize=False,
                        to="annotation.assignment",
                    ),
                ),
                ("owed", models.BooleanField()),
            ],
        ),
        migrations.AddField(
            model_name="listing",
            name="keys",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="listing",
            name="keys_read_at",
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="listing",
            name="read_at",
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="listing",
            name="secure",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="payment",
            name="arrived",
            field=models.BooleanField(default=False, help_text="Whether one of the bonuses on Prolific is this one."),
        ),
        migrations.AddField(
            model_name="payment",
            name="foreign_seen",
            field=models.PositiveIntegerField(
                default=0,
                help_text="The sum of the person's bonuses from elsewhere that was known when this was decided.",
            ),
        ),
        migrations.AddField(
            model_name="submission",
            name="bonuses_due",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="submission",
            name="foreign_bonuses",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="submission",
            name="has_left",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="submission",
            name="seconds",
            field=models.FloatField(blank=True, help_text="The time taken, by Prolific's clock.", null=True),
        ),
        migrations.CreateModel(
            name="Action",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("draft", "Draft"),
                            ("delete", "Delete"),
                            ("publish", "Publish"),
                            ("places", "Places"),
                            ("pause", "Pause"),
                            ("resume", "Resume"),
                            ("stop", "Stop"),
                            ("approve", "Approve"),
                            ("reject", "Reject"),
                            ("return", "Return"),
                            ("bonus", "Bonus"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("intended", "Not sent yet"),
                            ("sent", "Sent"),
                            ("confirmed", "Done"),
                            ("refused", "Not done"),
                            ("unknown", "Not known"),
                        ],
                        default="intended",
                        max_length=10,
                    ),
                ),
                ("places", models.PositiveIntegerField(blank=True, null=True)),
                ("category", models.CharField(blank=True, max_length=30)),
                ("cost", models.PositiveIntegerField(blank=True, help_text="In pence or cents.", null=True)),
                ("attempts", models.PositiveIntegerField(default=0)),
                (
                    "answer",
                    models.CharField(
                        blank=True, choices=[("accepted", "Accepted"), ("declined", "Declined")], max_length=10
                    ),
                ),
                ("note", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("sent_at", models.DateTimeField(blank=True, null=True)),
                ("expires_at", models.DateTimeField(blank=True, null=True)),
                (
                    "payout",
                    models.OneToOneField(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="action",
                        to="prolific.payout",
                    ),
                ),
                (
                    "round",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="actions", to="annotation.round"
                    ),
                ),
                (
                    "submission",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="actions",
                        to="prolific.submission",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["round", "state"], name="actions_by_state")],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(
                            ("payout", None), ("state__in", ("intended", "sent", "unknown")), ("submission", None)
                        ),
                        fields=("round", "kind"),
                        name="one_unsettled_action_of_a_kind",
                    ),
                    models.UniqueConstraint(
                        condition=models.Q(("state__in", ("intended", "sent", "unknown"))),
                        fields=("submission",),
                        name="one_unsettled_decision",
                    ),
                ],
            },
        ),
    ]
