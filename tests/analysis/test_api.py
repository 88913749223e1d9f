import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from rest_framework.test import APIClient

STUDY = "/api/v1/studies/study"


@pytest.fixture
def api(member):
    client = APIClient()
    client.force_authenticate(member)
    return client


def test_a_small_report_comes_at_once(api, study):
    assert api.get(f"{STUDY}/report/", {"merge": "thesis"}).json()["label_counts"]["emotion"]["positive"] == 3
    refused = api.get(f"{STUDY}/report/", {"experiencer": "writer"})
    assert (refused.status_code, "Choose dreamer" in refused.json()["detail"]) == (400, True)


def test_a_large_report_comes_through_a_job(api, study, run_jobs, monkeypatch):
    monkeypatch.setattr("api.analysis.ANSWERS_AT_ONCE", 4)
    waiting = api.get(f"{STUDY}/report/")
    assert waiting.status_code == 202
    run_jobs()
    stored = api.get(f"{STUDY}/reports/{api.get(waiting['Location']).json()['result']['report']}/").json()
    assert stored["sample"]["answers"] == 5
    assert api.get(f"{STUDY}/report/").json() == stored


def test_answers_are_imported_by_a_job(api, study, run_jobs):
    file = SimpleUploadedFile("more.csv", b"text_id,part,annotator,effort\nt1,1,cy,2.5")
    waiting = api.post(f"{STUDY}/annotations/", {"file": file, "adjudicated": True}, format="multipart")
    run_jobs()
    assert api.get(waiting["Location"]).json()["result"]["added"] == 1
    assert api.get(f"{STUDY}/report/", {"labels": "adjudicated"}).json()["scales"]["effort"]["mean"] == 2.5


def test_reports_are_for_members_only(api, study, django_user_model):
    api.get(f"{STUDY}/report/")
    addresses = [f"{STUDY}/report/", f"{STUDY}/reports/{study.reports.get().pk}/"]
    assert {APIClient().get(address).status_code for address in addresses} == {401}
    api.force_authenticate(django_user_model.objects.create_user("outsider", is_staff=True))
    assert {api.get(address).status_code for address in addresses} == {404}
