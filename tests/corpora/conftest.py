import pytest


@pytest.fixture(autouse=True)
def uploads(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path / "uploads"
    return settings.MEDIA_ROOT / "texts"


@pytest.fixture
def researcher(client, django_user_model):
    user = django_user_model.objects.create(username="researcher", is_staff=True)
    client.force_login(user)
    return user
