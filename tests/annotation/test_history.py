"""The rules write a study's history, so it reads the same whoever called them."""

import re

import pytest
from django.contrib.auth.models import User

from annotation import history
from tests.factories import make_study, simulated_study
from tests.forms import Form
from tests.services import ROOT
from training import runs
from training.engine.settings import settings_for

pytestmark = pytest.mark.django_db


def latest(study, count):
    return [(str(entry.user), entry.message) for entry in history.of_study(study)[:count]][::-1]


def test_no_view_api_action_or_command_writes_history():
    doors = re.compile(r"^api/|/admin/|/views/|/management/|/(views|page|admin)\.py$")
    writers = [
        path.relative_to(ROOT).as_posix()
        for package in ("partwise", "corpora", "annotation", "recruiting", "results", "analysis", "training", "api")
        for path in (ROOT / package).rglob("*.py")
        if "history.record" in path.read_text()
    ]
    assert len(writers) > 10 and not [path for path in writers if doors.search(path)]


def test_members_are_recorded_from_either_page_and_only_when_they_change(admin_client):
    study, ria = make_study(), User.objects.create_user("ria", is_staff=True)
    for _ in range(2):
        Form.at(admin_client, "/admin/studies/study/settings/", "Save").send(members=[ria.pk])
    for _ in range(2):
        Form.at(admin_client, f"/admin/auth/user/{ria.pk}/change/", "Save").send(studies=[])
    expected = [("admin", "Added the member ria."), ("admin", "Removed the member ria.")]
    assert latest(study, 3) == [("None", "Created the study."), *expected] and not study.members.exists()


def test_a_runs_life_is_recorded(admin_client, monkeypatch):
    monkeypatch.setattr("partwise.jobs.queue.send", lambda job: None)
    study = simulated_study(make_study([2] * 8))
    run = runs.start(study, settings_for("lstm", {"folds": 2}))
    stale = Form.at(admin_client, run.get_absolute_url(), "Cancel")
    for action in ("cancel", "resume", "cancel"):
        assert admin_client.post(f"/api/v1/runs/{run.pk}/{action}/").status_code == 200
    assert "had ended already" in stale.send().text
    Form.at(admin_client, run.get_absolute_url(), "Delete").send()
    steps = [("admin", f"{verb} run {run.pk}.") for verb in ("Cancelled", "Resumed", "Cancelled", "Deleted")]
    assert latest(study, 5) == [("None", f"Started run {run.pk}: lstm on dataset {run.dataset_id}."), *steps]
