"""Editing a study's protocol, and trying it as an annotator."""

import difflib
import hashlib

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from annotation.admin.pages import study_page, study_view
from annotation.models import Batch, Study
from annotation.protocols.doubts import refuse_doubtful
from annotation.protocols.problems import line_of
from annotation.studies import FROZEN_KEYS, change_protocol, lock
from annotation.work.script import readings
from annotation.work.views.preview import preview
from partwise.errors import Refused

PREVIEW_TEXTS = 2
CHANGED = "The protocol was changed meanwhile, by someone else or in another tab. Save again to replace that version."


@study_view
def edit(request: HttpRequest, study: Study) -> HttpResponse:
    source, version, problem, difference = study.protocol_source, version_of(study), "", ""
    if request.method == "POST":
        source, version = request.POST.get("source", "").replace("\r\n", "\n"), request.POST.get("version", "")
        try:
            with transaction.atomic():
                stored = lock(study.pk)
                if source != stored.protocol_source:
                    if version != version_of(stored):
                        version, difference = version_of(stored), difference_of(stored.protocol_source, source)
                        raise Refused(CHANGED)
                    refuse_doubtful(source, known=stored.protocol_source)
                    terms = change_protocol(study, source, request.user)
                    if terms:
                        messages.warning(request, terms)
        except Refused as error:
            problem = str(error)
        else:
            if "preview" in request.POST:
                return redirect("study_preview", study.slug)
            messages.success(request, "The protocol is saved.")
            return redirect(request.path)
    context = {
        "source": source,
        "version": version,
        "problem": problem,
        "difference": difference,
        "line": problem and line_of(problem, source),
        "frozen": FROZEN_KEYS if study.assignments.exists() or study.rounds.exclude(opened_at=None).exists() else (),
    }
    return study_page(request, study, "annotation/admin/protocol.html", "Protocol", "protocol", **context)


def version_of(study: Study) -> str:
    return hashlib.sha256(study.protocol_source.encode()).hexdigest()


def difference_of(stored: str, typed: str) -> str:
    lines = difflib.unified_diff(stored.splitlines(), typed.splitlines(), "stored", "yours", n=1, lineterm="")
    return "\n".join(lines)


@study_view
def try_out(request: HttpRequest, study: Study) -> HttpResponse:
    """With `round`, that round's first batch and protocol. Otherwise the current protocol on the first texts."""
    batches = Batch.objects.filter(round__study=study).select_related("round").order_by("pk")
    number = request.GET.get("round", "")
    if number.isdecimal() and (batch := batches.filter(round__number=number[:9]).first()):
        protocol = batch.round.protocol
        rows = list(batch.placements.order_by("position").values_list("text", "text__parts", "text__experiencers"))
    else:
        protocol = study.protocol
        first = study.corpus.usable_texts().order_by("pk").values("pk")[:PREVIEW_TEXTS]
        rows = list(study.corpus.texts.filter(pk__in=first).order_by("pk").values_list("pk", "parts", "experiencers"))
    if not rows:
        messages.error(request, f"The corpus {study.corpus} has no usable text to show. Import or accept one first.")
        return redirect("study", study.slug)
    texts = readings(protocol, rows)
    return preview(request, protocol, texts, gold=True)
