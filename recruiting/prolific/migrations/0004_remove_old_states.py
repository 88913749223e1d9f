from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("prolific", "0003_carry_over")]

    operations = [
        migrations.RemoveField(model_name="listing", name="creating_until"),
        migrations.RemoveField(model_name="payment", name="earlier"),
        migrations.RemoveField(model_name="payment", name="problem"),
        migrations.RemoveField(model_name="payout", name="confirmed_by"),
        migrations.RemoveField(model_name="payout", name="problem"),
        migrations.RemoveField(model_name="payout", name="sent_at"),
        migrations.RemoveField(model_name="payout", name="state"),
    ]
