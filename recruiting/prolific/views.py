"""The addresses that Prolific and its participants reach, with no login."""

import orjson
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods, require_POST

from annotation.models import Round
from annotation.work.script import Reading
from annotation.work.views.common import welcome_page
from annotation.work.views.preview import preview
from partwise.errors import Refused
from recruiting.prolific.following import webhooks
from recruiting.prolific.models import Hook

PLACEHOLDER = "In the study itself, a text appears here."


@require_http_methods(["GET", "HEAD", "POST"])
def example_preview(request: HttpRequest, token: str) -> HttpResponse:
    """Anyone with the round's link can open this, so it shows no real, gold or practice text."""
    round = get_object_or_404(Round, token=token)
    protocol = round.protocol.model_copy(update={"practice": (), "gold": ()})
    if request.method != "POST":
        return welcome_page(request, protocol, round.minutes, round.reward, preview=True)
    parts = [stage.part for stage in protocol.example] or [PLACEHOLDER]
    return preview(request, protocol, [Reading(0, parts)])


@csrf_exempt
@require_POST
def events(request: HttpRequest, workspace: str) -> HttpResponse:
    hook = get_object_or_404(Hook, workspace=workspace)
    timestamp = request.headers.get("X-Prolific-Request-Timestamp", "")
    signature = request.headers.get("X-Prolific-Request-Signature", "")
    if not webhooks.is_signed(hook, timestamp, request.body, signature):
        return HttpResponse(status=403)
    try:
        webhooks.receive(hook, orjson.loads(request.body))
    except orjson.JSONDecodeError:
        return HttpResponse(status=400)
    except Refused:
        return HttpResponse(status=503)  # Prolific sends it again.
    return HttpResponse(status=204)
