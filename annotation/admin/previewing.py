"""A protocol as annotators see it: one page beside the editor, or tried from start to end."""

from typing import NamedTuple

from django.contrib import messages
from django.db.models import Max
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from annotation.admin.pages import study_view
from annotation.models import Study
from annotation.planning.checklist import note_preview
from annotation.planning.texts import batches_of
from annotation.protocols.editing.controls import Effect
from annotation.protocols.schema import Protocol
from annotation.work.script import Reading, readings
from annotation.work.views import samples
from annotation.work.views.preview import preview

PREVIEW_TEXTS = 2
STAND_IN = Reading(None, ["The corpus has no usable text yet.", "One of its own will stand here."])


class Beside(NamedTuple):
    pages: list[samples.Sample]
    page: str
    markup: str


def page_beside(
    request: HttpRequest,
    study: Study,
    protocol: Protocol,
    effect: Effect | None,
    chosen: str,
) -> Beside:
    """The page that shows `effect`, or else the one that was chosen."""
    texts = first_texts(study, protocol) or [STAND_IN]
    pages = samples.samples_of(protocol, texts[0])
    sample = pages[0]
    for wanted in (effect, Effect(chosen), Effect("rate")):
        if wanted and (found := samples.showing(wanted, pages)):
            sample = found
            break
    planned = batches_of(study).filter(round__opened_at=None, round__paired=False)
    work = planned.aggregate(most=Max("work"))["most"] or protocol.capacity
    return Beside(pages, sample.name, samples.markup_of(sample, request, protocol, work))


def first_texts(study: Study, protocol: Protocol) -> list[Reading]:
    first = study.corpus.usable_texts().order_by("pk").values("pk")[:PREVIEW_TEXTS]
    texts = study.corpus.texts.filter(pk__in=first).order_by("pk")
    return readings(protocol, texts.values_list("pk", "parts", "experiencers"))


@study_view
def try_out(request: HttpRequest, study: Study) -> HttpResponse:
    """With `round`, that round's first batch and protocol. Otherwise the study's first texts."""
    batches = batches_of(study).select_related("round").order_by("pk")
    number = request.GET.get("round", "")
    if number.isdecimal() and (batch := batches.filter(round__number=number[:9]).first()):
        protocol, placements = batch.round.protocol, batch.placements.order_by("position")
        rows = placements.values_list("text", "text__parts", "text__experiencers")
        texts = readings(protocol, rows)
    else:
        protocol = study.protocol
        texts = first_texts(study, protocol)
    if not texts:
        empty = f"The corpus {study.corpus} has no usable text to show. Import or accept one first."
        messages.error(request, empty)
        return redirect("study", study.slug)
    # From the page after the welcome on, each has a step.
    if "step" in request.POST and protocol == study.protocol:
        note_preview(study)
    return preview(request, protocol, texts, gold=True)
