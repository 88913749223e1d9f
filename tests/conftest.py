"""Shared fixtures. PARTWISE_TEST_DATABASE=postgresql runs the suite on a PostgreSQL server of its own."""

import atexit
import gc
import os
import shutil
import tempfile
from pathlib import Path

import django
import hypothesis
import pytest

from tests import services

ON_POSTGRES = os.environ.get("PARTWISE_TEST_DATABASE") == "postgresql"
POSTGRES_PORT = services.free_port()
HOME = tempfile.mkdtemp(prefix="partwise-test-")
atexit.register(shutil.rmtree, HOME, ignore_errors=True)

for name in ("DATABASE_URL", "REDIS_URL", "PARTWISE_URL", "PROLIFIC_API_TOKEN"):
    os.environ.pop(name, None)
if ON_POSTGRES:
    os.environ["DATABASE_URL"] = f"postgres://postgres@127.0.0.1:{POSTGRES_PORT}/postgres"
# Hundreds of commands are started, and each would compile the whole project again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
os.environ["PARTWISE_HOME"] = HOME
os.environ["DJANGO_SETTINGS_MODULE"] = "partwise.settings"
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"  # Playwright keeps an event loop in the test's thread.
django.setup()
django.conf.settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
django.conf.settings.DATABASES["default"]["CONN_MAX_AGE"] = 0  # The live server's threads come and go.

hypothesis.settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(hypothesis.HealthCheck)
)
hypothesis.settings.load_profile("seeded")


def pytest_xdist_setupnodes():
    """A worker that inherited this would load the settings before it has chosen its own folder and port."""
    del os.environ["DJANGO_SETTINGS_MODULE"]


def pytest_collection_finish():
    """Spares the collector the millions of objects that torch, pandas and Django keep for good."""
    gc.freeze()


@pytest.fixture(scope="session")
def postgres():
    with services.postgres_server(POSTGRES_PORT) as server:
        yield server


@pytest.fixture
def redis():
    with services.redis_server() as server:
        yield server


@pytest.fixture(scope="session")
def django_db_modify_db_settings(request):
    if ON_POSTGRES:
        request.getfixturevalue("postgres")
    else:
        # A file, so that threads lock each other as they do in production.
        django.db.connection.settings_dict["TEST"]["NAME"] = os.path.join(HOME, "test.sqlite3")


@pytest.fixture(scope="session")
def django_db_keepdb():
    """The database goes with its folder. Dropping it first fails while any server thread is still connected."""
    return True


@pytest.fixture(scope="session")
def migrated_home(tmp_path_factory):
    installation = services.Installation(tmp_path_factory.mktemp("migrated"))
    installation.run("migrate")
    return installation.home


@pytest.fixture
def installation(request, tmp_path):
    """An empty installation on the suite's kind of database."""
    if ON_POSTGRES:
        url = request.getfixturevalue("postgres").new_database()
        return services.Installation(tmp_path / "home", DATABASE_URL=url)
    return services.Installation(shutil.copytree(request.getfixturevalue("migrated_home"), tmp_path / "home"))


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    path = services.program(os.environ.get("PARTWISE_TEST_BROWSER", "chromium"))
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])
        yield chromium
        chromium.close()


@pytest.fixture
def new_page(browser):
    """Opens pages, each with its own cookies. A script error or a breach of the security policy fails the test."""
    contexts, problems = [], []

    def open_page(width=1366, height=768, **options):
        contexts.append(browser.new_context(viewport={"width": width, "height": height}, **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("console", lambda line: "Content Security Policy" in line.text and problems.append(line.text))
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not problems


@pytest.fixture
def page(new_page):
    return new_page()


@pytest.fixture(scope="session")
def reference_data():
    if not os.environ.get("PARTWISE_REFERENCE_DATA"):
        pytest.skip("PARTWISE_REFERENCE_DATA is not set")
    return Path(os.environ["PARTWISE_REFERENCE_DATA"])


@pytest.fixture(scope="session")
def reference_inputs():
    if not os.environ.get("PARTWISE_REFERENCE_INPUTS"):
        pytest.skip("PARTWISE_REFERENCE_INPUTS is not set")
    return Path(os.environ["PARTWISE_REFERENCE_INPUTS"])
