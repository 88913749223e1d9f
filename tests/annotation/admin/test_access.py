import re

import pytest
from django.contrib.auth.models import User
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from annotation.admin import urls
from annotation.review import decisions
from benchmarks.seed import seed
from tests.annotators import Annotator
from tests.factories import make_study, open_first_round

PASSWORDS = {"password1": "a long phrase 9", "password2": "a long phrase 9"}


def pages_of(study):
    """Every route of a study's pages, so that a new one is covered at once."""
    assignment = study.assignments.earliest("pk")
    for pattern in urls.study:
        pk = assignment.annotator_id if "annotators" in str(pattern.pattern) else assignment.pk
        route = str(pattern.pattern).replace("<int:number>", "1").replace("<int:pk>", str(pk))
        yield pattern.name, f"/admin/studies/{study.slug}/{route}"


@pytest.fixture
def person(study):
    person = Annotator(open_first_round(study).entry_url).start()
    person.finish()
    return person


def test_a_study_does_not_exist_for_others(client, researcher, study, person):
    study.members.clear()
    study.corpus.members.clear()
    for _, url in pages_of(study):
        assert (client.get(url).status_code, client.post(url).status_code) == (404, 404)
        assert Client().get(url).url.startswith("/admin/login/")
    home = client.get("/admin/").text
    assert "/admin/studies/" not in home
    assert study.corpus.name not in home


def test_another_studys_rows_are_not_reached_through_ones_own(client, researcher, study, person):
    make_study(slug="mine", user=researcher)
    for name, url in pages_of(study):
        if name in ("study_round", "study_assignment", "study_annotator"):
            assert client.get(url.replace("/study/", "/mine/")).status_code == 404


def test_no_page_shows_a_prolific_id_a_session_or_an_annotators_address(admin_client, admin_user, study, person):
    assignment = study.assignments.get()
    decisions.exclude(assignment, f"{person.prolific_id.upper()} wrote to us about {person.session_id}.", admin_user)
    assert assignment.review_reason == "[ID] wrote to us about [ID]."
    for _, url in pages_of(study):
        page = admin_client.get(f"{url}?show=all").text
        assert not re.search("|".join([person.prolific_id, person.session_id, assignment.token]), page, re.I)


def test_members_add_and_remove_members(client, researcher, study):
    colleague = User.objects.create_user("col", is_staff=True)
    response = client.post("/admin/studies/study/settings/", {"members": [colleague.pk], "save": ""})
    assert (list(study.members.all()), response.url) == ([colleague], "/admin/")


def test_a_superuser_adds_a_researcher_and_grants_or_takes_the_right_to_pay(admin_client, study):
    access = {"username": "new", "studies": [study.pk], "corpora": [study.corpus_id]}
    admin_client.post("/admin/auth/user/add/", access | PASSWORDS | {"may_pay": "on"})
    new = User.objects.get(username="new")
    assert (new.is_staff, new.is_superuser, new.has_perm("annotation.pay")) == (True, False, True)
    assert (new.studies.get(), new.corpora.get()) == (study, study.corpus)
    page = f"/admin/auth/user/{new.pk}/change/"
    assert re.search(r'name="may_pay"[^>]* checked', admin_client.get(page).text)
    admin_client.post(page, access | {"is_active": "on"})
    assert not User.objects.get(username="new").has_perm("annotation.pay")


def test_a_superuser_can_neither_demote_themselves_nor_delete_an_account(admin_client, admin_user, researcher):
    assert admin_client.post(f"/admin/auth/user/{admin_user.pk}/change/", {"username": "admin"}).status_code == 302
    assert User.objects.filter(username="admin", is_superuser=True, is_active=True).exists()
    assert admin_client.post(f"/admin/auth/user/{researcher.pk}/delete/", {"post": "yes"}).status_code == 403


def test_a_researcher_manages_corpora_but_no_accounts_and_no_payments(client, researcher):
    assert client.get("/admin/corpora/corpus/add/").status_code == 200
    assert client.get("/admin/auth/user/").status_code == 403
    assert not researcher.has_perm("annotation.pay")
    assert not User(is_staff=False).has_perm("corpora.view_corpus")


def test_queries_do_not_grow_with_studies_rounds_or_answers(client, researcher):
    def counts(study):
        found = {}
        for name, url in [("home", "/admin/"), *pages_of(study)]:
            client.get(url)  # Content types are looked up once.
            with CaptureQueriesContext(connection) as queries:
                client.get(url)
            found[name] = len(queries)
        return found

    small = seed(200, "small", user=researcher)
    decisions.accept(small.assignments.latest("pk"), researcher)
    few = counts(small)
    large = seed(2000, "large", rounds=5, user=researcher)
    for assignment in large.assignments.order_by("-pk")[:3]:
        decisions.accept(assignment, researcher)
    assert counts(large) == few
    assert max(few.values()) <= 28
