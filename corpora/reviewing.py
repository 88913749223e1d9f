"""The review queue: accepting, rejecting and correcting texts, and undoing any of that."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from django.db import transaction
from django.db.models import Q

from corpora.cleaning import one_line, visible
from corpora.dialogues import CUSTOMER, Speakers, is_transcript, parse_transcript, spoken
from corpora.following import follow
from corpora.models import RANK_ORDER, Corpus, Revision, Text
from corpora.parts import Part, length_problem, part_text
from corpora.preparing import MAX_TEXT_LENGTH
from partwise.errors import Refused

MAX_REASON = 300
REASONS = {
    "narrative": ["Upsetting", "Unclear", "Several stories", "Waking commentary"],
    "dialogue": ["Upsetting", "Confusing", "Cut off"],
    "event": ["Upsetting", "Unclear", "Not an event"],
}
_REVISED = ("parts", "part_count", "experiencers", "status", "reason", "dropped_by", "original")


def next_in_queue(corpus: Corpus, after: Text | None = None) -> Text | None:
    """The best ranked text that waits for a decision. Past the end, the queue returns to those that were skipped."""
    waiting = corpus.texts.filter(status=Text.Status.KEPT).order_by(*RANK_ORDER)
    if after is None:
        return waiting.first()
    later = Q(score=after.score, pk__gt=after.pk)
    if after.score is not None:
        later |= Q(score__lt=after.score) | Q(score=None)
    return waiting.filter(later).first() or waiting.first()


def accept(text: Text, user: Any) -> Text:
    """This also brings back a text that the import dropped, if it has a valid length and no twin in use."""
    with _revising(text, user, "accept") as current:
        corpus = current.corpus
        if not current.parts:
            raise Refused(f"{current} is empty, so it cannot be accepted.")
        if problem := length_problem(current.part_count, corpus.min_parts, corpus.max_parts):
            raise Refused(f"{current} is {problem}. Merge or split its parts first.")
        if current.status in (Text.Status.DROPPED, Text.Status.REJECTED) and current.digest:
            in_use = corpus.texts.filter(digest=current.digest, status__in=[Text.Status.KEPT, Text.Status.ACCEPTED])
            if twin := in_use.first():
                raise Refused(f"{current} is a duplicate of {twin}. Reject that one first.")
        current.status, current.reason, current.dropped_by = Text.Status.ACCEPTED, "", ""
    return current


def reject(text: Text, reason: str, user: Any) -> Text:
    reason = one_line(reason)
    if not 0 < len(reason) <= MAX_REASON:
        raise Refused(f"Give a reason for rejecting {text}, in at most {MAX_REASON} characters.")
    with _revising(text, user, "reject") as current:
        current.status, current.reason, current.dropped_by = Text.Status.REJECTED, reason, ""
    return current


def merge(text: Text, number: int, user: Any) -> Text:
    """Join part `number`, counted from 1, with the one after it."""
    with _revising(text, user, "merge") as current:
        if not 1 <= number < len(current.parts):
            raise Refused(f"{current} has no part after part {number} to merge it with.")
        first, second = current.parts[number - 1 : number + 1]
        both_messages = isinstance(first, list) and isinstance(second, list)
        joined = first + second if both_messages else f"{part_text(first)} {part_text(second)}"
        _put(current, number, 2, [joined])
    return current


def edit(text: Text, number: int, typed: str, user: Any) -> Text:
    """Rewrite a part. A line break splits it, or in a dialogue a blank line. With nothing left, the part goes."""
    if len(typed) > MAX_TEXT_LENGTH:
        raise Refused(f"A text may have at most {MAX_TEXT_LENGTH:,} characters.")
    with _revising(text, user, "edit") as current:
        if not 1 <= number <= len(current.parts):
            raise Refused(f"{current} has no part {number}.")
        if isinstance(current.parts[number - 1], str):
            pieces: list[Part] = [line for line in map(one_line, visible(typed).split("\n")) if line]
        else:
            pieces = [_messages(block) for block in re.split(r"\n\s*\n", visible(typed).strip()) if block]
        if current.corpus.kind == Corpus.Kind.EVENT and len(pieces) > 1:
            raise Refused("An event has one part. Write it on one line.")
        _put(current, number, 1, pieces)
    return current


@transaction.atomic
def edit_all(text: Text, edits: Mapping[int, str], user: Any) -> Text:
    """Rewrite several parts, all or none. The last goes first, since a split moves those after it."""
    for number in sorted(edits, reverse=True):
        text = edit(text, number, edits[number], user)
    return text


@transaction.atomic
def edit_and_merge(text: Text, edits: Mapping[int, str], number: int, user: Any) -> tuple[Text, int]:
    """Save the edits, then merge where part `number` ended before them. Also returns the merged part's number."""
    text = edit_all(text, {later: typed for later, typed in edits.items() if later > number}, user)
    parts_after = text.part_count - number
    text = edit_all(text, {earlier: typed for earlier, typed in edits.items() if earlier <= number}, user)
    merged = text.part_count - parts_after
    if any(not one_line(edits[each]) for each in (number, number + 1) if each in edits):
        return text, merged  # One of the two was emptied, so the other is all there is to it.
    return merge(text, merged, user), merged


def editable(part: Part) -> str:
    """The part as `edit` reads it back unchanged."""
    return one_line(part) if isinstance(part, str) else part_text(part)


def _messages(block: str) -> Part:
    speakers = Speakers()
    messages = spoken(parse_transcript(block, speakers), speakers) if is_transcript(block, speakers) else []
    if not any(speaker == CUSTOMER for speaker, _ in messages):
        raise Refused("Each part must begin with Agent: or Customer:, and hold a message from the customer.")
    return messages


def _put(text: Text, number: int, replaced: int, pieces: list[Part]) -> None:
    parts = [*text.parts[: number - 1], *pieces, *text.parts[number - 1 + replaced :]]
    if not parts:
        raise Refused(f"That would leave nothing of {text}. Reject it instead.")
    if parts == text.parts:
        return
    try:
        text.experiencers = follow(text.experiencers, text.parts, parts)
    except Refused as error:
        raise Refused(f"{text} stays as it was: {error}") from error
    text.original = text.original or "\n".join(map(part_text, text.parts))
    text.parts, text.part_count = parts, len(parts)
    problem = length_problem(len(parts), text.corpus.min_parts, text.corpus.max_parts)
    if problem and (text.status in (Text.Status.KEPT, Text.Status.ACCEPTED) or text.dropped_by in ("edit", "length")):
        text.status, text.reason, text.dropped_by = Text.Status.DROPPED, problem, text.dropped_by or "edit"
    elif not problem and text.dropped_by == "edit":
        text.status, text.reason, text.dropped_by = Text.Status.KEPT, "", ""
    elif not problem and text.dropped_by == "length":
        # It never reached the later steps of the import, so it comes back only when someone accepts it.
        text.reason = "had the wrong length when it was imported"


def last_revision(corpus: Corpus, user: Any) -> Revision | None:
    return Revision.objects.filter(text__corpus=corpus, user=user).select_related("text").order_by("pk").last()


def undo(revision: Revision) -> Text:
    with transaction.atomic():
        text = _locked(revision.text)
        latest = text.revisions.order_by("pk").last()
        if latest and latest.pk == revision.pk:
            before = _state(text)
            for name, value in revision.before.items():
                setattr(text, name, value)
            _save(text, before)
            latest.delete()
            return text
    raise Refused(f"That step cannot be undone, since {text} has been changed again.")


@contextmanager
def _revising(seen: Text, user: Any, action: str) -> Iterator[Text]:
    """Yields the text under a lock, then checks and stores what was changed. `seen.version` is what the user saw."""
    with transaction.atomic():
        text = _locked(seen)
        if text.version != seen.version:
            raise Refused(f"{text} has changed since this page was loaded. Check it, and try again.")
        before = _state(text)
        yield text
        if _state(text) != before:
            _save(text, before)
            Revision.objects.create(text=text, user=user, action=action, before=before)


def _locked(text: Text) -> Text:
    # The corpus first, as an import and a plan take it.
    corpus = Corpus.objects.select_for_update(no_key=True).get(pk=text.corpus_id)
    return corpus.texts.select_for_update(no_key=True).get(pk=text.pk)


def _state(text: Text) -> dict[str, Any]:
    return {name: getattr(text, name) for name in _REVISED}


def _save(text: Text, before: dict[str, Any]) -> None:
    usable = text.corpus.usable_statuses
    leaves = text.status in (Text.Status.DROPPED, Text.Status.REJECTED) or (
        before["status"] in usable and text.status not in usable
    )
    if text.frozen and (leaves or text.parts != before["parts"]):
        raise Refused(f"{text} has been released to annotators or has annotations, so it stays as it is.")
    # A batch's size comes from the number of parts, and from the part in which each experiencer appears.
    resized = _shape(_state(text)) != _shape(before)
    if (leaves or resized) and text.planned:
        raise Refused(
            f"{text} is in a planned batch, so only its words can be corrected. "
            "To reject it or change its parts, discard the plan first."
        )
    text.version += 1
    text.save(update_fields=[*_REVISED, "version"])


def _shape(state: dict[str, Any]) -> tuple[int, list[int]]:
    return state["part_count"], [each["part"] if isinstance(each, dict) else 0 for each in state["experiencers"]]
