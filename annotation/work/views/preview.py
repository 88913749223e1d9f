"""Trying a protocol as an annotator would. The place travels in the form, signed, so nothing is stored."""

import hashlib
import math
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
from annotation.work.steps.base import Place, Rejected
from annotation.work.views.common import csrf_token, ending_page, posted_form, uncached, welcome_page


def preview(request: HttpRequest, protocol: Protocol, texts: Sequence[Reading], *, gold: bool = False) -> HttpResponse:
    """A whole view: the caller decides who may see these texts, and whether they may see the gold ones."""
    work = sum(sum(work_by_part(protocol, text)) for text in texts)
    layout = draw_layout(protocol, [len(text.parts) for text in texts], gold=gold, seed="preview")
    # The link can name one of the arms.
    reveal = next((arm for arm in protocol.reveal if arm == request.GET.get("reveal")), protocol.reveal[0])
    script = Script(protocol, texts, layout, work, prefill=protocol.prefill != "never", seed="preview", reveal=reveal)
    # A page from before the protocol or the texts changed no longer verifies, and starts over.
    salt = hashlib.sha256(repr((protocol, texts, layout)).encode()).hexdigest()
    rejected, form = None, None
    try:
        place = Place(**signing.loads(request.POST.get("step", ""), salt=salt))
        posted = posted_form(request)
        outcome = flow.advance(flow.moment(script, place), posted, seconds=math.inf)
    except signing.BadSignature:
        if "decline" in request.POST:
            return ending_page(request, protocol, {}, "declined")
        if "consent" not in request.POST:
            minutes = pay.estimate_minutes(protocol, work)
            reward = pay.reward_for(minutes, protocol.pay.hourly_rate)
            problems = ["consent"] if request.POST else []
            return welcome_page(request, protocol, minutes, reward, problems=problems, preview=True)
        place = Place()
    except Rejected as error:
        rejected, form = error, posted
    else:
        place = outcome.place
        if outcome.screened_out or flow.moment(script, place).step.kind == "end":
            return ending_page(request, protocol, {}, "screened_out" if outcome.screened_out else "finished")
    step = signing.dumps(asdict(place), salt=salt, compress=True)
    frame = Frame(escape(request.get_full_path()), csrf_token(request), step, seconds_shown=3600, preview=True)
    return uncached(HttpResponse(step_page(flow.moment(script, place), frame, rejected, form)))
