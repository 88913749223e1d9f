"""What cannot be undone asks first, with no script."""

import pytest
from django.urls import get_resolver

from annotation.models import Answer
from annotation.planning import plans
from api.models import Token
from api.tokens import create_token
from recruiting.prolific.models import Listing
from tests.annotators import Annotator
from tests.factories import make_study, open_first_round
from tests.forms import Form, press

URL = "/admin/studies/study/"


def test_discarding_asks_and_asks_again_if_the_plan_has_changed(ria, study):
    plans.make_plan(study, plans.Options(capacity=2, rounds=2))
    question = Form.at(ria, URL, "Discard").send()
    assert "Discard 2 rounds of study?" in question.text and "rounds 1 and 2" in question.text
    assert plans.discard_plan(study) == 2
    plans.make_plan(study, plans.Options(capacity=4, rounds=2))
    question = press(ria, question, "Discard")
    assert "changed since you were asked" in question.text and study.rounds.count() == 2
    for _ in range(2):
        assert "Discarded 2 rounds." in press(ria, question, "Discard").text
    assert not study.rounds.exists()


def test_revoking_a_token_asks(ria):
    create_token(ria.user, "notebook")
    stale, question = (Form.at(ria, "/admin/tokens/", "Revoke").send() for _ in range(2))
    assert "Revoke the token “notebook”?" in question.text and Token.objects.exists()
    assert "is revoked" in press(ria, question, "Revoke").text and not Token.objects.exists()
    assert "revoked already" in press(ria, stale, "Revoke").text


def test_removing_an_adjudication_asks(ria, study):
    Annotator(open_first_round(study).entry_url).start().finish()
    address, adjudicated = f"{URL}progressions/{study.corpus.texts.earliest('pk').pk}/", "adjudicated"
    Form.at(ria, address, "Save").send()
    question = Form.at(ria, address, "Remove").send()
    assert "Remove the adjudication of text t0?" in question.text
    assert Answer.objects.filter(assignment__source=adjudicated).count() == 2
    assert "Removed the adjudication" in press(ria, question, "Remove").text
    assert not Answer.objects.filter(assignment__source=adjudicated).exists()


@pytest.mark.parametrize("kind", ["study", "corpus"])
def test_removing_oneself_asks(ria, study, kind):
    group = study if kind == "study" else study.corpus
    page = f"{URL}settings/" if kind == "study" else f"/admin/corpora/corpus/{group.pk}/change/"
    question = Form.at(ria, page, "Save").send(members=[])
    assert f"Remove yourself from the {kind}" in question.text and group.members.exists()
    assert press(ria, question, "Remove me").status_code == 200
    assert not group.members.exists()


def test_deleting_a_draft_on_prolific_asks(boss, settings):
    settings.PROLIFIC_API_TOKEN = "unused"
    (planned,) = plans.make_plan(make_study(), plans.Options())
    Listing.objects.create(round=planned.round, internal_name="draft", workspace="w", remote_id="r")
    assert "Delete the draft on Prolific?" in Form.at(boss, f"{URL}rounds/1/prolific/", "Delete the draft").send().text


def test_the_listed_questions_belong_to_views_that_exist(settings):
    assert all(view in get_resolver().reverse_dict for view, _, _ in settings.ASK_FIRST)


def test_cancel_leads_to_the_forms_own_page_through_any_number_of_pages_in_between(ria, study):
    plans.make_plan(study, plans.Options(capacity=2, rounds=2))
    question = Form.at(ria, URL, "Discard").send()
    study.rounds.filter(number=2).delete()
    again = press(ria, question, "Discard")
    assert "changed since you were asked" in again.text and f'href="http://testserver{URL}">Cancel' in again.text
    elsewhere = press(ria, question, "Discard", _back="https://example.org/")
    assert 'href="/admin/">Cancel' in elsewhere.text


def test_deactivating_an_account_asks_since_it_revokes_its_tokens(ria, boss):
    create_token(ria.user)
    question = Form.at(boss, f"/admin/auth/user/{ria.user.pk}/change/", "Save").send(is_active=[], may_pay="on")
    assert "Deactivate ria?" in question.text and Token.objects.exists() and not ria.user.user_permissions.exists()
    press(boss, question, "Deactivate")
    assert not Token.objects.exists() and ria.user.user_permissions.exists()
