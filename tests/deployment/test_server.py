"""`partwise serve` with slow, broken and oversized requests, and after its own death."""

import asyncio
import io
import os
import shutil
import signal
import socket
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from types import SimpleNamespace
from urllib.parse import parse_qs, unquote, urlsplit

import pytest
import requests
from django.http import HttpResponse

from partwise import gateway, lanes
from partwise.accounts import throttling
from tests.annotators import Annotator
from tests.deployment.streams import numbers
from tests.services import ROOT, Installation, Process, descendants, free_port, listening, running, wait_until

SET_UP = """
from django.contrib.auth.models import User
from django.test import Client
from api.tokens import create_token
from tests.factories import make_study, open_first_round
client = Client()
client.force_login(User.objects.create_superuser("researcher"))
token = create_token(User.objects.get())
print(open_first_round(make_study([4] * 24)).entry_url, client.cookies["sessionid"].value, token)
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory, migrated_home):
    site = Installation(shutil.copytree(migrated_home, tmp_path_factory.mktemp("site") / "home"))
    site.entry_url, site.session, site.token = site.python(SET_UP).split()
    with site.serve("--no-worker", "--processes", 1):
        yield site


def begin(site, path, *headers):
    """A connection on which a request's head has been sent."""
    connection = socket.create_connection(("127.0.0.1", site.port), timeout=40)
    connection.sendall("\r\n".join([f"POST {path} HTTP/1.1", "Host: 127.0.0.1", *headers, "", ""]).encode())
    return connection


def status(connection):
    return int(connection.recv(12)[9:])


def test_requests_that_never_end_hold_up_nobody(site):
    form = ["Content-Type: application/x-www-form-urlencoded", "Content-Length: 100", f"Cookie: csrftoken={'a' * 32}"]
    with ExitStack() as stack:
        for _ in range(20):
            stack.enter_context(begin(site, site.entry_url.removeprefix(site.url), *form)).sendall(b"a=")
            stack.enter_context(begin(site, "/admin/login/", *form))
        assert Annotator(site.entry_url, requests.Session()).start().finish().code
        assert requests.get(f"{site.url}/admin/login/", timeout=40).ok


@pytest.mark.parametrize("proof", ["Cookie: a=b", "Cookie: sessionid=guessed123", "Authorization: Token guessed"])
def test_a_visitor_is_refused_a_large_body_before_sending_it(site, proof):
    with begin(site, "/admin/login/", "Content-Length: 2000000", proof) as connection:
        assert status(connection) == 413


def test_a_body_of_unstated_size_is_cut_off(site):
    with begin(site, "/admin/login/", "Transfer-Encoding: chunked") as connection:
        connection.sendall(b"%x\r\n%s" % (2_000_000, b"a" * 1_000_001))
        assert status(connection) == 413


def test_a_researcher_may_upload_up_to_a_limit(site):
    cookies = {"sessionid": site.session, "csrftoken": "a" * 32}
    # The token follows the file, so it counts only if all of the body came through.
    parts = [("file", ("texts.csv", b"a" * 3_000_000)), ("csrfmiddlewaretoken", (None, "a" * 32))]
    assert requests.post(f"{site.url}/admin/password_change/", files=parts, cookies=cookies).status_code == 200
    with begin(site, "/admin/", "Content-Length: 2000000000", f"Cookie: sessionid={site.session}") as connection:
        assert status(connection) == 413


def test_a_token_admits_an_upload_too(site):
    upload = {"files": {"files": ("texts.txt", b"Words. " * 300_000)}, "data": {"corpus": "large", "kind": "narrative"}}
    response = requests.post(f"{site.url}/api/v1/imports/", headers={"Authorization": f"Token {site.token}"}, **upload)
    assert "the text has 2,100,000 characters" in response.text


def test_a_form_that_was_cut_short_is_not_stored(site):
    annotator = Annotator(site.entry_url, requests.Session()).start()
    before = annotator.page.untouched()["step"]
    form = requests.Request("POST", annotator.page.action, data=annotator.page.filled(annotator.rng))
    request = annotator.client.prepare_request(form)
    headers = {**request.headers, "Content-Length": len(request.body) + 1}
    with begin(site, request.path_url, *(f"{name}: {value}" for name, value in headers.items())) as connection:
        connection.sendall(request.body.encode())
        connection.shutdown(socket.SHUT_WR)
        connection.recv(100)
    assert annotator.arrive().untouched()["step"] == before


def test_paths_and_queries_keep_their_letters(site):
    login = requests.get(f"{site.url}/admin/é 語%2541/?q=ü%26", allow_redirects=False).headers["Location"]
    back = urlsplit(parse_qs(urlsplit(login).query)["next"][0])
    assert (unquote(back.path), parse_qs(back.query)) == ("/admin/é 語%41/", {"q": ["ü&"]})


def test_a_client_that_stops_sending_is_let_go(monkeypatch):
    class Silent(asyncio.Event):
        read = asyncio.Event.wait

        def reader(self):
            return self

    monkeypatch.setattr(gateway, "PATIENCE_SECONDS", 0.01)
    with ThreadPoolExecutor() as threads:  # Playwright may have a loop in this thread.
        waiting = threads.submit(asyncio.run, gateway.application.receive({"CONTENT_LENGTH": "5"}, Silent(), None))
    assert waiting.exception().args[0] == 408


def test_a_download_arrives_whole_or_visibly_broken_while_others_stall():
    port = free_port()
    command = [sys.executable, "-m", "granian", "--port", port, "tests.deployment.streams:application"]
    with Process(command, lambda: listening(port), cwd=ROOT), ExitStack() as stalled:
        for _ in range(12):
            stalled.enter_context(requests.get(f"http://127.0.0.1:{port}/endless", stream=True, timeout=30))
        assert requests.get(f"http://127.0.0.1:{port}/whole", timeout=30).content == b"".join(numbers(broken=False))
        with pytest.raises(requests.exceptions.ChunkedEncodingError):
            requests.get(f"http://127.0.0.1:{port}/broken")


def test_a_flood_of_logins_is_refused_and_leaves_room_for_everyone_else(rf, django_user_model):
    known = HttpResponse()
    throttling.remember_browser(SimpleNamespace(user=django_user_model(username="ria")), known)
    cookie = f"{throttling.COOKIE}={known.cookies[throttling.COOKIE].value}"

    def login(name, **headers):
        body = f"username={name}&password=x".encode()
        request = rf.post("/admin/login/", body, "application/x-www-form-urlencoded", **headers)
        return request.environ | {"wsgi.input": io.BytesIO(body)}

    async def flood():
        threads, over = lanes.Lanes(), threading.Event()
        waiting = []
        while lane := threads.lane_for(login(f"name-{len(waiting)}")):
            waiting.append(asyncio.create_task(lane.run(over.wait)))
            await asyncio.sleep(0)
        try:
            assert len(waiting) == lanes.MOST_WAITING_LOGINS
            assert threads.lane_for(login("bob", HTTP_COOKIE=cookie)) is None
            for environ in (login("ria", HTTP_COOKIE=cookie), rf.get("/admin/").environ, rf.get("/s/x/").environ):
                assert await asyncio.wait_for(threads.lane_for(environ).run(str, "served"), 30) == "served"
        finally:
            over.set()
        await asyncio.gather(*waiting)
        assert threads.lane_for(login("bob"))

    with ThreadPoolExecutor() as threads:
        threads.submit(asyncio.run, flood()).result()


def test_nothing_outlives_a_server_that_was_killed(installation):
    worker_up = "from partwise.jobs.queue import worker_is_running as up; import time\nwhile not up(): time.sleep(0.1)"
    with installation.serve("--processes", 1) as server:
        installation.python(worker_up)
        children = descendants(server.popen.pid)
        assert len(children) >= 2
        os.kill(server.popen.pid, signal.SIGKILL)
        wait_until(lambda: not any(map(running, children)))
        assert not listening(installation.port)
