"""The review queue's page."""

from typing import Any

from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from corpora import reviewing
from corpora.admin.showing import shown_parts
from corpora.models import Corpus, Text
from partwise.errors import Refused
from partwise.membership import visible


def review_page(request: HttpRequest, pk: int, text_pk: int | None = None) -> HttpResponse:
    user = request.user
    corpus = get_object_or_404(visible(Corpus.objects.all(), user), pk=pk)
    text = get_object_or_404(corpus.texts, pk=text_pk) if text_pk else reviewing.next_in_queue(corpus)
    if text and not text_pk and request.method != "POST":
        return redirect(_url(corpus, text))

    parts = shown_parts(text.parts, text.experiencers) if text else []
    selected = _number(request.POST.get("part") or request.GET.get("part")) or 1
    if request.method == "POST":
        try:
            return redirect(_act(corpus, text_pk, request.POST, user))
        except Refused as error:
            messages.error(request, str(error))
            unchanged = text and text.version == _number(request.POST.get("version"))
            if unchanged and request.POST.get("action") == "edit" and selected <= len(parts):
                parts[selected - 1] |= {"editable": request.POST.get("typed", ""), "open": True}

    following = reviewing.next_in_queue(corpus, text) if text else None
    counts = corpus.status_counts()
    context = {
        **admin.site.each_context(request),
        "title": f"Review {corpus.name}",
        "opts": Corpus._meta,
        "corpus": corpus,
        "text": text,
        "parts": parts,
        "metadata": list(text.metadata.items()) if text else [],
        "selected": min(selected, len(parts)),
        "here": _url(corpus, text),
        "may_edit": text and not text.frozen,
        "planned": text and text.planned,
        "skip_url": _url(corpus, following) if following and following != text else "",
        "counts": counts,
        "reached": corpus.review_target and counts["accepted"] >= corpus.review_target,
        "reasons": reviewing.REASONS[corpus.kind],
        "last": reviewing.last_revision(corpus, user),
    }
    return render(request, "corpora/review.html", context)


def _act(corpus: Corpus, text_pk: int | None, posted: QueryDict, user: Any) -> str:
    """Does what the form asks, and returns where to go next."""
    action, number = posted.get("action"), _number(posted.get("part"))
    if action == "undo":
        last = reviewing.last_revision(corpus, user)
        if last is None or last.pk != _number(posted.get("revision")):
            raise Refused("That step is no longer your last, so it was not undone.")
        return _url(corpus, reviewing.undo(last))
    seen = get_object_or_404(corpus.texts, pk=text_pk)
    seen.version = _number(posted.get("version"))
    if action == "merge":
        return f"{_url(corpus, reviewing.merge(seen, number, user))}?part={number}"
    if action == "edit":
        return f"{_url(corpus, reviewing.edit(seen, number, posted.get('typed', ''), user))}?part={number}"
    if action == "accept":
        reviewing.accept(seen, user)
    else:
        reviewing.reject(seen, posted.get("reason", ""), user)
    return _url(corpus, reviewing.next_in_queue(corpus, seen))


def _url(corpus: Corpus, text: Text | None) -> str:
    return reverse("admin:corpora_review", args=[corpus.pk, text.pk] if text else [corpus.pk])


def _number(value: str | None) -> int:
    return int(value) if value and value.isdecimal() and len(value) < 19 else 0
