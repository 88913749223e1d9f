import os
import subprocess
import sys
from urllib.parse import urlsplit

from django.contrib.auth.models import User
from django.core.management import call_command
from drf_spectacular.drainage import GENERATOR_STATS

from api.tokens import create_token
from corpora.models import Corpus
from partwise.jobs.models import Job
from results.datasets.freezing import freeze, queue_freezing

# PARTWISE_FUZZ_EXAMPLES=100 searches for longer.
EXAMPLES = os.environ.get("PARTWISE_FUZZ_EXAMPLES", "4")
CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


def test_the_schema_is_valid_and_has_no_warnings(tmp_path):
    GENERATOR_STATS.reset()
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "schema.yaml")
    assert "/api/v1/studies/{slug}/export.{ending}" in (tmp_path / "schema.yaml").read_text(encoding="utf-8")


def test_the_reference_works_with_no_other_host(live_server, page, researcher):
    hosts = set()
    page.on("request", lambda request: hosts.add(urlsplit(request.url).netloc))
    page.goto(f"{live_server.url}/api/v1/docs/")
    page.get_by_role("button", name="Authorize").click()
    page.locator(".auth-container input").fill(f"Token {create_token(researcher)}")
    page.locator(".auth-container .authorize").click()
    page.locator(".auth-container .btn-done").click()
    operation = page.locator("#operations-studies-studies_list")
    operation.locator(".opblock-summary-control").click()
    operation.get_by_role("button", name="Try it out").click()
    operation.get_by_role("button", name="Execute").click()
    assert '"results": []' in operation.locator(".live-responses-table").inner_text()
    assert hosts - {""} == {urlsplit(live_server.url).netloc}


def test_schemathesis_finds_no_server_error(live_server, study, researcher, tmp_path, settings):
    settings.PROLIFIC_API_URL = f"{live_server.url}/no-prolific"
    User.objects.update(is_superuser=True)
    freeze(study)
    queue_freezing(study, researcher)
    ids = {"rounds": study.rounds, "assignments": study.assignments, "annotators": study.annotators}
    ids |= {"datasets": study.datasets, "texts": study.corpus.texts, "jobs": Job.objects}
    ids |= {"corpora": Corpus.objects, "imports": study.corpus.imports}
    # Names that exist, so that requests get past the 404.
    config = '[parameters]\n"path.slug" = "study"\n' + "".join(
        f'[[operations]]\ninclude-path-regex = "^/api/v1/{name}/"\nparameters = {{ "path.id" = {rows.first().pk} }}\n'
        for name, rows in ids.items()
    )
    config += '[[operations]]\ninclude-path = "/api/v1/progressions/"\nparameters = { "query.study" = "study" }\n'
    (tmp_path / "schemathesis.toml").write_text(config)
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{live_server.url}/api/v1/schema/", "--checks", CHECKS]
    command += ["--header", f"Authorization: Token {create_token(researcher)}", "--max-examples", EXAMPLES]
    command += ["--phases", "fuzzing", "--seed", "1", "--generation-database", "none", "--suppress-health-check", "all"]
    command += ["--warnings", "off"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=1800)
    assert result.returncode == 0 and " passed" in result.stdout, result.stdout + result.stderr
