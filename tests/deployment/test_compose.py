"""docker-compose.yml without Docker: its commands, environments and health checks run here, on loopback ports."""

import json
import re
import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from types import SimpleNamespace

import psycopg
import pytest
import requests
import yaml

from tests.annotators import Annotator
from tests.services import ROOT, Installation, Process, free_port, listening, program, wait_until

SOURCE = (ROOT / "docker-compose.yml").read_text()
SERVICES = yaml.safe_load(SOURCE)["services"]
SET_UP = """
from partwise.jobs.queue import enqueue
from tests.factories import make_study, open_first_round
from tests.partwise.test_jobs import note
from django.conf import settings
for queue in ("default", "training"):
    enqueue(note, {"path": str(settings.PARTWISE_HOME / queue)}, title="Note", queue=queue)
print(open_first_round(make_study([4] * 8), capacity=8).entry_url)
"""


def replaced(text, changes):
    assert all(old in text for old in changes)
    return re.sub("|".join(map(re.escape, changes)), lambda found: str(changes[found[0]]), text)


def nginx(folder, port, upstreams):
    """The example configuration, with a certificate of its own."""
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=partwise"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run([program("openssl"), *request.split(), *names], check=True, capture_output=True)
    changes = {
        "server 127.0.0.1:8000;": " ".join(f"server 127.0.0.1:{upstream} max_fails=0;" for upstream in upstreams),
        "listen 443": f"listen 127.0.0.1:{port}",
        "/etc/ssl/partwise": folder,
    }
    paths = "".join(f"{kind}_temp_path {folder};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    site = replaced((ROOT / "deploy/nginx.conf").read_text(), changes)
    (folder / "nginx.conf").write_text(f"daemon off; master_process off; pid pid; events {{}} http {{{paths}\n{site}}}")
    return Process([program("nginx"), "-p", folder, "-c", "nginx.conf", "-e", "stderr"], lambda: listening(port))


@pytest.fixture(scope="module")
def stack(tmp_path_factory, postgres):
    """The default services with a second web instance, all started at once on an empty database, behind nginx."""
    folder, https, redis = tmp_path_factory.mktemp("compose"), free_port(), free_port()
    variables = {"POSTGRES_PASSWORD": "p@ss/word", "PARTWISE_URL": f"https://127.0.0.1:{https}"}
    source = re.sub(r"\$\{(\w+):[-?]([^}]*)\}", lambda found: variables.get(found[1], f"'{found[2]}'"), SOURCE)
    with psycopg.connect(postgres.url, autocommit=True) as connection:
        connection.execute("CREATE ROLE partwise LOGIN")
        connection.execute("CREATE DATABASE partwise OWNER partwise")
        database = connection.info.port
    site = Installation(folder / "data")
    here = {
        "@postgres:": "@127.0.0.1:",
        "//redis:": "//127.0.0.1:",
        "0.0.0.0": "127.0.0.1",
        ": /data": f": {site.home}",
    }
    processes, checks, ports = [], [], []
    with ExitStack() as running:
        for number, name in enumerate(["web", *(name for name in SERVICES if "profiles" not in SERVICES[name])]):
            port = free_port()
            own = {"5432": database, "6379": redis, "8000": port, "/tmp/heartbeat": folder / f"heartbeat-{number}"}
            service = yaml.safe_load(replaced(source, here | own))["services"][name]
            command, (kind, *check) = service["command"], service["healthcheck"]["test"]
            if kind == "CMD-SHELL":
                checks.append(["sh", "-c", *check])
            else:
                checks.append([sys.executable if check[0] == "python" else program(check[0]), *check[1:]])
            if name == "redis":
                command = [program(command[0]), *command[1:], "--bind", "127.0.0.1"]
                processes.append(running.enter_context(Process(command)))
            elif name != "postgres":
                site.env |= service["environment"]
                command = site.command(*command[1:], *["--processes", 1] * (name == "web"))
                processes.append(running.enter_context(Process(command, env=dict(site.env))))
                ports += [port] * (name == "web")
        running.enter_context(nginx(folder, https, ports))
        wait_until(lambda: all(map(listening, ports)) or any(each.popen.poll() is not None for each in processes))
        assert all(map(listening, ports)), [each.output() for each in processes]
        web = [each for each in processes if "serve" in each.command]
        certificate = str(folder / "certificate.pem")
        yield SimpleNamespace(site=site, checks=checks, web=web, certificate=certificate, link=site.python(SET_UP))


def secure_session(stack):
    session = requests.Session()
    session.trust_env, session.verify = False, stack.certificate
    session.headers["Origin"] = stack.site.env["PARTWISE_URL"]
    return session


def test_every_service_becomes_healthy_and_both_queues_are_served(stack):
    for check in stack.checks:
        wait_until(lambda check=check: subprocess.run(check, capture_output=True).returncode == 0)
    wait_until(lambda: (stack.site.home / "default").exists() and (stack.site.home / "training").exists())


def test_the_deployment_check_is_clean(stack):
    assert "no issues" in stack.site.run("check", "--deploy", "--fail-level", "WARNING").stdout


def test_a_browser_finishes_a_batch_over_https(stack, new_page):
    page = new_page(ignore_https_errors=True)
    page.goto(Annotator(stack.link).link)
    while page.locator("form[method=post]").count():
        for group in page.locator("form fieldset").all():
            group.locator("input").first.evaluate("input => input.click()")
        if page.locator("[name=consent]").count():
            page.check("[name=consent]")
        button = page.locator("form .primary").first.element_handle()
        page.evaluate("document.body.dataset.left = ''")
        button.click()
        page.wait_for_selector("body:not([data-left]) main")
    assert "complete?cc=" in page.content()
    assert page.context.cookies() and all(cookie["secure"] for cookie in page.context.cookies())


def test_a_large_body_is_refused_through_the_proxy(stack):
    head = {"Content-Length": "5000000000"}
    request = secure_session(stack).prepare_request(requests.Request("POST", stack.link, headers=head))
    request.headers.update(head)
    assert secure_session(stack).send(request, timeout=40).status_code == 413


def test_two_instances_share_the_seats_and_stand_in_for_each_other(stack):
    # Fewer seats than people, all from one address, and nginx sends their requests to each instance in turn.
    crowd = [Annotator(stack.link, secure_session(stack)) for _ in range(12)]
    with ThreadPoolExecutor(12) as threads:
        seated = [each for each in threads.map(Annotator.start, crowd) if each.page.action]
    assert len({each.page.markers[0] for each in seated}) == len(seated) >= 3
    stack.web[0].kill()
    for each in seated:
        # nginx does not repeat a form that it had sent to the dying instance. The annotator tries again.
        wait_until(lambda each=each: each.finish().status != 502 or not each.arrive())
    assert all(each.page.code for each in seated) and len({each.page.code for each in seated}) == 1


@pytest.mark.parametrize("address", ["https://study.example", "https://study.example/"])
def test_caddy_is_set_up_to_proxy_every_path(address):
    changes = {"$$": "$", "caddy run": f"{program('caddy')} adapt", "/etc/caddy": ROOT / "deploy"}
    *shell, line = SERVICES["https"]["command"]
    adapted = subprocess.check_output([*shell, replaced(line, changes)], env={"PARTWISE_URL": address})
    [server] = json.loads(adapted)["apps"]["http"]["servers"].values()
    assert [route["match"] for route in server["routes"]] == [[{"host": ["study.example"]}]]


def test_nothing_but_the_proxy_is_reachable_from_outside():
    published = {name: service["ports"] for name, service in SERVICES.items() if "ports" in service}
    assert published == {"web": ["127.0.0.1:8000:8000"], "https": ["80:80", "443:443"]}


def test_no_secret_has_a_default_and_every_service_has_a_health_check():
    for service in SERVICES.values():
        assert service["healthcheck"]["test"] and service["restart"]
        for name, value in service.get("environment", {}).items():
            assert not re.search("PASSWORD|SECRET|TOKEN", name) or re.fullmatch(r"\$\{\w+:(\?.*|-)\}", value)


def test_the_image_gets_every_package_and_does_not_run_as_root():
    wheel = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["hatch"]["build"]["targets"]["wheel"]
    allowed = re.findall(r"^!(.*)", (ROOT / ".dockerignore").read_text(), re.M)
    assert {*wheel["packages"], *wheel["force-include"]} <= set(allowed)
    assert re.findall(r"^USER (.*)", (ROOT / "Dockerfile").read_text(), re.M) == ["partwise"]
