import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('annotation', '0012_several_batches'),
    ]

    operations = [
        migrations.CreateModel(
            name='Member',
            fields=[
                ('annotator', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='member', serialize=False, to='annotation.annotator')),
                ('token', models.CharField(blank=True, editable=False, max_length=32, null=True, unique=True)),
                ('issued_at', models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
    ]
