from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0005_forget_names"),
    ]

    operations = [
        migrations.AddField(
            model_name="assignment",
            name="held_back",
            field=models.BooleanField(default=False),
        ),
    ]
