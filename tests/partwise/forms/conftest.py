import pytest
from django.contrib.auth.models import User
from django.test import Client

from tests.factories import make_study

PASSWORD = "a long phrase 9"


def logged_in(name, **rights):
    client = Client(enforce_csrf_checks=True)
    client.user = User.objects.create_user(name, password=PASSWORD, is_staff=True, **rights)
    client.force_login(client.user)
    return client


@pytest.fixture
def ria(db):
    """A researcher's client, which checks CSRF tokens as a server does."""
    return logged_in("ria")


@pytest.fixture
def boss(db):
    return logged_in("boss", is_superuser=True)


@pytest.fixture
def study(ria):
    return make_study([2, 2, 2, 2], user=ria.user)


@pytest.fixture(autouse=True)
def no_broker(monkeypatch):
    monkeypatch.setattr("partwise.jobs.queue.send", lambda job: None)
