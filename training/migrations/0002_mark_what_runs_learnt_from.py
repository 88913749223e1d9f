"""Version 0.1.0 left the simulated mark off adjudicated runs, and trained on work that did not count."""

from django.db import migrations

UNCOUNTED = (
    "This run also learnt from work that does not count, which can include that of people who withdrew. "
    "Delete it, and start a new one."
)


def mark_runs(apps, schema_editor):
    for run in apps.get_model("training", "Run").objects.select_related("dataset", "study"):
        learnt_from_all = run.dataset.include == "all"
        if run.results is not None:
            run.results["simulated"] = run.results["simulated"] or bool(run.study.simulated)
            if learnt_from_all:
                run.results["notices"] = [*run.results.get("notices", []), UNCOUNTED]
            run.save(update_fields=["results"])
        elif learnt_from_all:
            # Its remaining folds will see fewer rows, so the finished ones no longer fit.
            run.folds.update(finished_at=None, predictions=b"", curves={}, notes={})
            run.folds.filter(job__state="done").update(job=None)


class Migration(migrations.Migration):
    dependencies = [("training", "0001_initial")]
    operations = [migrations.RunPython(mark_runs)]
