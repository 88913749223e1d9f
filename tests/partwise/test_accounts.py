from datetime import timedelta

import pytest
from axes.models import AccessAttempt
from django.contrib.auth.models import User
from django.db.models import F
from django.test import Client

from partwise.accounts import first
from partwise.errors import Refused

pytestmark = pytest.mark.django_db
PASSWORD = "a long phrase 9"
ACCOUNT = {"username": "ada", "password1": PASSWORD, "password2": PASSWORD}
IN, WRONG, LOCKED = 302, 200, 429


def log_in(client, username, password=PASSWORD, **headers):
    return client.post("/admin/login/", {"username": username, "password": password}, headers=headers).status_code


@pytest.fixture
def accounts():
    for name in ("ada", "bo"):
        User.objects.create_user(name, password=PASSWORD, is_staff=True)


def test_the_first_account_needs_the_link_which_works_once(client):
    told = client.post(f"/admin/setup/{'0' * 32}/", ACCOUNT, follow=True).text
    assert "There is no account yet" in told
    assert first.token() not in told
    assert (
        "too common" in client.post(first.link(), ACCOUNT | dict.fromkeys(["password1", "password2"], "password")).text
    )
    assert "Log out" in client.post(first.link(), ACCOUNT, follow=True).text
    assert Client().post(first.link(), ACCOUNT | {"username": "eve"}).url == "/admin/login/"
    with pytest.raises(Refused):
        first.create(User(username="eve"))
    assert list(User.objects.values_list("username", "is_superuser")) == [("ada", True)]


def test_each_installation_has_its_own_link(settings):
    link = first.link()
    settings.SECRET_KEY = "another"
    assert first.link() != link


def test_five_failures_lock_an_account_for_a_quarter_of_an_hour(client, accounts):
    tries = [log_in(client, "ada", "guess", user_agent=str(n), x_forwarded_for=f"192.0.2.{n}") for n in range(5)]
    assert [*tries, log_in(client, "ada")] == [WRONG] * 4 + [LOCKED] * 2
    assert "guess" not in str(list(AccessAttempt.objects.values()))
    AccessAttempt.objects.update(attempt_time=F("attempt_time") - timedelta(minutes=16))
    assert log_in(client, "ada") == IN


def test_a_stranger_at_the_same_address_locks_out_no_known_browser_and_no_other_account(client, accounts):
    log_in(client, "ada")
    client.post("/admin/logout/")
    for _ in range(5):
        log_in(Client(), "ada", "guess")
    assert (log_in(client, "ada"), log_in(Client(), "bo"), log_in(Client(), "ada")) == (IN, IN, LOCKED)


def test_logging_in_to_one_account_earns_no_guesses_at_another(client, accounts):
    for _ in range(5):
        log_in(Client(), "ada", "guess")
    log_in(client, "bo")
    assert log_in(client, "ada") == LOCKED


def test_a_deactivated_researcher_is_out_at_once(client, accounts):
    assert client.login(username="ada", password=PASSWORD)
    User.objects.update(is_active=False)
    assert client.get("/admin/").status_code == 302
