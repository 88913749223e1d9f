import re
from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command
from django.test import Client
from django.utils import timezone

from api.models import Token
from results.datasets.freezing import freeze, queue_freezing
from tests.annotators import Annotator
from tests.factories import make_study, open_first_round

LISTS = ["imports", "corpora", "texts", "studies", "rounds", "assignments", "annotators", "datasets", "jobs"]


def status_with(token):
    return Client().get("/api/v1/studies/", headers={"Authorization": f"Token {token}"}).status_code


def test_the_command_prints_a_lasting_token_and_stores_only_its_digest(researcher, capsys):
    call_command("token", "researcher")
    token = capsys.readouterr().out.splitlines()[-1]
    assert status_with(token) == 200 and Token.objects.get().expiry is None
    assert token not in str(Token.objects.values().get())
    assert [status_with(wrong) for wrong in (token[:-1], "é", "", "a b")] == [401] * 4
    with pytest.raises(CommandError, match="no account 'nobody'"):
        call_command("token", "nobody")


def test_a_token_ends_with_its_expiry_or_its_account(api, researcher):
    User.objects.update(is_staff=False)
    assert "staff status" in api.read("studies/", 403)["detail"]
    User.objects.update(is_staff=True, is_active=False)
    api.read("studies/", 401)
    User.objects.update(is_active=True)
    api.read("studies/")
    Token.objects.update(expiry=timezone.now() - timedelta(seconds=1))
    api.read("studies/", 401)


def test_the_admin_shows_a_token_once_and_only_its_owner_revokes_it(researcher, client):
    client.force_login(researcher)
    page = client.post("/admin/tokens/", {"name": "notebook", "read_only": "on", "days": 30})
    token = re.search(r'id="secret">(\w+)<', page.text)[1]
    assert "no-store" in page["Cache-Control"] and token not in client.get("/admin/tokens/").text
    stored, other = Token.objects.get(read_only=True, expiry__isnull=False), Client()
    other.force_login(User.objects.create_user("other", is_staff=True))
    assert "notebook</th>" not in other.post("/admin/tokens/", {"revoke": stored.token_key}, follow=True).text
    assert status_with(token) == 200
    client.post("/admin/tokens/", {"revoke": stored.token_key})
    assert status_with(token) == 401


def test_a_read_only_token_is_refused_by_every_operation_that_changes_something(researcher, api_for):
    reader = api_for(researcher, read_only=True)
    paths = reader.read("schema/")["paths"]
    changes = [(method, re.sub(r"\{\w+\}", "1", path)) for path in paths for method in paths[path] if method != "get"]
    assert len(changes) > 20
    for method, path in changes:
        assert "read-only" in reader.call(method, path, status=403).json()["detail"]
        assert getattr(Client(), method)(path).status_code == 401
    assert reader.read("studies/")["results"] == []


def test_a_browsers_session_cannot_be_used_from_another_site(researcher):
    browser = Client(enforce_csrf_checks=True)
    browser.force_login(researcher)
    assert browser.get("/api/v1/studies/").status_code == 200
    assert browser.post("/api/v1/studies/", {}, "application/json").status_code == 403


def test_others_studies_do_not_exist_for_a_researcher(study, api, api_for, researcher):
    dataset = freeze(study)
    queue_freezing(study, researcher)
    stranger = api_for(User.objects.create_user("stranger", is_staff=True))
    for name in LISTS:
        first = api.read(f"{name}/")["results"][0]
        path = f"{name}/{first.get('slug') or first['id']}/"
        api.read(path)
        stranger.read(path, 404)
        assert stranger.read(f"{name}/")["results"] == []
    for path in ("studies/study/export.csv", "progressions/?study=study", f"datasets/{dataset.pk}/download.zip"):
        stranger.read(path, 404)
    stranger.send(f"assignments/{study.assignments.first().pk}/exclude/", {"reason": "No."}, 404)
    stranger.send("datasets/", {"study": "study"}, 404)
    stranger.send("studies/", {"slug": "mine", "corpus": study.corpus.name, "protocol": "dreams"}, 400)


def test_no_list_or_download_holds_an_id_or_an_annotators_secret(researcher, api_for):
    round = open_first_round(make_study([2], settings=["checks.count=1"], user=researcher))
    person = Annotator(round.entry_url).start()
    person.until("feedback")
    person.submit(feedback=[f"I am {person.prolific_id}, in {person.session_id}."])
    assignment, api = round.assignments.get(), api_for(User.objects.create_superuser("root"))
    paths = [f"{name}/" for name in LISTS] + ["progressions/?study=study", f"assignments/{assignment.pk}/"]
    paths += [f"studies/study/export.csv?table={table}" for table in ("answers", "assignments", "checks", "feedback")]
    seen = b"".join(api.call("get", path).getvalue() for path in paths).decode()
    assert assignment.annotator.pseudonym in seen and "I am " in seen
    assert not any(secret in seen for secret in (person.prolific_id, person.session_id, assignment.token))
