"""Trying a protocol as an annotator would. The place travels in the form, so nothing is stored."""

import hashlib
from collections.abc import Sequence
from dataclasses import asdict
from html import escape

from django.core import signing
from django.http import HttpRequest, HttpResponse

from annotation.planning import pay
from annotation.protocols.schema import Protocol
from annotation.work import flow
from annotation.work.layout import draw_layout
from annotation.work.pages.steps import Frame, step_page
from annotation.work.script import Reading, Script, work_by_part
from annotation.work.steps.base import Form, Moment, Place, Rejected
from annotation.work.views.common import (
    csrf_token,
    ending_page,
    posted_form,
    uncached,
    welcome_page,
)


def preview(
    request: HttpRequest, protocol: Protocol, texts: Sequence[Reading], *, gold: bool = False
) -> HttpResponse:
    """A whole view. The caller decides who may see these texts, and the gold ones."""
    script = script_for(protocol, texts, gold, request.GET.get("reveal", ""))
    try:
        place = Place(**signing.loads(request.POST.get("step", ""), salt=salt_of(script)))
    except signing.BadSignature:
        return before_the_first_step(request, script)
    at, form = flow.moment(script, place), posted_form(request)
    try:
        outcome = flow.advance(at, form, seconds=None)
    except Rejected as rejected:
        return show(request, at, rejected, form)
    following = flow.moment(script, outcome.place)
    if outcome.screened_out:
        return ending_page(request, protocol, {}, "screened_out")
    if following.step.kind == "end":
        return ending_page(request, protocol, {}, "finished")
    return show(request, following)


def script_for(protocol: Protocol, texts: Sequence[Reading], gold: bool, arm: str) -> Script:
    lengths = [len(text.parts) for text in texts]
    return Script(
        protocol,
        texts,
        layout=draw_layout(protocol, lengths, gold=gold, seed="preview"),
        capacity=sum(sum(work_by_part(protocol, text)) for text in texts),
        prefill=protocol.prefill != "never",
        seed="preview",
        reveal=arm if arm in protocol.reveal else protocol.reveal[0],
    )


def salt_of(script: Script) -> str:
    """A page from before the protocol or the texts changed no longer verifies, and starts over."""
    shown = (script.protocol, script.batch, script.layout)
    return hashlib.sha256(repr(shown).encode()).hexdigest()


def before_the_first_step(request: HttpRequest, script: Script) -> HttpResponse:
    protocol = script.protocol
    if "decline" in request.POST:
        return ending_page(request, protocol, {}, "declined")
    if "consent" in request.POST:
        return show(request, flow.moment(script, Place()))
    minutes = pay.estimate_minutes(protocol, script.capacity)
    reward = pay.reward_for(minutes, protocol.pay.hourly_rate)
    problems = ["consent"] if request.POST else []
    return welcome_page(request, protocol, minutes, reward, problems=problems, preview=True)


def show(
    request: HttpRequest, at: Moment, rejected: Rejected | None = None, form: Form | None = None
) -> HttpResponse:
    step = signing.dumps(asdict(at.place), salt=salt_of(at.script), compress=True)
    address = escape(request.get_full_path())
    frame = Frame(address, csrf_token(request), step, preview=True)
    return uncached(HttpResponse(step_page(at, frame, rejected, form)))
