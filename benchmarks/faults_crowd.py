"""Simulated annotators on a bad network, who keep their own record of what the server acknowledged."""

import http.client
import random
import threading
import time
from collections import Counter
from contextlib import closing, suppress
from typing import NamedTuple
from urllib.parse import urlencode, urljoin, urlsplit

from tests.annotators import MARKER, Page

MISHAP_CHANCE = 0.04
LEAVE_CHANCE = 0.002


class Stopped(Exception):
    pass


class Door(NamedTuple):
    study: str
    url: str
    # A team's member, who takes batch after batch. Through any other door, strangers come one after another.
    member: str


class Crowd:
    """Someone is at work behind each of the doors, until `has_ended` is set."""

    def __init__(self, doors, seed):
        self.people, self.problems, self.has_ended = [], [], False
        self.counts, self.lock, self.stopping = Counter(), threading.Lock(), threading.Event()
        # They pause at this many answers, so that the work cannot run out before the faults do.
        self.allowance = 0
        self.threads = [
            threading.Thread(target=self.arrive, args=(Door(*door), f"{seed}:{number}"), daemon=True)
            for number, door in enumerate(doors)
        ]

    def count(self, name):
        with self.lock:
            self.counts[name] += 1

    def pause(self, seconds):
        if self.stopping.wait(seconds):
            raise Stopped

    def arrive(self, door, seed):
        rng, person = random.Random(seed), None
        try:
            while not self.has_ended:
                if person is None or not door.member:
                    person = Person(self, door, random.Random(rng.random()))
                with closing(person.connection):
                    person.work()
        except Stopped:
            pass
        except Exception as error:
            self.problems.append(f"An annotator could not go on: {error!r}")

    def __enter__(self):
        for thread in self.threads:
            thread.start()
        return self

    def __exit__(self, *error):
        self.stopping.set()


class Person:
    def __init__(self, crowd, door, rng):
        self.crowd, self.door, self.rng, self.cookies = crowd, door, rng, {}
        self.name = door.member or f"{rng.getrandbits(96):024x}"
        self.connection = self.connect()
        # The acknowledged forms: by (text, part) for answers, and by text for the page that follows it.
        self.answers, self.closings, self.questionnaire, self.code = {}, {}, None, None
        self.has_begun = False

    def enter(self):
        query = f"?PROLIFIC_PID={self.name}&SESSION_ID=s{self.name}&pid={self.name}"
        page = self.fetch(self.door.url + ("" if self.door.member else query))
        if page.kind in ("consent", "between"):
            page = self.fetch(page.action, page.filled(self.rng))
        return page

    def work(self):
        """One batch, or what is left of it."""
        crowd, rng, sent = self.crowd, self.rng, []
        page = self.enter()
        if page.kind in ("end", "between"):
            return crowd.pause(0.5)  # Every seat is taken, until a lease runs out.
        if not self.has_begun:
            crowd.people.append(self)
            self.has_begun = True
        while page.kind not in ("end", "between"):
            while crowd.counts["answers"] >= crowd.allowance:
                crowd.pause(0.05)
            if rng.random() < LEAVE_CHANCE:
                return crowd.count("annotators who left")
            form = page.filled(rng)
            if rng.random() < MISHAP_CHANCE:
                self.mishap(page.action, form, sent)
            following = self.fetch(page.action, form)
            step, next_step = int(form["step"][0]), following.untouched().get("step")
            if following.kind != "between" and next_step not in (None, [str(step + 1)]):
                raise AssertionError(f"step {step} led to step {next_step}")
            self.note(page, form)
            sent.append(page)
            page = following
        self.code = page.code or "missing"

    def note(self, page, form):
        given = {name: form[name][0] for name in page.choices()}
        if "confidence" in given:
            self.closings[next(reversed(self.answers))[0]] = given
        elif page.kind == "questionnaire":
            self.questionnaire = given
        elif page.kind == "rate":
            newest = MARKER.search(page.text, page.text.index('class="newest"'))
            place = tuple(map(int, newest.groups()))
            assert place not in self.answers, f"{place} was asked twice"
            self.answers[place] = given
            self.crowd.count("answers")

    def mishap(self, url, form, sent):
        """Sends something on a second connection, just before the form itself."""
        kind = self.rng.choice(["requests cut short", "responses dropped", "requests doubled", "old pages sent again"])
        if kind == "old pages sent again" and sent:
            form = self.rng.choice(sent).filled(self.rng)
        body = urlencode(form, doseq=True)
        with suppress(OSError, http.client.HTTPException), closing(self.connect()) as other:
            cut = self.rng.randrange(len(body)) if kind == "requests cut short" else None
            self.send(other, url, body, cut)
            self.crowd.count(kind)
            if kind == "requests doubled":
                try:
                    self.exchange(url, body)
                finally:
                    other.getresponse().read()
            elif kind == "old pages sent again":
                other.getresponse().read()
            else:
                time.sleep(self.rng.random() * 0.02)

    def fetch(self, url, form=None):
        """Tries until the server answers, as someone would who wants to be paid."""
        while True:
            try:
                response, text = self.exchange(url, form and urlencode(form, doseq=True))
            except (OSError, http.client.HTTPException):
                self.crowd.count("failed connections")
            else:
                if response.status in (302, 303):
                    return self.fetch(urljoin(url, response.headers["Location"]))
                if response.status < 500:
                    assert response.status == 200, f"status {response.status}"
                    return Page(url, response.status, text)
                self.crowd.count("server errors")
            self.crowd.pause(0.4)

    def exchange(self, url, body):
        try:
            self.send(self.connection, url, body)
            response = self.connection.getresponse()
            text = response.read().decode()
        except BaseException:
            self.connection.close()
            raise
        self.cookies |= (line.split(";")[0].split("=", 1) for line in response.headers.get_all("Set-Cookie", []))
        return response, text

    def connect(self):
        return http.client.HTTPConnection(urlsplit(self.door.url).netloc, timeout=60)

    def send(self, connection, url, body, cut=None):
        headers = {"Cookie": "; ".join(map("=".join, self.cookies.items()))}
        if body:
            headers |= {"Content-Type": "application/x-www-form-urlencoded", "Content-Length": len(body)}
        path = urlsplit(url)._replace(scheme="", netloc="").geturl()
        connection.request("POST" if body else "GET", path, body and body[:cut].encode(), headers)
