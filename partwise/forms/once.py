"""A form that arrives twice acts once, and shows its first outcome both times.

This rests on Django's convention that a view which has acted redirects. Any other response, such as
a preview or a form with errors, leaves no receipt. No transaction is held around the view, since on
SQLite it would keep annotators waiting while the view talks to Prolific or plans a study.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta

from django.contrib import messages
from django.contrib.messages.storage.base import Message
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.http.response import HttpResponseBase
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import salted_hmac

from partwise.forms.models import Receipt
from partwise.forms.sent import SentForm, fingerprint, page_in_between, page_of

# How long after its first arrival a repeat waits for the outcome.
PATIENCE = timedelta(seconds=30)
# Messages may name someone who is erased later, so they go long before the receipt does.
KEEP_MESSAGES = timedelta(minutes=15)
KEEP_RECEIPTS = timedelta(days=30)
# Tells static/partwise/forms.js that a page's form has taken effect, so that its draft can go.
SAVED_COOKIE = "partwise_saved"
SAVED_LENGTH = 16
REPEATED = "This form had been sent already, so nothing was done a second time."


@dataclass
class Arrival:
    receipt: Receipt
    is_first: bool
    shows_secret: bool = False


def act_once(request: HttpRequest, view: Callable[[], HttpResponseBase]) -> HttpResponseBase:
    arrival = _arrive(fingerprint(request, "receipt"))
    request.arrival = arrival  # type: ignore[attr-defined]
    receipt = arrival.receipt
    if arrival.is_first:
        response = _act(request, arrival, view)
    elif receipt.state != Receipt.State.DONE:
        return _outcome_unknown(request, receipt)
    else:
        _repeat_messages(request, receipt)
        response = HttpResponseRedirect(receipt.location) if receipt.location else view()
    refused = any(message.level >= messages.ERROR for message in receipt.messages or [])
    if receipt.state == Receipt.State.DONE and not refused:
        saved = page_of(request)[:SAVED_LENGTH]
        path = reverse("admin:index")
        response.set_cookie(SAVED_COOKIE, saved, KEEP_RECEIPTS, path=path, samesite="Lax")
    return response


def _arrive(key: str) -> Arrival:
    """Of requests that arrive together, in any processes, the primary key lets one be first."""
    while True:
        receipt, is_first = Receipt.objects.get_or_create(key=key)
        overdue = timezone.now() > receipt.created_at + PATIENCE
        if is_first or overdue or receipt.state != Receipt.State.RUNNING:
            return Arrival(receipt, is_first)
        time.sleep(0.05)


def _act(
    request: HttpRequest, arrival: Arrival, view: Callable[[], HttpResponseBase]
) -> HttpResponseBase:
    receipt = arrival.receipt
    earlier = len(_waiting_messages(request))
    try:
        response = view()
    except (Http404, PermissionDenied):
        receipt.delete()
        raise
    except Exception:
        receipt.state = Receipt.State.FAILED
        receipt.save()
        raise
    if response.has_header("Location"):
        receipt.location = response["Location"]
        receipt.messages = _waiting_messages(request)[earlier:]
    elif not arrival.shows_secret:
        receipt.delete()
        return response
    receipt.state = Receipt.State.DONE
    receipt.save()
    return response


def _waiting_messages(request: HttpRequest) -> list[Message]:
    """They stay waiting, though reading them would mark them as shown."""
    storage = messages.get_messages(request)
    waiting = list(storage)
    storage.used = False  # type: ignore[union-attr]
    return waiting


def _repeat_messages(request: HttpRequest, receipt: Receipt) -> None:
    # The browser may or may not have taken the first response's cookie before it gave up on it.
    waiting = _waiting_messages(request)
    for message in [*(receipt.messages or []), Message(messages.INFO, REPEATED)]:
        if message not in waiting:
            messages.add_message(request, message.level, message.message)


def _outcome_unknown(request: HttpRequest, receipt: Receipt) -> HttpResponse:
    running = receipt.state == Receipt.State.RUNNING
    form = SentForm.of(request)
    page = page_in_between(request, form, "unknown", "This form was sent before", running=running)
    page.status_code = 409
    return page


@dataclass
class Secret:
    value: str
    is_new: bool
    age: timedelta


def secret_for(request: HttpRequest) -> Secret | None:
    """For a view that shows a secret and so cannot redirect. It is called for repeats too.

    The secret is derived from the request, whose page name is random and is stored nowhere. So a
    repeat can show it again, and nobody can work it out from the database and the server's key.
    Returns None for a request that came from no page.
    """
    arrival: Arrival | None = getattr(request, "arrival", None)
    if arrival is None:
        return None
    arrival.shows_secret = True
    made = arrival.receipt.created_at
    # With the time in it, a form that outlives its receipt cannot bring back a revoked secret.
    value = salted_hmac(fingerprint(request, "secret"), made.isoformat(), algorithm="sha256")
    return Secret(value.hexdigest(), arrival.is_first, timezone.now() - made)


def forget_old() -> None:
    """For the scheduler. It reads first, since on SQLite even an idle write takes the one lock."""
    now = timezone.now()
    expired = Receipt.objects.filter(created_at__lt=now - KEEP_RECEIPTS)
    if expired.exists():
        expired.delete()
    told = Receipt.objects.filter(created_at__lt=now - KEEP_MESSAGES, messages__isnull=False)
    if told.exists():
        told.update(messages=None)
