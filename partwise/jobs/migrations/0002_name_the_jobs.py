"""Version 0.1.0 stored a job's dotted path, which changes when its module moves."""

from django.db import migrations

NAMES = {
    "corpora.uploads.run_import": "import texts",
    "annotation.importing.uploads.run_import": "import answers",
    "annotation.datasets.freezing.run_freezing": "freeze",
    "analysis.reports.run_report": "report",
    "annotation.prolific.syncing.sync_job": "sync with Prolific",
    "training.jobs.train_folds": "train",
    "training.jobs.predict": "predict",
}


def name_jobs(apps, schema_editor):
    for path, name in NAMES.items():
        apps.get_model("jobs", "Job").objects.filter(function=path).update(function=name)


class Migration(migrations.Migration):
    dependencies = [("jobs", "0001_initial")]
    operations = [migrations.RunPython(name_jobs, migrations.RunPython.noop)]
