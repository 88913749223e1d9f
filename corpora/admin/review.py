"""The review queue's page. It is one form, so that every button brings along all that was typed."""

import hashlib

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils.http import urlencode

from corpora import cleaning, reviewing
from corpora.admin.showing import shown_parts
from corpora.models import Corpus, Text
from partwise.errors import Refused
from partwise.membership import researcher, visible
from partwise.pages import admin_page, number_in


def review_page(request: HttpRequest, pk: int, text_pk: int | None = None) -> HttpResponse:
    user = researcher(request)
    corpus = get_object_or_404(visible(Corpus.objects.all(), user), pk=pk)
    if request.method == "POST":
        try:
            return redirect(_act(request, corpus, text_pk))
        except Refused as error:
            messages.error(request, str(error))

    if not text_pk and (first := reviewing.next_in_queue(corpus)):
        return redirect(_url(corpus, first))
    text = get_object_or_404(corpus.texts, pk=text_pk) if text_pk else None
    parts = shown_parts(text.parts, text.experiencers) if text else []
    wordings = [_digest(part.editable) for part in parts]
    # After a refusal, an edit goes back into its editor, unless that part has changed meanwhile.
    edits, shown = _edits(request.POST), request.POST.get("wordings", "").split(",")
    may_edit = text and not text.is_frozen
    unplaced = []
    for number, typed in edits.items():
        is_as_shown = number <= len(wordings) and wordings[number - 1] == shown[number - 1]
        if may_edit and is_as_shown:
            parts[number - 1].typed = typed
        else:
            unplaced.append((number, typed))

    following = reviewing.next_in_queue(corpus, text) if text else None
    counts = corpus.status_counts()
    selected = min(edits, default=0) or number_in(request.GET.get("part")) or 1
    context = {
        "opts": Corpus._meta,
        "corpus": corpus,
        "text": text,
        "parts": parts,
        "wordings": ",".join(wordings),
        "unplaced": unplaced,
        "own_reason": request.POST.get("own_reason") or request.GET.get("reason", ""),
        "metadata": list(text.metadata.items()) if text else [],
        "selected": min(selected, len(parts)),
        "here": _url(corpus, text),
        "may_edit": may_edit,
        "planned": text and text.planned,
        "may_skip": following and following != text,
        "counts": counts,
        "reached": corpus.review_target and counts["accepted"] >= corpus.review_target,
        "reasons": reviewing.REASONS[corpus.kind],
        "last": reviewing.last_revision(corpus, user),
    }
    return admin_page(request, "corpora/review.html", f"Review {corpus.name}", **context)


def _act(request: HttpRequest, corpus: Corpus, text_pk: int | None) -> str:
    """Saves the edits and does what the button says, both or neither. Returns where to go next."""
    posted, user, edits = request.POST, researcher(request), _edits(request.POST)
    if "undo" in posted:
        return _undo(request, corpus, text_pk)
    text = get_object_or_404(corpus.texts, pk=text_pk)
    text.version = number_in(posted.get("version"))
    if "merge" in posted:
        text, number = reviewing.edit_and_merge(text, edits, number_in(posted["merge"]), user)
        return _same_page(text, number, posted)
    if "save" in posted:
        return _same_page(reviewing.edit_all(text, edits, user), number_in(posted["save"]), posted)
    with transaction.atomic():
        text = reviewing.edit_all(text, edits, user)
        if posted.get("action") == "accept":
            reviewing.accept(text, user)
        elif posted.get("action") != "skip":
            reviewing.reject(text, posted.get("reason") or posted.get("own_reason", ""), user)
    if edits:
        messages.success(request, f"Your edits to {text} are saved too.")
    return _url(corpus, reviewing.next_in_queue(corpus, text))


def _undo(request: HttpRequest, corpus: Corpus, text_pk: int | None) -> str:
    if _edits(request.POST):
        cause = "Nothing was undone, since an edit is not saved yet."
        raise Refused(f"{cause} Save it or take it back first.")
    last = reviewing.last_revision(corpus, researcher(request))
    if last is None or last.pk != number_in(request.POST["undo"]):
        raise Refused("That step is no longer your last, so it was not undone.")
    text = reviewing.undo(last)
    return _same_page(text, 1, request.POST) if text.pk == text_pk else _url(corpus, text)


def _edits(posted: QueryDict) -> dict[int, str]:
    """What differs from the wording that the page showed, by the part's number on that page."""
    pairs = zip(posted.getlist("typed"), posted.get("wordings", "").split(","), strict=False)
    return {at: typed for at, (typed, shown) in enumerate(pairs, 1) if _digest(typed) != shown}


def _digest(wording: str) -> str:
    """The same after a way through a browser, which changes line ends."""
    return hashlib.sha256(cleaning.visible(wording).strip().encode()).hexdigest()[:16]


def _same_page(text: Text, number: int, posted: QueryDict) -> str:
    query = {"part": str(number)}
    if reason := posted.get("own_reason"):
        query["reason"] = reason[: reviewing.MAX_REASON]
    return f"{_url(text.corpus, text)}?{urlencode(query)}"


def _url(corpus: Corpus, text: Text | None) -> str:
    return reverse("admin:corpora_review", args=[corpus.pk, text.pk] if text else [corpus.pk])
