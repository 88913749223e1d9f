"""An assignment's own address. It always shows the current step, and needs no session."""

import time

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect
from django.utils.translation import gettext_noop
from django.views.decorators.http import require_http_methods, require_safe

from annotation.models import MAY_CONTINUE, Assignment, Status
from annotation.work import answering, flow, seats
from annotation.work.answering import State
from annotation.work.pages.steps import Frame, step_page
from annotation.work.sittings import Sitting, sitting_for
from annotation.work.steps.base import Form, Rejected
from annotation.work.steps.naming import UNSCRIPTED
from annotation.work.views.common import (
    csrf_token,
    ending_page,
    page,
    posted_form,
    recruiters_page,
    uncached,
)

REPEATED = gettext_noop("That page was already saved. This is where you are now.")
CHANGED = gettext_noop(
    "That page was already saved, and a saved answer cannot change. "
    "Your first answer stays, and the change that you just sent was not stored."
)
OUT_OF_DATE = gettext_noop("That page was out of date, so what you just sent was not stored.")
SEAT_LOST = gettext_noop(
    "This batch has gone to someone else meanwhile. You can finish it, "
    "or withdraw from it and take another."
)
# A page that was first shown this long ago has been left, and come back to.
BREAK_SECONDS = 600


def load(token: str) -> tuple[Sitting, State]:
    try:
        sitting = sitting_for(token)
        return sitting, answering.state_of(sitting)
    except Assignment.DoesNotExist:
        raise Http404 from None


@require_http_methods(["GET", "HEAD", "POST"])
def work(request: HttpRequest, token: str) -> HttpResponse:
    sitting, state = load(token)
    now, notice, rejected, form = time.time(), "", None, None
    if sitting.renews_lease and is_coming_back(state, now):
        notice = "" if seats.renew(sitting.id, sitting.study_id) else SEAT_LOST
        if request.method == "GET":
            answering.show_again(sitting, state, now)
    if request.method == "POST":
        posted = posted_form(request)
        try:
            saved = answering.submit(sitting, state, posted, now)
        except Rejected as error:
            rejected, form = error, posted
        else:
            if saved is None:
                state = answering.state_of(sitting)
                notice = why_not_stored(posted, state)
            elif UNSCRIPTED in posted:
                # So that reloading the next page sends nothing.
                return HttpResponseRedirect(request.path, status=303)
            else:
                state = saved
    if state.status not in MAY_CONTINUE:
        notice = CHANGED if notice == CHANGED else ""
        protocol = sitting.script.protocol
        return ending_page(request, protocol, sitting.codes, state.status, notice, sitting.id)
    at = flow.moment(sitting.script, state.place)
    seconds_shown = answering.seconds_shown(state, now)
    frame = Frame(request.path, csrf_token(request), str(at.place.position), notice, seconds_shown)
    return uncached(HttpResponse(step_page(at, frame, rejected, form)))


def is_coming_back(state: State, now: float) -> bool:
    if state.status == Status.ACTIVE:
        return now - state.shown_at > BREAK_SECONDS
    return state.status in MAY_CONTINUE


def why_not_stored(form: Form, state: State) -> str:
    if answering.checksum(form) == state.place.saved:
        return REPEATED
    earlier_steps = map(str, range(state.place.position))
    return CHANGED if "".join(form.get("step", ())) in earlier_steps else OUT_OF_DATE


@require_safe
def instructions(request: HttpRequest, token: str) -> HttpResponse:
    sitting, _ = load(token)
    return page(request, "annotation/work/reread", sitting.script.protocol)


@require_http_methods(["GET", "HEAD", "POST"])
def withdraw(request: HttpRequest, token: str) -> HttpResponse:
    sitting, state = load(token)
    if request.method == "POST":
        seats.release(Assignment.objects.get(pk=sitting.id), Status.WITHDRAWN)
    elif state.status in MAY_CONTINUE:
        return recruiters_page(request, "withdraw", sitting.script.protocol, token=token)
    return redirect("work", token)
