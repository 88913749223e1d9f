import pytest

from partwise.jobs import queue
from recruiting.prolific import arrivals
from recruiting.prolific.calls import client
from tests.recruiting.prolific import stand_in
from tests.recruiting.prolific.helpers import published_round


@pytest.fixture(autouse=True)
def no_broker(monkeypatch):
    """These tests run the queued jobs themselves."""
    monkeypatch.setattr(queue, "send", lambda job: None)


@pytest.fixture
def prolific(settings, monkeypatch):
    monkeypatch.setattr(client, "BACK_OFF_SECONDS", (0, 0, 0))
    monkeypatch.setattr(arrivals, "WAIT_SECONDS", 60)  # A busy machine must not look like an outage.
    with stand_in.serving() as prolific:
        settings.PROLIFIC_API_URL, settings.PROLIFIC_API_TOKEN = prolific.url, stand_in.TOKEN
        # Only written into links. Requests go through Django's test client.
        settings.PARTWISE_URL = "https://study.example.org"
        yield prolific


@pytest.fixture
def round(db, prolific):
    """Published, with three seats."""
    return published_round()
