"""A form that arrives twice."""

import re
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
import requests
from django.apps import apps
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.db.models import F
from django.test.utils import CaptureQueriesContext
from django.urls import get_resolver

from annotation import history
from annotation.models import Study
from api.models import Token
from partwise.forms import once
from partwise.forms.guarding import guarded
from partwise.forms.models import Receipt
from partwise.jobs.models import Job
from tests.annotators import Annotator
from tests.factories import make_study, open_first_round, simulated_study
from tests.forms import Form, press
from tests.partwise.forms.conftest import PASSWORD
from training.models import Run

URL = "/admin/studies/study/"


def secret_in(response):
    return re.findall(r'id="secret">(\w+)<', response.text)


def age_receipts(**time):
    Receipt.objects.update(created_at=F("created_at") - timedelta(**time))


def test_every_admin_address_is_guarded():
    def views(entries, prefix=""):
        for entry in entries:
            route = prefix + str(entry.pattern)
            yield from views(entry.url_patterns, route) if hasattr(entry, "url_patterns") else [(route, entry.callback)]

    def is_guarded(view):
        # Django's own views call `admin_view` with each request.
        if hasattr(view, "admin_site") or hasattr(view, "model_admin"):
            return True
        return view.__code__ is guarded(print).__code__

    found = {route: view for route, view in views(get_resolver().url_patterns) if route.startswith("admin/")}
    assert len(found) > 50
    assert [route for route in found if not is_guarded(found[route])] == ["admin/setup/<slug:token>/", "admin/login/"]


def test_annotators_requests_never_reach_the_guards(study, monkeypatch):
    monkeypatch.setattr("partwise.forms.guarding.page_of", lambda request: pytest.fail("guarded"))
    round = open_first_round(study)
    with CaptureQueriesContext(connection) as queries:
        assert Annotator(round.entry_url).start().finish().code
    assert not [query for query in queries if "forms_receipt" in query["sql"]]


def test_a_repeat_queues_one_run_and_a_fresh_page_another(ria):
    simulated_study(make_study([4, 5, 6] * 8, user=ria.user))
    form = Form.at(ria, f"{URL}training/", "Start training")
    first, second = form.send(settings="folds=2"), form.send(settings="folds=2")
    assert first.redirect_chain == second.redirect_chain == [(Run.objects.get().get_absolute_url(), 302)]
    assert once.REPEATED in second.text and once.REPEATED not in first.text
    Form.at(ria, f"{URL}training/", "Start training").send(settings="folds=2")
    assert Run.objects.count() == 2


def test_ones_own_save_is_not_blamed_on_someone_else(ria, study):
    form = Form.at(ria, f"{URL}protocol/", "Save")
    pages = [form.send(source=study.protocol_source + "# Mine\n").text for _ in range(2)]
    assert all("The protocol is saved." in page and "errornote" not in page for page in pages)
    assert history.of_study(study).filter(message="Changed the protocol.").count() == 1


@pytest.mark.parametrize(
    ("address", "button", "typed", "outcome"),
    [
        ("/admin/new-study/", "Create the study", {"slug": "new"}, "No rounds yet"),
        (f"{URL}rounds/1/", "Pause", {}, "Paused round 1."),
        (f"{URL}settings/", "Save the members", {}, "The members are saved."),
        ("/admin/studies/unseen/settings/", "Delete", {"delete": "on"}, "The study unseen is deleted."),
        (f"{URL}review/", "Accept all", {}, "Accepted 1 assignment."),
        (f"{URL}data/", "Freeze", {}, "is frozen."),
        ("/admin/auth/user/add/", "Save", {"username": "n", "password1": PASSWORD, "password2": PASSWORD}, "added"),
    ],
)
def test_a_repeat_shows_the_first_outcome_and_writes_nothing(boss, study, address, button, typed, outcome):
    make_study(slug="unseen")
    Annotator(open_first_round(study).entry_url).start().finish()
    form = Form.at(boss, address, button)
    assert outcome in form.send(**typed).text
    with CaptureQueriesContext(connection) as queries:
        boss.post(form.address, form.data(**typed))
    assert all(query["sql"].startswith("SELECT") for query in queries)
    # This time the browser has the cookie with the messages already.
    page = form.send(**typed).text
    assert (page.count(outcome), page.count(once.REPEATED)) == (1, 1)


def test_a_form_with_errors_comes_back_each_time_with_what_was_typed(ria, study):
    form = Form.at(ria, f"{URL}protocol/", "Save")
    for _ in range(2):
        assert "title: Mine</textarea>" in form.send(source="title: Mine").text
    assert not Receipt.objects.exists()


def test_a_file_counts_as_part_of_its_form(ria, study, settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path
    form = Form.at(ria, "/admin/answers/import/", "Import")
    for label in ("joy", "joy", "sad"):
        content = f"text_id,part,annotator,emotion\nt0,1,a,{label}\n".encode()
        form.send(study="study", file=SimpleUploadedFile("a.csv", content))
    assert Job.objects.count() == 2
    assert sorted(path.read_bytes()[-4:-1] for path in tmp_path.rglob("a.csv")) == [b"joy", b"sad"]


def test_a_repeat_shows_the_same_token_for_a_moment_and_it_is_stored_nowhere(ria, client, monkeypatch):
    form = Form.at(ria, "/admin/tokens/", "Create token")
    first, second = form.send(name="notebook"), form.send(name="notebook")
    (secret,) = secret_in(first)
    assert secret_in(second) == [secret]
    assert client.get("/api/v1/studies/", headers={"Authorization": f"Token {secret}"}).status_code == 200
    stored = str([list(model._base_manager.values()) for model in apps.get_models()])
    assert secret not in f"{stored} {ria.cookies} {dict(ria.session)}"
    assert form.fields["csrfmiddlewaretoken"][0] not in stored
    monkeypatch.setattr("api.token_page.SHOWN_AGAIN", timedelta())
    late = form.send(name="notebook")
    assert not secret_in(late) and "cannot be shown again" in late.text
    assert Token.objects.count() == 1


def test_a_repeat_never_brings_back_a_revoked_token(ria):
    form = Form.at(ria, "/admin/tokens/", "Create token")
    revoked = secret_in(form.send(name="notebook"))
    Token.objects.all().delete()
    assert "has been revoked" in form.send(name="notebook").text
    assert not Token.objects.exists()
    Receipt.objects.all().delete()
    assert secret_in(form.send(name="notebook")) not in ([], revoked)


def test_after_a_crash_the_outcome_is_called_unknown_and_the_form_is_kept(ria, study, monkeypatch):
    form = Form.at(ria, "/admin/new-study/", "Create the study")
    with monkeypatch.context() as broken, pytest.raises(ZeroDivisionError):
        broken.setattr("annotation.admin.studies.create_study", lambda *arguments: 1 / 0)
        form.send(slug="new")
    page = form.send(slug="new")
    assert "not known whether it took effect" in page.text and Study.objects.count() == 1
    press(ria, page, "Send it again anyway")
    assert Study.objects.filter(slug="new").exists()


def test_a_repeat_does_not_wait_forever_for_a_process_that_died(ria, study):
    form = Form.at(ria, "/admin/new-study/", "Create the study")
    form.send(slug="new")
    Receipt.objects.update(state=Receipt.State.RUNNING)
    age_receipts(minutes=1)
    page = form.send(slug="new")
    assert "still under way" in page.text
    Receipt.objects.update(state=Receipt.State.DONE)
    assert once.REPEATED in press(ria, page, "Check again").text


def test_messages_are_forgotten_soon_and_receipts_later(ria, study):
    form = Form.at(ria, f"{URL}settings/", "Save the members")
    form.send()
    once.forget_old()
    assert Receipt.objects.get().messages
    age_receipts(hours=1)
    once.forget_old()
    page = form.send().text
    assert once.REPEATED in page and "members are saved" not in page
    age_receipts(days=30)
    once.forget_old()
    assert not Receipt.objects.exists()


def test_a_receipt_gives_nothing_to_another_account(ria, boss):
    form = Form.at(ria, "/admin/tokens/", "Create token")
    mine = secret_in(form.send(name="notebook"))
    ria.force_login(User.objects.get(username="boss"))
    assert secret_in(form.send(name="notebook")) not in ([], mine)


def test_requests_that_race_through_several_processes_make_one_token(installation):
    installation.python(
        "from django.contrib.auth.models import User\n"
        f"User.objects.create_user('ria', password={PASSWORD!r}, is_staff=True)"
    )

    def token_of(path):
        return re.search(r'csrfmiddlewaretoken" value="(\w+)', session.get(installation.url + path).text)[1]

    def send(page):
        data = {"csrfmiddlewaretoken": page, "name": "notebook"}
        return requests.post(f"{installation.url}/admin/tokens/", data, cookies=session.cookies)

    with installation.serve("--processes", 2, "--no-worker"), requests.Session() as session:
        login = {"csrfmiddlewaretoken": token_of("/admin/login/"), "username": "ria", "password": PASSWORD}
        session.post(f"{installation.url}/admin/login/", login)
        for made in range(1, 6):
            with ThreadPoolExecutor(8) as threads:
                pages = list(threads.map(send, [token_of("/admin/tokens/")] * 8))
            assert len({secret_in(page)[0] for page in pages}) == 1
            assert session.get(f"{installation.url}/admin/tokens/").text.count("notebook</th>") == made
