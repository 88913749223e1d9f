import pytest

from annotation import history
from annotation.admin.protocol import version_of
from annotation.models import Assignment, Study
from annotation.planning.plans import Options, make_plan
from annotation.protocols.loading import preset, with_settings
from partwise.jobs.queue import enqueue
from tests.annotators import Annotator
from tests.factories import make_corpus, make_study, open_first_round

URL = "/admin/studies/study/"
OPTIONS = {"capacity": 2, "rounds": 1, "paired": 1, "annotators": 2, "seed": 0}


def save_protocol(client, study, source):
    return client.post(f"{URL}protocol/", {"source": source, "version": version_of(study)})


def test_a_new_study_gets_the_preset_that_fits_or_a_copy_of_another(client, researcher, study):
    corpus = make_corpus(kind="dialogue", user=researcher)
    client.post("/admin/new-study/", {"slug": "chats", "corpus": corpus.pk})
    client.post("/admin/new-study/", {"slug": "again", "corpus": corpus.pk, "protocol": "study:study"})
    assert researcher.studies.get(slug="chats").protocol_source == preset("dialogues")
    assert researcher.studies.get(slug="again").protocol_source == study.protocol_source


def test_a_new_study_needs_a_free_name_and_ones_own_corpus_and_protocol(client, study):
    other = make_study(slug="other")
    mine = {"slug": "new", "corpus": study.corpus_id}
    for field, value in [("slug", "study"), ("slug", "a b"), ("corpus", other.corpus_id), ("protocol", "study:other")]:
        assert list(client.post("/admin/new-study/", mine | {field: value}).context["form"].errors) == [field]
    assert Study.objects.count() == 2


@pytest.mark.parametrize(
    ("source", "line", "words"),
    [
        ("title: T\nquestions:\n  - key: a\n    type: scale\n    lable: A\n    label: A", 5, "Did you mean 'label'?"),
        ("title: T\nprefill: often\nquestions: [{key: a, type: scale, label: A}]", 2, "prefill is 'often'"),
        ("title: T\n\nquestions: a: b", 3, "not valid YAML"),
        ("title: T\ntitle: U", 2, "twice"),
        ("title: T", None, "questions is missing"),
        ("", None, "empty"),
        ("title: \0</textarea>", None, "control character"),
        ("- a", None, "must hold keys"),
    ],
)
def test_a_wrong_protocol_stays_in_the_editor_with_its_line(client, study, source, line, words):
    response = save_protocol(client, study, source)
    assert (response.context["source"], response.context["line"]) == (source, line)
    assert words in response.context["problem"]
    assert response.text.count("</textarea>") == 1
    assert Study.objects.get().protocol_source == study.protocol_source


def test_a_protocol_is_saved_with_plain_line_ends_and_never_over_a_colleagues_change(client, study):
    save_protocol(client, study, preset("dreams").replace("\n", "\r\n"))
    assert "someone else" in save_protocol(client, study, preset("dialogues")).context["problem"]
    assert Study.objects.get().protocol_source == preset("dreams")


def test_questions_cannot_be_edited_once_a_round_has_opened(client, study):
    open_first_round(study)
    assert "cannot change" in save_protocol(client, study, preset("events")).context["problem"]


@pytest.mark.parametrize("query", ["", "?round=1"])
def test_a_preview_runs_to_the_end_again_and_again_and_takes_no_seat(client, study, query):
    round, visitor = open_first_round(study), Annotator("", client)
    for _ in range(2):
        visitor.fetch(f"{URL}preview/{query}")
        assert visitor.until("rate").markers
        assert "This was a preview" in visitor.finish().text
    assert not Assignment.objects.exists()
    assert not round.seats.filter(taken=True).exists()


def test_a_plan_is_previewed_with_its_cost_then_saved_then_discarded(client, study):
    shown = client.post(f"{URL}plan/", OPTIONS)
    # Two seats of 4 minutes and two of 2, at 15 pence a minute, and a third on top.
    total = {"texts": 4, "batches": 3, "seats": 4, "rewards": 180, "cost": 240}
    assert {name: getattr(shown.context["preview"], name) for name in total} == total
    assert "£2.40" in shown.text
    assert not study.rounds.exists()
    client.post(f"{URL}plan/", OPTIONS | {"save": shown.context["preview"].digest})
    assert list(study.rounds.order_by("number").values_list("paired", "reward")) == [(True, 60), (False, 30)]
    client.post(f"{URL}rounds/1/", {"change": "open"})
    client.post(f"{URL}plan/discard/")
    assert list(study.rounds.values_list("number", flat=True)) == [1]


def test_a_plan_that_was_not_previewed_is_not_saved(client, study):
    digest = client.post(f"{URL}plan/", OPTIONS).context["preview"].digest
    assert "differs" in client.post(f"{URL}plan/", OPTIONS | {"annotators": 9, "save": digest}).text
    assert "Raise the capacity to 2" in client.post(f"{URL}plan/", OPTIONS | {"capacity": 1, "save": digest}).text
    assert not study.rounds.exists()


def test_rounds_open_pause_and_close_on_the_record(client, study):
    round = open_first_round(study)
    for change, status in [("pause", "paused"), ("close", "closed"), ("pause", "closed"), ("open", "open")]:
        client.post(f"{URL}rounds/1/", {"change": change})
        round.refresh_from_db()
        assert round.status == status
    recorded = [entry.message for entry in history.of_study(study)]
    assert recorded[:3] == ["Opened round 1.", "Closed round 1.", "Paused round 1."]
    # The rules write the history, so it also has what was done without the admin.
    assert recorded[3:] == [
        "Opened round 1.",
        "Planned 1 round with rounds 1, paired 0, seed 0.",
        "Created the study.",
    ]
    assert "Closed round 1." in client.get(f"{URL}history/").text


def test_the_home_page_leads_through_a_study(client, study):
    def next_step():
        step = client.get("/admin/").context["rows"][0]["next"]
        assert client.get(step.url).status_code == 200
        return step.action

    assert next_step() == "Plan"
    round = open_first_round(study)
    assert next_step() == "Watch round 1"
    Annotator(round.entry_url, attentive=False).start().finish()
    assert next_step() == "Review"
    page = f"{URL}review/{Assignment.objects.get().pk}/"
    client.post(page, {"decision": "exclude", "reason": "failed"})
    assert next_step() == "See those seats"
    client.post(page, {"decision": "accept"})
    assert next_step() == "Go to round 1"
    client.post(f"{URL}rounds/1/", {"change": "close"})
    assert next_step() == "Download the data"


def test_the_home_page_shows_ones_own_jobs_and_that_no_worker_runs(client, researcher, admin_user):
    enqueue(print, {}, title="Import of mine", user=researcher)
    enqueue(print, {}, title="Import of theirs", user=admin_user)
    page = client.get("/admin/").text
    assert "Import of mine" in page
    assert "No worker is running" in page
    assert "theirs" not in page


def test_only_a_study_that_never_opened_can_be_deleted(client, researcher, study):
    open_first_round(study)
    make_study(slug="draft", user=researcher)
    for slug in ("study", "draft"):
        client.post(f"/admin/studies/{slug}/settings/", {"delete": "on"})
    assert list(Study.objects.all()) == [study]


@pytest.mark.parametrize(("protocol", "capacity"), [("dreams", 24), ("events", 8)])
def test_the_plan_form_starts_from_the_protocols_capacity(client, researcher, protocol, capacity):
    make_study([1], protocol, user=researcher)
    assert f'name="capacity" value="{capacity}"' in client.get(f"{URL}plan/").text


def test_the_editor_and_the_api_say_when_a_change_alters_the_time_and_the_reward(client, study):
    def patch(setting):
        return client.patch("/api/v1/studies/study/", {"set": [setting]}, content_type="application/json").json()

    make_plan(study, Options())
    save_protocol(client, study, with_settings(study.protocol_source, ["reading_seconds=480"]))
    assert "Round 1 now takes 10 minutes and pays £1.50 a seat." in client.get(f"{URL}protocol/").text
    assert "Round 1 now takes 12 minutes and pays £1.80 a seat." in patch("reading_seconds=600")["notice"]
    assert "£1.80" in history.of_study(study).first().message
    renamed = patch("title=Nights")
    assert renamed["notice"] == "" and renamed["protocol"].startswith("title: Nights")
