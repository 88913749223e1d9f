import io
import json
import zipfile

import pytest
from django.contrib.auth.models import User

from annotation.review import decisions
from partwise.jobs.models import Job
from results.datasets import freezing, views
from results.datasets.models import Dataset
from tests.factories import make_study, simulated_study

TAB = "/admin/studies/study/data/"


@pytest.fixture
def study(db, client):
    user = User.objects.create_user("researcher", is_staff=True)
    client.force_login(user)
    return simulated_study(make_study([3, 3], settings=["checks.count=0"], user=user), capacity=3)


def test_the_tab_says_what_is_left_out_and_downloads_either_way(study, client):
    decisions.exclude(study.assignments.first(), "Hurried.", None)
    assert "Left out: 1 (1 excluded)" in client.get(TAB).text
    response = client.get(f"{TAB}download/?labels=raw&format=csv")
    assert response["Content-Disposition"] == 'attachment; filename="study-simulated.csv"'
    data = response.getvalue()
    assert data.startswith(b"\xef\xbb\xbftext_id,") and len(data.splitlines()) == 1 + 3
    lines = client.get(f"{TAB}download/?format=progressions&include=all").getvalue().splitlines()
    assert [len(json.loads(line)["parts"]) for line in lines] == [3, 3]


def test_a_refused_download_explains_itself_on_the_tab(study, client):
    assert "take raw labels" in client.get(f"{TAB}download/?labels=majority&include=all", follow=True).text


def test_a_dataset_is_frozen_downloaded_and_deleted(study, client):
    page = client.post(f"{TAB}freeze/", {"labels": "confident", "name": "For the paper"}, follow=True).text
    dataset = Dataset.objects.get(labels="confident")
    assert "For the paper is frozen" in page and dataset.sha256 in client.get(f"{TAB}{dataset.pk}/").text
    assert (
        "README.md" in zipfile.ZipFile(io.BytesIO(client.get(f"{TAB}{dataset.pk}/download.zip").getvalue())).namelist()
    )
    client.post(f"{TAB}{dataset.pk}/")
    assert not Dataset.objects.exists() and study.assignments.first().answers.exists()


def test_a_large_study_is_frozen_by_a_job_that_can_run_twice(study, client, monkeypatch):
    monkeypatch.setattr(views, "AT_ONCE", 5)
    response = client.post(f"{TAB}freeze/", {"labels": "raw"})
    job = Job.objects.get()
    assert response.url == job.get_absolute_url() and not Dataset.objects.exists()
    results = [freezing.run_freezing(lambda *_: None, **job.arguments) for _ in range(2)]
    assert results == [{"dataset": Dataset.objects.get().pk, "url": f"{TAB}#datasets"}] * 2


def test_a_member_of_another_study_finds_nothing(study, client):
    pk, stranger = freezing.freeze(study).pk, User.objects.create_user("stranger", is_staff=True)
    make_study(slug="own", user=stranger)
    client.force_login(stranger)
    for path in (TAB, f"{TAB}download/", f"{TAB}{pk}/", f"/admin/studies/own/data/{pk}/download.zip"):
        assert client.get(path).status_code == 404
    assert client.post(f"/admin/studies/own/data/{pk}/").status_code == 404
