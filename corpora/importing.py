"""Importing texts: the one function behind the command, the admin's upload, the API and the demo."""

from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter
from pathlib import Path
from typing import Any

from django.db import transaction

from corpora.cleaning import one_line
from corpora.models import Corpus, Import, Text
from corpora.options import KINDS, ImportOptions
from corpora.preparing import Draft, Preparer
from corpora.readers.files import Source, name_of
from corpora.readers.texts import read_texts
from corpora.selecting import Stored, funnel, select
from partwise.bulk import insert_rows
from partwise.errors import Refused
from partwise.membership import visible

Files = Sequence[Path | str | Source]
Progress = Callable[[int, int, str], None]
REPORT_EVERY = 500
# The fields of a Draft that a Text has too.
COPIED = (
    "key",
    "parts",
    "part_count",
    "experiencers",
    "metadata",
    "original",
    "fingerprint",
    "digest",
    "status",
    "dropped_by",
    "reason",
    "score",
)


def _quiet(done: int, total: int, message: str) -> None:
    pass


def import_texts(
    paths: Files,
    corpus: str,
    kind: str,
    options: ImportOptions | None = None,
    *,
    user: Any = None,
    progress: Progress = _quiet,
    upload: str = "",
) -> Import:
    """Add the files' texts to the corpus of that name, which is created if need be. All are stored, or none.

    A path may be a file, a folder, or `Source(name, data)`. A `user` must be a member, or becomes one of a new corpus.
    """
    options, name = options or ImportOptions(), one_line(corpus)
    notices: list[str] = []
    drafts = prepare_files(paths, name, kind, options, user, notices, progress)
    progress(len(drafts), len(drafts), "Saving")
    # Only this short step holds the database, so annotators carry on while the files are read.
    with transaction.atomic():
        target = _locked_corpus(name, kind, options, user)
        stored = list(map(Stored._make, target.texts.values_list(*Stored._fields)))
        new = select(drafts, stored, options.top, notices)
        _insert(target, new)
        return Import.objects.create(
            corpus=target,
            user=user,
            upload=upload,
            files=[name_of(path) for path in paths],
            options=options.chosen(),
            funnel=funnel(len(drafts), new, options),
            notices=notices,
            added=len(new),
        )


def prepare_files(
    paths: Files, name: str, kind: str, options: ImportOptions, user: Any, notices: list[str], progress: Progress
) -> list[Draft]:
    preparer = preparer_for(name, kind, options, user)
    raws = []
    for raw in read_texts(paths, kind, options, notices):
        raws.append(raw)
        if len(raws) % REPORT_EVERY == 0:
            progress(0, len(raws), "Reading")
    if not raws:
        raise Refused("Give at least one file to import.")
    total, drafts = len(raws), []
    raws.reverse()
    while raws:  # Each raw text is let go as soon as it is prepared.
        drafts.append(preparer.prepare(raws.pop()))
        if len(drafts) % REPORT_EVERY == 0:
            progress(len(drafts), total, "Splitting")
    preparer.filter.check(notices)
    if all(draft.dropped_by == "empty" for draft in drafts):
        raise Refused(f"{drafts[0].where}: {drafts[0].reason}, and so is every other text. Is it the right column?")
    return drafts


def preparer_for(name: str, kind: str, options: ImportOptions, user: Any) -> Preparer:
    """Refuses what can be refused before any text is read."""
    if kind not in KINDS:
        raise Refused(f"The kind {kind!r} is not one of {', '.join(KINDS)}.")
    if not 0 < len(name) <= 100:
        raise Refused("A corpus needs a name of 1 to 100 characters.")
    existing = Corpus.objects.filter(name=name).first()
    if existing:
        _check_target(existing, kind, user)
    return Preparer(kind, options, options.language or (existing.language if existing else "en"))


def _check_target(corpus: Corpus, kind: str, user: Any) -> None:
    if user and not visible(Corpus.objects.filter(pk=corpus.pk), user).exists():
        raise Refused(f"The name {corpus.name} is taken by a corpus that you are not a member of. Choose another.")
    if corpus.kind != kind:
        raise Refused(f"The corpus {corpus.name} is of the kind {corpus.kind}, not {kind}. Choose another name.")


def _locked_corpus(name: str, kind: str, options: ImportOptions, user: Any) -> Corpus:
    corpus, created = Corpus.objects.select_for_update(no_key=True).get_or_create(name=name, defaults={"kind": kind})
    if created and user:
        corpus.members.add(user)
    _check_target(corpus, kind, user)
    corpus.needs_review |= options.review
    corpus.language = options.language or corpus.language
    corpus.review_target = options.target or corpus.review_target
    if options.min_parts or options.max_parts:
        corpus.min_parts, corpus.max_parts = options.min_parts, options.max_parts
    corpus.save()
    return corpus


def _insert(corpus: Corpus, drafts: Iterable[Draft]) -> None:
    values = attrgetter(*COPIED)
    rows = ((corpus.pk, draft.origin[1][:255], False, 0, *values(draft)) for draft in drafts)
    insert_rows(Text, ["corpus", "file", "frozen", "version", *COPIED], rows)
