import pytest
from django.contrib.auth.models import User

from tests.factories import make_study


@pytest.fixture
def researcher(client, db):
    """Logged in, with no permission of their own."""
    user = User.objects.create_user("ria", is_staff=True)
    client.force_login(user)
    return user


@pytest.fixture
def study(researcher):
    return make_study([2, 2, 2, 2], settings=["checks.count=1"], user=researcher)
