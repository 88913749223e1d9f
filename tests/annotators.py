"""An annotator who knows only what the pages say. It works with Django's test client, and with a requests session."""

import html
import random
import re
import secrets
from collections import deque
from urllib.parse import urljoin, urlsplit

TAG = re.compile(r"<(?:input|textarea)\s[^>]*>")
ATTRIBUTE = re.compile(r'([\w-]+)(?:="([^"]*)")?')
CHECK_WORDS = "attention check|Aufmerksamkeitstest|test d’attention|prueba de atención|aandachtscontrole"
CHECK = re.compile(rf"(?:{CHECK_WORDS}).*?<strong>(.*?)</strong>", re.S)
MARKER = re.compile(r"T(\d+)P(\d+)X")


class Page:
    def __init__(self, url, status, text):
        self.url, self.status, self.text = url, status, text
        form = re.search(r'<form method="post" action="([^"]*)".*?</form>', text, re.S)
        self.action = form and urljoin(url, html.unescape(form[1]))
        self.inputs = [dict(ATTRIBUTE.findall(tag)) for tag in TAG.findall(form[0])] if form else []
        self.inputs = [field for field in self.inputs if "name" in field]

    @property
    def kind(self):
        if not self.action:
            return "end"
        if self.action.endswith("/next/"):
            return "between"
        if CHECK.search(self.text):
            return "check"
        if step := re.search(r'<main class="step (\w+)', self.text):
            return step[1]
        if 'class="personal"' in self.text:
            return "questionnaire"
        return next((name for name in ("consent", "feedback") if f'name="{name}"' in self.text), "instructions")

    @property
    def markers(self):
        return [(int(text), int(part)) for text, part in MARKER.findall(self.text)]

    @property
    def code(self):
        found = re.search(r"complete\?cc=(\w+)", self.text)
        return found and found[1]

    def untouched(self):
        """What a browser would post if nothing were changed."""
        data = {}
        for field in self.inputs:
            if field.get("type") not in ("radio", "checkbox") or "checked" in field:
                data.setdefault(field["name"], []).append(html.unescape(field.get("value", "")))
        return data

    def choices(self):
        found = {}
        for field in self.inputs:
            if field.get("type") in ("radio", "checkbox") and field["name"] not in ("word", "kept"):
                found.setdefault(field["name"], []).append(field["value"])
            elif field.get("type") == "number":
                found[field["name"]] = list(map(str, range(int(field["min"]), int(field["max"]) + 1)))
        return found

    def asked_for(self):
        """The field and value that an attention check wants."""
        label = CHECK.search(self.text)[1]
        box = re.search(rf'name="(\w+)" value="([^"]*)"[^>]*><span>{re.escape(label)} ?<', self.text)
        return box.groups() if box else (next(iter(self.choices())), label)

    def filled(self, rng, attentive=True):
        data = self.untouched() | {name: [rng.choice(values)] for name, values in self.choices().items()}
        if self.kind == "check":
            name, wanted = self.asked_for()
            data[name] = [wanted if attentive else next(value for value in self.choices()[name] if value != wanted)]
        return data


class Annotator:
    def __init__(self, entry_url, client=None, prolific_id=None, session_id=None, attentive=True):
        if client is None:
            from django.test import Client

            client = Client(enforce_csrf_checks=True)
        self.client, self.attentive = client, attentive
        self.prolific_id, self.session_id = prolific_id or secrets.token_hex(12), session_id or secrets.token_hex(12)
        self.link = f"{entry_url}?PROLIFIC_PID={self.prolific_id}&STUDY_ID=study&SESSION_ID={self.session_id}"
        self.rng = random.Random(self.prolific_id)
        self.seen = deque(maxlen=500)

    @classmethod
    def at(cls, link, client=None):
        """Someone with a personal or a public link, to which nothing is added."""
        person = cls("", client)
        person.link = link
        return person

    def fetch(self, url, data=None):
        if hasattr(self.client, "mount"):
            response = self.client.request("POST" if data else "GET", url, data=data, timeout=60)
            url = response.url
        else:
            path = urlsplit(url)._replace(scheme="", netloc="").geturl()
            response = self.client.post(path, data, follow=True) if data else self.client.get(path, follow=True)
            url = response.redirect_chain[-1][0] if response.redirect_chain else path
        self.page = Page(url, response.status_code, response.text)
        self.seen.append(self.page)
        return self.page

    def arrive(self):
        return self.fetch(self.link)

    def submit(self, **values):
        """Answer the current page at random, apart from `values`."""
        return self.fetch(self.page.action, self.page.filled(self.rng, self.attentive) | values)

    def start(self):
        """Arrive, consent and pass the instructions, as far as the pages allow."""
        self.arrive()
        for kind in ("consent", "questionnaire", "instructions"):
            if self.page.kind == kind:
                self.submit()
        return self

    def until(self, kind):
        for _ in range(1000):
            if self.page.kind in (kind, "end"):
                return self.page
            self.submit()
        raise AssertionError(f"stuck on {self.page.text}")

    def finish(self):
        return self.until("end")

    def withdraw(self):
        self.fetch(f"{self.page.action}withdraw/")
        return self.submit()
