"""HTTP calls to Prolific. No error that leaves here holds the token, an address or an ID."""

import re
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import parse_qsl, urljoin, urlsplit

from django.conf import settings

from partwise.errors import Refused

if TYPE_CHECKING:
    from requests import PreparedRequest, Response

PATIENCE_SECONDS = 20.0
BACK_OFF_SECONDS = (0.5, 1.0, 2.0, 4.0)
MAX_PAGES = 1000
MOST_FAILURES = 3
LONGEST_REASON = 500
NO_TOKEN = "This needs Prolific's API. Set PROLIFIC_API_TOKEN, and restart Partwise."
# The one path that is outside the API's own.
KEYS = "/.well-known/study/jwks.json"
# A time-out or a conflict leaves the outcome open, unlike the other 4xx statuses.
UNCLEAR_STATUSES = (408, 409)

Item = TypeVar("Item")


class Declined(Refused):
    """Prolific said no, so nothing happened there."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class Unreachable(Refused):
    """No clear answer came. A write may or may not have happened."""


class Busy(Unreachable):
    """Prolific has not acted, and may if it is asked later."""


class Client:
    """With `within`, someone is waiting: all calls share that many seconds, and none repeats."""

    def __init__(self, within: float | None = None) -> None:
        self.deadline = None if within is None else time.monotonic() + within

    def get(self, path: str, **query: str) -> dict[str, Any]:
        return as_object(self.send("GET", path, query=query))

    def post(self, path: str, body: Mapping[str, Any]) -> dict[str, Any]:
        return as_object(self.send("POST", path, body))

    def pages(self, path: str, **query: str) -> Iterator[list[dict[str, Any]]]:
        for _ in range(MAX_PAGES):
            page = self.get(path, **query)
            if not isinstance(page.get("results"), list):
                raise Unreachable("Prolific sent a list without results.")
            yield page["results"]
            links = page.get("_links") or {}
            following = (links.get("next") or {}).get("href")
            if not following:
                return
            # Only the link's query is used, so the token goes to no other address.
            query |= dict(parse_qsl(urlsplit(following).query))
        raise Unreachable(f"Prolific sent a list of more than {MAX_PAGES:,} pages.")

    def all(self, path: str, **query: str) -> list[dict[str, Any]]:
        rows = []
        for page in self.pages(path, **query):
            rows += page
        return rows

    def send(
        self,
        method: str,
        path: str,
        body: Mapping[str, Any] | None = None,
        *,
        query: Mapping[str, str] | None = None,
    ) -> "Response":
        """Only a 429 is tried again, since Prolific has not acted on it."""
        pauses = () if self.deadline else BACK_OFF_SECONDS
        response = self.attempt(method, path, body, query)
        for pause in pauses:
            if response.status_code != 429:
                break
            time.sleep(pause)
            response = self.attempt(method, path, body, query)
        check_status(response)
        return response

    def attempt(
        self,
        method: str,
        path: str,
        body: Mapping[str, Any] | None,
        query: Mapping[str, str] | None,
    ) -> "Response":
        import requests  # An installation without a token never needs it.

        if not settings.PROLIFIC_API_TOKEN:
            raise Refused(NO_TOKEN)
        seconds = PATIENCE_SECONDS if self.deadline is None else self.deadline - time.monotonic()
        if seconds <= 0:
            raise Unreachable("Prolific did not answer in time.")
        try:
            return requests.request(
                method,
                address_of(path),
                params=query,
                json=body,
                auth=authorise,
                timeout=seconds,
                allow_redirects=False,
            )
        except (requests.RequestException, ValueError) as error:
            # The library's message quotes the address, or the header that it could not send.
            raise Unreachable(f"Prolific did not answer ({type(error).__name__}).") from None


def for_each(items: Iterable[Item], step: Callable[[Item], object]) -> None:
    """Carry on past an item that fails, unless Prolific seems to be down.

    The first failure is raised at the end.
    """
    failures: list[Refused] = []
    unanswered = 0
    for item in items:
        try:
            step(item)
        except Refused as error:
            failures.append(error)
            if isinstance(error, Unreachable):
                unanswered += 1
        if unanswered == MOST_FAILURES:
            break
    if failures:
        raise failures[0]


def address_of(path: str) -> str:
    if path == KEYS:
        return urljoin(settings.PROLIFIC_API_URL, path)
    return settings.PROLIFIC_API_URL + path


def authorise(request: "PreparedRequest") -> "PreparedRequest":
    """As a plain header, the token would give way to a .netrc file."""
    request.headers["Authorization"] = f"Token {settings.PROLIFIC_API_TOKEN}"
    return request


def check_status(response: "Response") -> None:
    status = response.status_code
    if status == 429:
        raise Busy("Prolific is too busy at the moment (429).")
    if status == 401:
        raise Declined("Prolific does not accept the API token. Check PROLIFIC_API_TOKEN.", status)
    if 400 <= status < 500 and status not in UNCLEAR_STATUSES:
        raise Declined(f"Prolific refused: {reason(response)}", status)
    if status >= 300:
        raise Unreachable(f"Prolific answered with an error ({status}).")


def as_object(response: "Response") -> dict[str, Any]:
    try:
        body = response.json()
    except ValueError:
        body = None
    # Prolific's specification wraps some single objects in a list that its guides show bare.
    if isinstance(body, list) and body:
        body = body[0]
    if not isinstance(body, dict):
        raise Unreachable("Prolific sent an answer that cannot be read.")
    return body


def reason(response: "Response") -> str:
    """Prolific's own words, as one sentence that is safe to store and to show to any member."""
    try:
        body = as_object(response)
    except Unreachable:
        body = {}
    error = body["error"] if isinstance(body.get("error"), dict) else body
    detail = error.get("detail") or error.get("message") or error.get("title")
    words = flatten(detail or response.status_code)
    words = words.replace(settings.PROLIFIC_API_TOKEN, "[token]")
    words = re.sub(r"[0-9a-fA-F]{24,}", "[ID]", words)
    words = words.replace("\0", "")  # PostgreSQL cannot store it.
    return words[:LONGEST_REASON].rstrip(".") + "."


def flatten(detail: object) -> str:
    """An error's detail is a text, a list of texts, or such lists by field."""
    if isinstance(detail, dict):
        return " ".join(f"{field}: {flatten(messages)}" for field, messages in detail.items())
    if isinstance(detail, list):
        return " ".join(flatten(message) for message in detail)
    return str(detail)
