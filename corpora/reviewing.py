"""The review queue: accepting, rejecting and correcting texts, and undoing any of that."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q

from corpora.cleaning import one_line, visible
from corpora.experiencers import Experiencer
from corpora.following import follow
from corpora.models import RANK_ORDER, Corpus, Revision, Text
from corpora.parts import CUSTOMER, Part, length_problem, part_text, part_words, speakers_of
from corpora.preparing import MAX_TEXT_LENGTH
from corpora.readers.transcripts import read_sides
from corpora.speakers import MAX_NAME_LENGTH, Speakers
from partwise.errors import Refused

MAX_REASON = 300
REASONS = {
    "narrative": ["Upsetting", "Unclear", "Several stories", "Waking commentary"],
    "dialogue": ["Upsetting", "Confusing", "Cut off"],
    "conversation": ["Upsetting", "Confusing", "Cut off"],
    "event": ["Upsetting", "Unclear", "Not an event"],
}
_IN_USE = (Text.Status.KEPT, Text.Status.ACCEPTED)
_LEFT_OUT = (Text.Status.DROPPED, Text.Status.REJECTED)


class _State(NamedTuple):
    """What a review can change in a text."""

    parts: list[Part]
    part_count: int
    experiencers: list[Experiencer]
    status: str
    reason: str
    dropped_by: str
    original: str


def next_in_queue(corpus: Corpus, after: Text | None = None) -> Text | None:
    """The best ranked text that waits. Past the end, the queue returns to those skipped."""
    waiting = corpus.texts.filter(status=Text.Status.KEPT).order_by(*RANK_ORDER)
    if after is None:
        return waiting.first()
    later = Q(score=after.score, pk__gt=after.pk)
    if after.score is not None:
        later |= Q(score__lt=after.score) | Q(score=None)
    return waiting.filter(later).first() or waiting.first()


def accept(text: Text, user: User) -> Text:
    """This also brings back a dropped text, if it has a valid length and no twin in use."""
    with _revising(text, user, "accept") as current:
        corpus = current.corpus
        if not current.parts:
            raise Refused(f"{current} is empty, so it cannot be accepted.")
        if problem := length_problem(current.part_count, corpus.min_parts, corpus.max_parts):
            raise Refused(f"{current} is {problem}. Merge or split its parts first.")
        if current.status in _LEFT_OUT and current.digest:
            in_use = corpus.texts.filter(digest=current.digest, status__in=_IN_USE)
            if twin := in_use.first():
                raise Refused(f"{current} is a duplicate of {twin}. Reject that one first.")
        current.status, current.reason, current.dropped_by = Text.Status.ACCEPTED, "", ""
    return current


def reject(text: Text, reason: str, user: User) -> Text:
    reason = one_line(reason)
    if not 0 < len(reason) <= MAX_REASON:
        raise Refused(f"Give a reason for rejecting {text}, in at most {MAX_REASON} characters.")
    with _revising(text, user, "reject") as current:
        current.status, current.reason, current.dropped_by = Text.Status.REJECTED, reason, ""
    return current


def merge(text: Text, number: int, user: User) -> Text:
    """Join part `number`, counted from 1, with the one after it."""
    with _revising(text, user, "merge") as current:
        if not 1 <= number < len(current.parts):
            raise Refused(f"{current} has no part after part {number} to merge it with.")
        first, second = current.parts[number - 1 : number + 1]
        _put(current, number, 2, [_joined(first, second, current.corpus.kind)])
    return current


def _joined(first: Part, second: Part, kind: str) -> Part:
    if kind == Corpus.Kind.CONVERSATION:
        one, other = speakers_of([first, second])
        if one != other:
            raise Refused(f"A turn has one speaker, so those of {one} and {other} stay apart.")
        return [[one, part_words([first, second])]]
    if isinstance(first, list) and isinstance(second, list):
        return first + second
    return f"{part_text(first)} {part_text(second)}"


def edit(text: Text, number: int, typed: str, user: User) -> Text:
    """Rewrite a part. A line break splits it, or in a dialogue a blank line. Emptied, it goes."""
    if len(typed) > MAX_TEXT_LENGTH:
        raise Refused(f"A text may have at most {MAX_TEXT_LENGTH:,} characters.")
    with _revising(text, user, "edit") as current:
        if not 1 <= number <= len(current.parts):
            raise Refused(f"{current} has no part {number}.")
        lines = list(filter(None, map(one_line, visible(typed).split("\n"))))
        pieces: list[Part] = list(lines)
        if current.corpus.kind == Corpus.Kind.CONVERSATION:
            pieces = _turns(lines, speakers_of(current.parts))
        elif not isinstance(current.parts[number - 1], str):
            blocks = re.split(r"\n\s*\n", visible(typed).strip())
            pieces = [_messages(block) for block in blocks if block]
        if current.corpus.kind == Corpus.Kind.EVENT and len(pieces) > 1:
            raise Refused("An event has one part. Write it on one line.")
        _put(current, number, 1, pieces)
    return current


@transaction.atomic
def edit_all(text: Text, edits: Mapping[int, str], user: User) -> Text:
    """Rewrite several parts, all or none. The last goes first, since a split moves later ones."""
    for number in sorted(edits, reverse=True):
        text = edit(text, number, edits[number], user)
    return text


@transaction.atomic
def edit_and_merge(
    text: Text,
    edits: Mapping[int, str],
    number: int,
    user: User,
) -> tuple[Text, int]:
    """Save the edits, then merge where part `number` ended. Also returns that part's new number."""
    text = edit_all(text, {at: typed for at, typed in edits.items() if at > number}, user)
    parts_after = text.part_count - number
    text = edit_all(text, {at: typed for at, typed in edits.items() if at <= number}, user)
    merged = text.part_count - parts_after
    if any(not one_line(edits[each]) for each in (number, number + 1) if each in edits):
        return text, merged  # One of the two was emptied, so the other is all there is to it.
    return merge(text, merged, user), merged


def editable(part: Part) -> str:
    """The part as `edit` reads it back unchanged."""
    return one_line(part) if isinstance(part, str) else part_text(part)


def _messages(block: str) -> Part:
    messages = [[side, one_line(words)] for side, words in read_sides(block, Speakers()) if side]
    messages = [message for message in messages if message[1]]
    if not any(side == CUSTOMER for side, _ in messages):
        rule = "Each part must begin with Agent: or Customer:"
        raise Refused(f"{rule}, and hold a message from the customer.")
    return messages


def _turns(lines: list[str], speakers: list[str]) -> list[Part]:
    """The first line may rename its speaker. A later one with no known name stays theirs."""
    longest_first = sorted(speakers, key=len, reverse=True)
    turns: list[Part] = []
    speaker = ""
    for line in lines:
        named = next((name for name in longest_first if line.startswith(f"{name}:")), "")
        if not named and not speaker:
            named, colon, _ = line.partition(":")
            if not colon or not 0 < len(named) <= MAX_NAME_LENGTH:
                raise Refused("A turn must begin with its speaker's name and a colon.")
        words = line
        if named:
            speaker, words = named.strip(), line.removeprefix(f"{named}:").strip()
        if words:
            turns.append([[speaker, words]])
    return turns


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
    if problem and (text.status in _IN_USE or text.dropped_by in ("edit", "length")):
        text.status, text.reason = Text.Status.DROPPED, problem
        text.dropped_by = text.dropped_by or "edit"
    elif not problem and text.dropped_by == "edit":
        text.status, text.reason, text.dropped_by = Text.Status.KEPT, "", ""
    elif not problem and text.dropped_by == "length":
        # It never reached the import's later steps, so it comes back only if someone accepts it.
        text.reason = "had the wrong length when it was imported"


def last_revision(corpus: Corpus, user: User) -> Revision | None:
    revisions = Revision.objects.filter(text__corpus=corpus, user=user)
    return revisions.select_related("text").order_by("pk").last()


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
def _revising(seen: Text, user: User, action: str) -> Iterator[Text]:
    """Yields the text under a lock, then stores what changed. The user saw `seen.version`."""
    with transaction.atomic():
        text = _locked(seen)
        if text.version != seen.version:
            cause = f"{text} has changed since this page was loaded."
            raise Refused(f"{cause} Check it, and try again.")
        before = _state(text)
        yield text
        if _state(text) != before:
            _save(text, before)
            Revision.objects.create(text=text, user=user, action=action, before=before._asdict())


def _locked(text: Text) -> Text:
    # The corpus first, as an import and a plan take it.
    corpus = Corpus.objects.select_for_update(no_key=True).get(pk=text.corpus_id)
    return corpus.texts.select_for_update(no_key=True).get(pk=text.pk)


def _state(text: Text) -> _State:
    return _State._make(getattr(text, name) for name in _State._fields)


def _save(text: Text, before: _State) -> None:
    usable = text.corpus.usable_statuses
    leaves = text.status in _LEFT_OUT or (before.status in usable and text.status not in usable)
    if (leaves or text.parts != before.parts) and text.is_frozen:
        cause = f"{text} has been released to annotators or has annotations"
        raise Refused(f"{cause}, so it stays as it is.")
    resized = _shape(_state(text)) != _shape(before)
    if (leaves or resized) and text.planned:
        raise Refused(
            f"{text} is in a planned batch, so only its words can be corrected. "
            "To reject it or change its parts, discard the plan first."
        )
    text.version += 1
    text.save(update_fields=[*_State._fields, "version"])


def _shape(state: _State) -> tuple[int, list[int]]:
    """What a batch's size comes from: the number of parts, and where each experiencer appears."""
    appearances = [each["part"] if isinstance(each, dict) else 0 for each in state.experiencers]
    return state.part_count, appearances
