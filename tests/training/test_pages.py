import html
import io
import re
import zipfile

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotation.people.erasure import erase
from api.models import Token
from partwise.jobs.models import Job
from training.models import Run

PAGE = "/admin/studies/study/training/"
QUICK = "folds=3\r\nepochs=2\r\n"


def test_a_researcher_starts_watches_compares_and_downloads(member, work):
    waiting = member.post(PAGE, {"recipe": "lstm", "settings": QUICK + "questions=emotion,effort"}, follow=True)
    assert "No worker takes training jobs" in waiting.text and "Cancel the run" in waiting.text
    member.post(PAGE, {"recipe": "order-test", "settings": QUICK + "units=3,5\ndropout=0.1"})
    work()
    plain, order = Run.objects.order_by("pk")
    page = member.get(order.get_absolute_url()).text
    for shown in (
        order.results["order"]["verdict"],
        "Chosen on the test folds",
        "Between annotators",
        "Loss of Fold 3",
    ):
        assert shown in page
    assert f"{order.results['baseline']['macro_f1']:.3f}" in page and "data-live" not in page
    assert "By scale" in member.get(plain.get_absolute_url()).text
    assert "folds=3 units=3,5" in member.get(PAGE).text.replace(" epochs=2", "")
    compared = member.get(f"{PAGE}compare/", {"run": [plain.pk, order.pk]}).text
    assert "same answers, in the same folds" in compared and "Rho of effort" in compared
    archive = zipfile.ZipFile(io.BytesIO(member.get(f"{plain.get_absolute_url()}model.zip").getvalue()))
    assert sorted(archive.namelist()) == ["README.md", "calibration.json", "model.safetensors", "partwise.json"]
    member.post(plain.get_absolute_url(), {"action": "delete"})
    assert list(Run.objects.all()) == [order]


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("", "Too little data"),
        ("epochs", "KEY=VALUE"),
        ("<b>=1", "no setting &#x27;&lt;b&gt;"),
        ("folds=1", "folds cannot"),
    ],
)
def test_a_refused_form_says_why_and_keeps_the_choices(member, typed, message):
    page = member.post(PAGE, {"recipe": "order-test", "settings": typed}).text
    assert message in page and 'value="order-test" required checked' in page
    assert not Run.objects.exists()


def test_without_the_extra_the_page_says_what_to_install(member, monkeypatch):
    monkeypatch.setattr("training.engine.installed.find_spec", lambda name: None)
    assert "[training]" in member.get(PAGE).text


def test_a_run_can_be_cancelled_and_resumed_but_not_deleted_while_it_goes(member):
    url = member.post(PAGE, {"recipe": "joint"}).url
    assert "Cancel it first" in member.post(url, {"action": "delete"}, follow=True).text
    assert "Cancelled" in member.post(url, {"action": "cancel"}, follow=True).text
    assert "Queued" in member.post(url, {"action": "resume"}, follow=True).text
    assert member.get(f"{url}model.zip").status_code == 404


def api_for(client, user):
    headers = {"Authorization": f"Token {Token.objects.create(user)[1]}"}

    def call(method, path, body=None):
        return getattr(client, method)(f"/api/v1/{path}", body, content_type="application/json", headers=headers)

    return call


def test_the_api_trains_and_predicts(study, client, work):
    api = api_for(client, study.members.get())
    assert "no setting 'x'" in api("post", "runs/", {"study": "study", "recipe": "lstm", "settings": {"x": 1}}).text
    created = api("post", "runs/", {"study": "study", "recipe": "lstm", "settings": {"folds": 3, "epochs": 2}})
    run, texts = (
        f"runs/{created.json()['id']}/",
        {"texts": [{"text": "I ran. It rained."}, {"id": "b", "parts": ["Hi"]}]},
    )
    assert (created.status_code, created.json()["status"]["state"]) == (201, "queued")
    assert "has no model yet" in api("post", f"{run}predict/", texts).text
    assert api("post", f"{run}cancel/").json()["status"]["state"] == "cancelled"
    assert api("post", f"{run}resume/").json()["status"]["state"] == "queued"
    work()
    assert 0 <= api("get", run).json()["results"]["metrics"]["macro_f1"] <= 1
    assert [len(fold["curves"]["intact"]["train"]) for fold in api("get", f"{run}folds/").json()] == [2] * 4
    assert zipfile.is_zipfile(io.BytesIO(api("get", f"{run}model/").getvalue()))
    assert api("post", f"{run}predict/", {"texts": [{"text": " "}]}).status_code == 400
    job = api("post", f"{run}predict/", texts).json()["id"]
    work()
    predictions = api("get", f"jobs/{job}/").json()["result"]["predictions"]
    assert [(p["text_id"], p["text"]) for p in predictions] == [("1", "I ran."), ("1", "It rained."), ("b", "Hi")]
    assert api("delete", run).status_code == 204 and not Run.objects.exists()


def test_runs_do_not_exist_for_other_researchers(member, django_user_model):
    url = member.post(PAGE, {"recipe": "joint"}).url
    stranger = django_user_model.objects.create_user("stranger", is_staff=True)
    member.force_login(stranger)
    assert {member.get(path).status_code for path in (PAGE, url, f"{url}model.zip", f"{PAGE}compare/")} == {404}
    api = api_for(member, stranger)
    assert api("get", "runs/").json()["results"] == []
    assert api("post", f"runs/{Run.objects.get().pk}/cancel/").status_code == 404
    assert api("post", "runs/", {"study": "study", "recipe": "joint"}).status_code == 404


def test_the_request_that_starts_a_run_reads_no_answers(member, study, work):
    with CaptureQueriesContext(connection) as queries:
        url = member.post(PAGE, {"recipe": "lstm", "settings": QUICK}).url
    assert not [query for query in queries if '"values"' in query["sql"]] and not study.datasets.exists()
    assert "First the answers are read" in member.get(url).text
    work()
    assert "Download the model" in member.get(url).text


def test_a_run_that_its_job_refuses_says_why_and_leaves_no_dataset(member, study, work):
    url = member.post(PAGE, {"recipe": "lstm", "settings": QUICK + "test_ids=nope"}).url
    work()
    page = member.get(url).text
    assert "test ids have no answers" in page and "Failed" in page and not study.datasets.exists()
    assert member.post(url, {"action": "delete"}).url == PAGE


def test_a_pasted_text_is_drawn_for_its_owner(member, study, work, django_user_model):
    url = member.post(PAGE, {"recipe": "lstm", "settings": QUICK + "questions=emotion,effort"}).url
    assert "has no model yet" in member.post(f"{url}predictions/", {"text": "Hello."}).text
    work()
    asked = member.post(f"{url}predictions/", {"text": "I ran <b & fell. It rained."}).url
    assert "data-live" in member.get(asked).text
    work()
    first, _ = Job.objects.get(function="predict").result["predictions"]
    page = member.get(asked).text
    assert "Predictions for emotion at each part" in page and "I ran &lt;b &amp; fell." in page
    assert f"{max(first['scores']['emotion'].values()):.0%}" in page
    assert f">{first['answers']['effort']}<" in member.get(asked, {"question": "effort"}).text
    colleague = django_user_model.objects.create_user("colleague", is_staff=True)
    study.members.add(colleague)
    member.force_login(colleague)
    assert member.get(asked).status_code == 404


def test_disagreements_lead_to_their_progressions_and_show_only_answers_that_count(member, study, work):
    url = member.post(PAGE, {"recipe": "lstm", "settings": QUICK}).url
    work()
    links = re.findall(r'href="([^"]*/progressions/\d+/[^"]*)"', member.get(url).text)
    assert len(links) == 20 and member.get(html.unescape(links[0])).status_code == 200
    for annotator in study.annotators.all():
        erase(annotator, answers=True)
    assert "differ most" not in member.get(url).text


def test_a_finished_run_offers_its_learning_curve(member, work):
    url = member.post(PAGE, {"recipe": "lstm", "settings": QUICK}).url
    work()
    assert "expected calibration error of emotion" in member.get(url).text
    again = member.post(url, {"action": "learning_curve"}).url
    work()
    first, second = Run.objects.order_by("pk")
    assert second.results["learning_curve"]["verdict"] in member.get(again).text
    assert second.results["test_hash"] == first.results["test_hash"] and second.dataset == first.dataset
