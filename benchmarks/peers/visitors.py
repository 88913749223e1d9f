"""One annotator of each tool, making the requests that its own page makes.

A step saves eleven answers and gets the next page.
"""

import asyncio
import json
import random
import re
import secrets
import time
from urllib.parse import urlencode, urlsplit

from benchmarks.peers import material

FORM = "application/x-www-form-urlencoded"


class Visitor:
    """A small HTTP client with one kept connection, so that the driver leaves the cores to the server."""

    def __init__(self, site, waits=None):
        """`waits` collects the seconds that each request takes, with its redirects."""
        self.waits = [] if waits is None else waits
        self.site, self.name, self.cookies, self.streams = site, secrets.token_hex(12), {}, None

    def close(self):
        if self.streams:
            self.streams[1].close()
        self.streams = None

    async def request(self, *arguments):
        start = time.perf_counter()
        await self.follow(*arguments)
        self.waits.append(time.perf_counter() - start)

    async def follow(self, path, body="", content_type=FORM, extra=""):
        """A GET, or with a body a POST. Follows redirects, and leaves the result in `path` and `page`."""
        cookies = "; ".join(map("=".join, self.cookies.items()))
        head = (
            f"{'POST' if body else 'GET'} {path} HTTP/1.1\r\nHost: 127.0.0.1:{self.site.port}\r\nCookie: {cookies}\r\n"
        )
        message = f"{head}{extra}Content-Type: {content_type}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
        reused = bool(self.streams)
        try:
            status, headers = await self.exchange(message)
        except (asyncio.IncompleteReadError, ConnectionError):
            self.close()
            if not reused:
                raise
            status, headers = await self.exchange(message)  # As a browser does when the server dropped an idle line.
        if "location" in headers:
            return await self.follow(urlsplit(headers["location"])._replace(scheme="", netloc="").geturl())
        assert status == 200, f"status {status}"
        self.path = path

    async def exchange(self, message):
        self.streams = self.streams or await asyncio.open_connection("127.0.0.1", self.site.port)
        reader, writer = self.streams
        writer.write(message)
        first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1").strip().split("\r\n")
        fields = [(name.lower(), value.strip()) for name, _, value in (line.partition(":") for line in lines)]
        self.cookies |= dict(value.split(";")[0].split("=", 1) for name, value in fields if name == "set-cookie")
        headers, self.page = dict(fields), b""
        if "content-length" in headers:
            self.page = await reader.readexactly(int(headers["content-length"]))
        else:
            while chunk := (await reader.readexactly(int(await reader.readline(), 16) + 2))[:-2]:
                self.page += chunk
        if headers.get("connection") == "close":
            self.close()
        return int(first.split()[1]), headers

    def find(self, pattern):
        match = re.search(pattern, self.page)
        return match and match[1].decode()

    @staticmethod
    def answers():
        return {"emotion": random.choice(material.EMOTIONS)} | {
            key: random.randint(1, 5) for key in material.APPRAISALS
        }

    async def between(self):
        """Pages that are no step. They are not counted, but the server has to serve them."""


class Partwise(Visitor):
    async def post(self, **values):
        step, token = self.find(rb'name="step" value="(\d+)"'), self.find(rb'middlewaretoken" value="(\w+)"')
        await self.request(self.path, urlencode({"csrfmiddlewaretoken": token, "step": step, **values}))
        assert self.find(rb'name="step" value="(\d+)"') != step, "did not advance"

    async def arrive(self):
        await self.request(f"{self.site.entry}?PROLIFIC_PID={self.name}&SESSION_ID=s{self.name}")
        assert b"<form" in self.page, "no seat left"
        await self.post(consent="yes")
        await self.post()

    async def step(self):
        await self.post(**self.answers())

    async def between(self):
        while b'name="emotion"' not in self.page and b"<form" in self.page:
            await self.post(confidence=3)
        return b"<form" not in self.page


class Otree(Visitor):
    async def arrive(self):
        await self.request(f"{self.site.entry}?participant_label={self.name}&welcome_page_ok=1")

    async def step(self):
        before = self.path
        await self.request(before, urlencode(self.answers()))
        assert self.path != before, "did not advance"


class Potato(Visitor):
    ITEM = rb'id="instance_id"[^>]*value="(\w+)"'

    async def arrive(self):
        await self.request(f"/?PROLIFIC_PID={self.name}")

    async def step(self):
        item, labels = self.find(self.ITEM), {f"{key}:{value}": str(value) for key, value in self.answers().items()}
        saved = {"instance_id": item, "annotations": labels, "span_annotations": []}
        await self.request("/updateinstance", json.dumps(saved), "application/json")
        assert json.loads(self.page)["status"] != "error", "not saved"
        moved = json.dumps({"instance_id": item, "action": "next_instance"})
        await self.request("/annotate", moved, "application/json", "X-Potato-Navigation: 1\r\n")
        await self.request("/annotate")
        assert self.find(self.ITEM) != item, "did not advance"


class Bare(Visitor):
    async def arrive(self):
        await self.step()

    async def step(self):
        await self.request(f"/{random.randint(1, material.PARTS)}", urlencode(self.answers()))
