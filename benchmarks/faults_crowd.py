"""Simulated annotators on a bad network, who keep their own record of what the server acknowledged."""

import http.client
import random
import threading
import time
from collections import Counter
from contextlib import closing, suppress
from urllib.parse import urlencode, urljoin, urlsplit

from tests.annotators import Page

MISHAP_CHANCE = 0.04
LEAVE_CHANCE = 0.002


class Stopped(Exception):
    pass


class Crowd:
    """New annotators keep arriving, `size` at a time, until each of the `texts` has been finished by someone."""

    def __init__(self, entry_url, texts, size, seed):
        self.entry_url, self.texts = entry_url, texts
        self.people, self.problems, self.finished = [], [], set()
        self.counts, self.lock, self.stopping = Counter(), threading.Lock(), threading.Event()
        # They pause at this many answers, so that the work cannot run out before the faults do.
        self.allowance = 0
        self.threads = [threading.Thread(target=self.arrive, args=(f"{seed}:{n}",), daemon=True) for n in range(size)]

    def count(self, name):
        with self.lock:
            self.counts[name] += 1

    def pause(self, seconds):
        if self.stopping.wait(seconds):
            raise Stopped

    def arrive(self, seed):
        rng = random.Random(seed)
        try:
            while len(self.finished) < self.texts:
                person = Person(self, random.Random(rng.random()))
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
    def __init__(self, crowd, rng):
        self.crowd, self.rng, self.cookies = crowd, rng, {}
        self.prolific_id = f"{rng.getrandbits(96):024x}"
        self.connection = self.connect()
        # The acknowledged forms: by (text, part) for answers, and by text for confidence.
        self.answers, self.confidence, self.code = {}, {}, None

    def work(self):
        crowd, rng, sent = self.crowd, self.rng, []
        page = self.fetch(f"{crowd.entry_url}?PROLIFIC_PID={self.prolific_id}&SESSION_ID=s{self.prolific_id}")
        if page.action:
            page = self.fetch(page.action, page.filled(rng))
        if not page.action:
            return crowd.pause(0.5)  # Every seat is taken, until a lease runs out.
        crowd.people.append(self)
        while page.action:
            while crowd.counts["answers"] >= crowd.allowance:
                crowd.pause(0.05)
            if rng.random() < LEAVE_CHANCE:
                return crowd.count("annotators who left")
            form = page.filled(rng)
            if rng.random() < MISHAP_CHANCE:
                self.mishap(page.action, form, sent)
            following = self.fetch(page.action, form)
            step = int(form["step"][0])
            if following.action and int(following.untouched()["step"][0]) != step + 1:
                raise AssertionError(f"step {step} led to step {following.untouched()['step']}")
            self.note(page, form)
            sent.append(page)
            page = following
        self.code = page.code or "missing"
        crowd.finished.update(text for text, _ in self.answers)

    def note(self, page, form):
        if "confidence" in form:
            self.confidence[next(reversed(self.answers))[0]] = float(form["confidence"][0])
        elif page.kind == "rate":
            self.answers[max(page.markers)] = {name: form[name][0] for name in page.choices()}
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
        return http.client.HTTPConnection(urlsplit(self.crowd.entry_url).netloc, timeout=60)

    def send(self, connection, url, body, cut=None):
        headers = {"Cookie": "; ".join(map("=".join, self.cookies.items()))}
        if body:
            headers |= {"Content-Type": "application/x-www-form-urlencoded", "Content-Length": len(body)}
        path = urlsplit(url)._replace(scheme="", netloc="").geturl()
        connection.request("POST" if body else "GET", path, body and body[:cut].encode(), headers)
