import pytest
from django.contrib.auth.models import User
from rest_framework.test import APIClient

from api.tokens import create_token
from tests.factories import make_study, simulated_study


class Api(APIClient):
    """Takes paths below /api/v1/, and checks the status."""

    def __init__(self, user, **token):
        super().__init__()
        self.credentials(HTTP_AUTHORIZATION=f"Token {create_token(user, **token)}")

    def call(self, method, path, data=None, status=200, **more):
        response = getattr(self, method)(path if "/api/v1/" in path else f"/api/v1/{path}", data, **more)
        assert response.status_code == status, response.getvalue()
        return response

    def read(self, path, status=200):
        return self.call("get", path, status=status).json()

    def send(self, path, data=None, status=200, **more):
        return self.call("post", path, data, status, **more).json()

    def everything(self, path):
        found = []
        while path:
            page = self.read(path)
            found += page["results"]
            path = page["next"]
        return found


@pytest.fixture
def researcher(db):
    return User.objects.create_user("researcher", is_staff=True)


@pytest.fixture
def api_for(db):
    return Api


@pytest.fixture
def api(researcher):
    return Api(researcher)


@pytest.fixture
def study(researcher):
    """Twelve texts, answered in a paired round and a plain one."""
    return simulated_study(
        make_study([4, 5, 3] * 4, settings=["checks.count=1"], user=researcher), paired=1, capacity=12
    )
