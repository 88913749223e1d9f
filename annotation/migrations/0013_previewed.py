from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0012_several_batches"),
    ]

    operations = [
        migrations.AddField(
            model_name="study",
            name="previewed",
            field=models.CharField(blank=True, editable=False, max_length=64),
        ),
    ]
