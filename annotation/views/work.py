"""An assignment's own address. It always shows the current step, and needs no session."""

import time

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect
from django.views.decorators.http import require_http_methods, require_safe

from annotation import answering, seats
from annotation.answering import Sitting, State
from annotation.flow import Rejected
from annotation.models import MAY_CONTINUE, Assignment, Status
from annotation.pages.steps import STALE, Frame, step_page
from annotation.views.common import csrf_token, ending_page, page, uncached


def load(token: str) -> tuple[Sitting, State]:
    try:
        sitting = answering.sitting_for(token)
        return sitting, answering.state_of(sitting)
    except Assignment.DoesNotExist:
        raise Http404 from None


@require_http_methods(["GET", "HEAD", "POST"])
def work(request: HttpRequest, token: str) -> HttpResponse:
    sitting, state = load(token)
    now, notice, rejected, form = time.time(), "", None, None
    if request.method == "POST":
        posted = dict(request.POST.lists())
        try:
            saved = answering.submit(sitting, state, posted, now)
        except Rejected as error:
            rejected, form = error, posted
        else:
            # A browser that navigated here is redirected, so that reloading is harmless. The page's script, which
            # posts in the background, gets the next page at once.
            if request.META.get("HTTP_SEC_FETCH_MODE") == "navigate":
                return HttpResponseRedirect(request.path, status=303)
            state, notice = (saved, "") if saved else (answering.state_of(sitting), STALE)
    if state.status not in MAY_CONTINUE:
        return ending_page(request, sitting.script.protocol, sitting.codes, state.status)
    frame = Frame(request.path, csrf_token(request), str(state.place.position), notice, now - state.shown_at)
    return uncached(HttpResponse(step_page(sitting.script, state.place, frame, rejected, form)))


@require_safe
def instructions(request: HttpRequest, token: str) -> HttpResponse:
    sitting, _ = load(token)
    return page(request, "reread", sitting.script.protocol)


@require_http_methods(["GET", "HEAD", "POST"])
def withdraw(request: HttpRequest, token: str) -> HttpResponse:
    sitting, state = load(token)
    if request.method == "POST":
        seats.release(Assignment.objects.get(pk=sitting.id), Status.WITHDRAWN)
    elif state.status in MAY_CONTINUE:
        return page(request, "withdraw", sitting.script.protocol, token=token)
    return redirect("work", token)
