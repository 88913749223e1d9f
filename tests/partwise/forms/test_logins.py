"""Forms that arrive after their login has ended, and logins that must stay ended."""

import pytest
from axes.models import AccessAttempt
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from annotation.models import Study
from annotation.planning import plans
from api.models import Token
from api.tokens import create_token
from tests.forms import Form, press
from tests.partwise.forms.conftest import PASSWORD

URL = "/admin/studies/study/"


def log_in(client, page, name="ria", password=PASSWORD):
    return press(client, page, "Log in", username=name, password=password)


@pytest.mark.parametrize("ending", ["expired", "cookies cleared"])
def test_a_form_waits_through_the_login_and_a_wrong_password(ria, study, ending):
    form, typed = Form.at(ria, f"{URL}protocol/", "Save"), study.protocol_source + '# "Élodie" <b>\n'
    Session.objects.all().delete() if ending == "expired" else ria.cookies.clear()
    page = form.send(source=typed)
    assert "Your login has ended" in page.text and "no-store" in page["Cache-Control"]
    page = log_in(ria, log_in(ria, page, password="wrong"))
    assert Study.objects.get().protocol_source == study.protocol_source
    assert "The protocol is saved." in press(ria, page, "Send it now").text
    assert Study.objects.get().protocol_source == typed


def test_a_form_waits_through_a_lockout(ria, study):
    form, typed = Form.at(ria, f"{URL}protocol/", "Save"), study.protocol_source + "# Mine\n"
    Session.objects.all().delete()
    page = form.send(source=typed)
    for _ in range(5):
        page = log_in(ria, page, password="wrong")
    assert "too many failed logins" in page.text
    AccessAttempt.objects.all().delete()
    press(ria, log_in(ria, press(ria, page, "Back to the login")), "Send it now")
    assert Study.objects.get().protocol_source == typed


def test_a_login_in_another_tab_loses_no_form_and_repeats_none(ria):
    sent, unsent = (Form.at(ria, "/admin/tokens/", "Create token") for _ in range(2))
    sent.send(name="sent")
    Session.objects.all().delete()
    log_in(ria, ria.get("/admin/login/"))
    for form, name in [(sent, "sent"), (unsent, "unsent")]:
        press(ria, form.send(name=name), "Send it now")
    assert sorted(Token.objects.values_list("name", flat=True)) == ["sent", "unsent"]


def test_login_pages_that_were_left_open_lead_on(ria):
    form = Form.at(ria, "/admin/tokens/", "Create token")
    Session.objects.all().delete()
    holding, plain = form.send(name="kept"), ria.get("/admin/tokens/", follow=True)
    log_in(ria, ria.get("/admin/login/"))
    assert log_in(ria, plain).redirect_chain == [("/admin/tokens/", 302)]
    press(ria, log_in(ria, holding), "Send it now")
    assert Token.objects.get().name == "kept"


def test_an_answered_question_is_not_asked_again_after_the_login(ria, study):
    plans.make_plan(study, plans.Options())
    question = Form.at(ria, URL, "Discard").send()
    Session.objects.all().delete()
    press(ria, log_in(ria, press(ria, question, "Discard")), "Send it now")
    assert not study.rounds.exists()


def test_passwords_and_files_are_not_kept_and_the_page_says_so(boss):
    person, answers = Form.at(boss, "/admin/auth/user/add/", "Save"), Form.at(boss, "/admin/answers/import/", "Import")
    Session.objects.all().delete()
    page = log_in(boss, person.send(username="new", password1="their phrase", password2="their phrase"), "boss")
    assert "Passwords are not kept" in page.text and "their phrase" not in page.text
    assert 'value="new"' in press(boss, page, "Send it now").text
    assert "cannot keep files" in answers.send(file=SimpleUploadedFile("a.csv", b"a")).text


@pytest.mark.parametrize("origin", ["http://elsewhere.test", "null", ""])
def test_a_form_from_another_site_is_never_offered(ria, origin):
    form = Form.at(ria, "/admin/tokens/", "Create token")
    page = form.send(name="theirs", csrfmiddlewaretoken="x" * 64, origin=origin)
    assert page.status_code == 403 and "theirs" not in page.text and "Send it now" not in page.text


def test_logging_out_of_an_ended_login_asks_for_none(ria):
    form = Form.at(ria, "/admin/", "Log out")
    for _ in range(2):
        assert "Your login has ended" not in form.send().text
    assert "_auth_user_id" not in ria.session


def works(token):
    return Client().get("/api/v1/studies/", headers={"Authorization": f"Token {token}"}).status_code == 200


@pytest.mark.parametrize("deactivated_by", ["the admin", "SQL"])
def test_reactivating_an_account_revives_no_login_and_no_token(ria, boss, deactivated_by):
    page, token, others = f"/admin/auth/user/{ria.user.pk}/change/", create_token(ria.user), create_token(boss.user)
    Form.at(boss, page, "Save").send(email="ria@example.org")
    assert works(token) and ria.get("/admin/").status_code == 200
    if deactivated_by == "SQL":
        User.objects.filter(username="ria").update(is_active=False)
    else:
        press(boss, Form.at(boss, page, "Save").send(is_active=[]), "Deactivate")
        assert not Token.objects.filter(user=ria.user).exists()
    Form.at(boss, page, "Save").send(is_active="on")
    assert not works(token) and ria.get("/admin/").status_code == 302
    assert works(others) and boss.get("/admin/").status_code == 200
    assert "Log out" in log_in(ria, ria.get("/admin/login/")).text
