"""A released version's installation, upgraded in the middle of its work."""

import hashlib
import json
import re
import zipfile

import pytest

from tests.deployment import store_busy
from tests.services import Installation

# 0.1.0 took these assignments' Prolific IDs for names, so they have new pseudonyms.
IMPORTED_BY_ID = (38, 39)
IMPORT_AGAIN = """
from results.importing.annotations import import_annotations
from annotation.models import Annotator
from corpora.readers.files import Source
from tests.deployment import busy
outcome = import_annotations(Source("answers.csv", busy.table(busy.IMPORTED)), "imported")
print(outcome.added, Annotator.objects.filter(pseudonym="rater-erased").exists())
"""
ERASE = """
from django.db import transaction
from annotation.models import Assignment
from annotation.people.erasure import erase
from results.datasets import content
from results.datasets.models import Dataset
with transaction.atomic():
    before = list(Dataset.objects.filter(study__slug="moods"))
    erase(Assignment.objects.filter(study__slug="moods", status="finished").last().annotator, answers=True)
    for old in before:
        new = Dataset.objects.get(pk=old.pk)
        rows = list(content.rows(new))
        assert 0 < len(rows) < old.rows and new.original_sha256 == old.original_sha256
        assert {tuple(row) for row in rows} == {tuple(new.kinds)}
    transaction.set_rollback(True)
print(len(before))
"""
RUN_WAITING_JOBS = """
from partwise.jobs import runner
from partwise.jobs.models import Job
# A restore fails the jobs that were waiting.
Job.objects.filter(state="failed").update(state="queued", error="")
for job in Job.objects.filter(state="queued").order_by("pk"):
    runner.run(job.pk)
print(*Job.objects.values_list("state", "error"))
"""
DOWNLOAD = f"""{store_busy.SET_UP}
import hashlib, json
from django.contrib.auth.models import User
from django.test import Client
client = Client()
client.force_login(User.objects.get())
for dataset in client.get("/api/v1/datasets/").json()["results"]:
    content = client.get(f"/api/v1/datasets/{{dataset['id']}}/download.jsonl").getvalue()
    assert hashlib.sha256(content).hexdigest() == dataset["sha256"]
    for format in ("zip", "md", "csv", "xlsx", "parquet"):
        response = client.get(f"/api/v1/datasets/{{dataset['id']}}/download.{{format}}")
        assert response.status_code == 200 and response.getvalue()
for slug in {store_busy.STUDIES}:
    for tab in ("", "review/", "annotators/", "data/", "progressions/", "training/", "history/", "protocol/"):
        assert client.get(f"/admin/studies/{{slug}}/{{tab}}").status_code == 200, (slug, tab)
assert "Confirmed payout 1" in client.get("/admin/studies/moods/history/").text
payouts = client.get("/api/v1/payouts/").json()["results"]
print(json.dumps([[payout["state"], payout["amount"]] for payout in payouts]))
"""


@pytest.fixture(scope="module", params=sorted(store_busy.STORED_BUSY.glob("*.zip")), ids=lambda path: path.stem)
def upgraded(request, tmp_path_factory):
    """On SQLite the stored file itself is opened. PostgreSQL gets the backup. The tests below run in order."""
    from django.db import connection

    folder = tmp_path_factory.mktemp("busy")
    with zipfile.ZipFile(request.param) as archive:
        archive.extractall(folder)
    if connection.vendor == "postgresql":
        installation = Installation(folder / "home", DATABASE_URL=request.getfixturevalue("postgres").new_database())
        installation.run("restore", folder / "backup.zip")
    else:
        installation = Installation(folder / "home")
    return installation, json.loads((folder / "expected.json").read_text())


def test_every_answer_is_still_there(upgraded):
    installation, expected = upgraded
    for name, rows in store_busy.exports(installation).items():
        before = list(map(as_it_should_be, expected["exports"][name]))
        # A later version may add columns.
        assert [unnamed({key: row[key] for key in before[0]}) for row in rows] == list(map(unnamed, before))
        assert not any(re.search("[0-9a-f]{24}", row["annotator"], re.I) for row in rows)


def as_it_should_be(row):
    """0.1.0 wrote no ticks as no answer."""
    return row | {"extras": row["extras"] or []} if "extras" in row else row


def unnamed(row):
    return row | {"annotator": ""} if row["assignment"] in IMPORTED_BY_ID else row


def test_ties_fall_as_they_did_though_names_have_changed(upgraded):
    installation, expected = upgraded
    printed = installation.run("export", "imported", "--labels", "confident", "--format", "jsonl").stdout
    chosen = {row["text_id"]: row["assignment"] for row in map(json.loads, printed.splitlines())}
    by_lot = sorted(
        (hashlib.sha256(f"{row['text_id']}\n{row['annotator']}".encode()).digest(), row["text_id"], row["assignment"])
        for row in expected["exports"]["imported"]
        if row["status"] == "finished"
    )
    assert chosen == {text: assignment for _, text, assignment in by_lot}
    assert set(IMPORTED_BY_ID) <= set(chosen.values())


def test_old_datasets_can_be_erased_from(upgraded):
    installation, _ = upgraded
    assert installation.python(ERASE) == "2"


def test_who_was_erased_stays_erased(upgraded):
    installation, _ = upgraded
    assert installation.python(IMPORT_AGAIN) == "0 False"


def test_datasets_payouts_and_pages_open(upgraded):
    installation, _ = upgraded
    assert json.loads(installation.python(DOWNLOAD)) == [["paid", 50], ["prepared", 25]]


def test_the_model_predicts_as_it_did(upgraded):
    installation, expected = upgraded
    for now, then in zip(store_busy.predictions(installation), expected["predictions"], strict=True):
        assert now["answers"] == then["answers"]
        assert now["scores"]["mood"] == pytest.approx(then["scores"]["mood"], abs=2e-4)


def test_people_who_were_halfway_see_each_remaining_page_once(upgraded):
    installation, expected = upgraded
    assert len(expected["trails"]) == 25
    assert json.loads(installation.python(store_busy.CARRY_ON)) == expected["trails"]


def test_the_waiting_jobs_run(upgraded):
    installation, _ = upgraded
    assert installation.python(RUN_WAITING_JOBS) == " ".join(["('done', '')"] * 5)
