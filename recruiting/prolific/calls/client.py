"""HTTP calls to Prolific. No error that leaves here holds the token, an address or an ID."""

import re
import time
from collections.abc import Callable, Iterable, Iterator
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
NO_TOKEN = "This needs Prolific's API. Set PROLIFIC_API_TOKEN, and restart Partwise."
# The one path that is outside the API's own.
KEYS = "/.well-known/study/jwks.json"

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
    """With `within`, all calls together get that many seconds, and none is repeated: someone is waiting."""

    def __init__(self, within: float | None = None) -> None:
        self.deadline = None if within is None else time.monotonic() + within

    def get(self, path: str, **query: Any) -> dict[str, Any]:
        return as_object(self.send("GET", path, query=query))

    def post(self, path: str, **body: Any) -> dict[str, Any]:
        return as_object(self.send("POST", path, body))

    def pages(self, path: str, **query: Any) -> Iterator[list[dict[str, Any]]]:
        for _ in range(MAX_PAGES):
            page = self.get(path, **query)
            if not isinstance(page.get("results"), list):
                raise Unreachable("Prolific sent a list without results.")
            yield page["results"]
            following = ((page.get("_links") or {}).get("next") or {}).get("href")
            if not following:
                return
            # Only the link's query is used, so the token goes to no other address.
            query |= dict(parse_qsl(urlsplit(following).query))
        raise Unreachable(f"Prolific sent a list of more than {MAX_PAGES:,} pages.")

    def all(self, path: str, **query: Any) -> list[dict[str, Any]]:
        return [row for page in self.pages(path, **query) for row in page]

    def send(self, method: str, path: str, body: Any = None, *, query: Any = None) -> "Response":
        """Only a 429 is tried again, since Prolific has not acted on it."""
        pauses = iter(() if self.deadline else BACK_OFF_SECONDS)
        while (response := self.attempt(method, path, body, query)).status_code == 429:
            if (pause := next(pauses, None)) is None:
                raise Busy("Prolific is too busy at the moment (429).")
            time.sleep(pause)
        status = response.status_code
        if status == 401:
            raise Declined("Prolific does not accept the API token. Check PROLIFIC_API_TOKEN.", status)
        if 400 <= status < 500 and status not in (408, 409):  # A time-out or a conflict leaves the outcome open.
            raise Declined(f"Prolific refused: {reason(response)}", status)
        if status >= 300:
            raise Unreachable(f"Prolific answered with an error ({status}).")
        return response

    def attempt(self, method: str, path: str, body: Any, query: Any) -> "Response":
        import requests  # An installation without a token never needs it.

        if not settings.PROLIFIC_API_TOKEN:
            raise Refused(NO_TOKEN)
        seconds = PATIENCE_SECONDS if self.deadline is None else self.deadline - time.monotonic()
        if seconds <= 0:
            raise Unreachable("Prolific did not answer in time.")
        url = urljoin(settings.PROLIFIC_API_URL, path) if path == KEYS else settings.PROLIFIC_API_URL + path
        try:
            return requests.request(
                method, url, params=query, json=body, auth=authorise, timeout=seconds, allow_redirects=False
            )
        except (requests.RequestException, ValueError) as error:
            # The library's message quotes the address, or the header that it could not send.
            raise Unreachable(f"Prolific did not answer ({type(error).__name__}).") from None


def for_each(items: Iterable[Item], step: Callable[[Item], object]) -> None:
    """Carry on past an item that fails, unless Prolific seems to be down. The first failure is raised at the end."""
    failures: list[Refused] = []
    for item in items:
        try:
            step(item)
        except Refused as error:
            failures.append(error)
            if sum(isinstance(failure, Unreachable) for failure in failures) >= MOST_FAILURES:
                break
    if failures:
        raise failures[0]


def authorise(request: "PreparedRequest") -> "PreparedRequest":
    """As a plain header, the token would give way to a .netrc file."""
    request.headers["Authorization"] = f"Token {settings.PROLIFIC_API_TOKEN}"
    return request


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
    try:
        body = as_object(response)
    except Unreachable:
        body = {}
    error = body["error"] if isinstance(body.get("error"), dict) else body
    words = flatten(error.get("detail") or error.get("message") or error.get("title") or response.status_code)
    words = re.sub(r"[0-9a-fA-F]{24,}", "[ID]", words.replace(settings.PROLIFIC_API_TOKEN, "[token]"))
    return words.replace("\0", "")[:500].rstrip(".") + "."


def flatten(detail: Any) -> str:
    if isinstance(detail, dict):
        return " ".join(f"{field}: {flatten(messages)}" for field, messages in detail.items())
    return " ".join(map(flatten, detail)) if isinstance(detail, list) else str(detail)
