"""Importing texts: the one function behind the command, the upload, the API and the demo."""

import secrets
from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import NamedTuple

from django.contrib.auth.models import User

from corpora.asking import Question
from corpora.cleaning import one_line
from corpora.models import Corpus, Import, Text, corpus_scope
from corpora.options import KINDS, ImportOptions
from corpora.preparing import CONTENT, Draft, Preparer
from corpora.readers.disk import Spool, is_large
from corpora.readers.files import File, name_of
from corpora.readers.reading import Reading
from corpora.readers.texts import REPORT_EVERY, read_all
from corpora.remembering import continuing, keep_lists, with_lists_loaded
from corpora.selecting import KNOWN, Stored, funnel, select
from partwise.errors import Refused
from partwise.heavy.changes import Change, changing
from partwise.membership import visible
from partwise.progress import Progress, quietly

# The other fields of a Draft that a Text has too.
COPIED = ("key", "part_count", "fingerprint", "digest", "status", "dropped_by", "reason", "score")
# How much is written in one transaction.
PIECE_CHARACTERS = 2_000_000


class Prepared(NamedTuple):
    drafts: list[Draft]
    # For each draft, what `take_content` gave.
    contents: Spool[tuple[str, ...]]


def import_texts(
    paths: Sequence[File],
    corpus: str,
    kind: str,
    options: ImportOptions | None = None,
    *,
    user: User | None = None,
    progress: Progress = quietly,
    upload: str = "",
) -> Import:
    """Add the files' texts to the corpus of that name, which is created if need be.

    All are stored, or none. A path may be a file, a folder, or `Source(name, data)`. A `user` must
    be a member, or becomes one of a new corpus.
    """
    name = one_line(corpus)
    notices: list[str] = []
    existing = existing_corpus(name, kind, user)
    options = continuing(existing, with_lists_loaded(options or ImportOptions()), paths, notices)
    prepared = _prepare_files(paths, preparer_for(existing, kind, options), notices, progress)
    total = len(prepared.drafts)
    progress(total, total, "Saving")
    with changing(corpus_scope(name)) as change:
        # Another import may have created the corpus, or added to it, while the files were read.
        existing = existing_corpus(name, kind, user)
        new = select(prepared.drafts, _stored(existing), options.top, notices)
        corpus_id = existing.pk if existing else _hidden_corpus(change, kind)
        _insert(change, corpus_id, prepared, lambda done: progress(done, len(new), "Saving"))
        steps = funnel(total, new, options)
        with change.commit():
            target = _locked(corpus_id, name) if existing else _named(corpus_id, name, user)
            _apply_settings(target, options)
            keep_lists(target, options)
            return Import.objects.create(
                corpus=target,
                user=user,
                upload=upload,
                files=[name_of(path) for path in paths],
                options=options.chosen(),
                funnel=steps,
                notices=notices,
                added=len(new),
            )


def _prepare_files(
    paths: Sequence[File],
    preparer: Preparer,
    notices: list[str],
    progress: Progress,
) -> Prepared:
    reading = Reading(preparer.kind, preparer.options)
    total, raws = read_all(paths, reading, progress)
    notices += reading.all_notices()
    if not total:
        raise Refused("Give at least one file that holds a text.")
    drafts, contents = [], Spool[tuple[str, ...]]()
    to_disk = is_large(reading.size)
    for count, draft in enumerate(map(preparer.prepare, raws), 1):
        drafts.append(draft)
        contents.append(draft.take_content(), to_disk)
        if count % REPORT_EVERY == 0:
            progress(count, total, "Splitting")
    preparer.check(notices)
    if all(draft.dropped_by in ("empty", "unreadable") for draft in drafts):
        cause = f"{drafts[0].where}: {drafts[0].reason}, and no other text is usable."
        raise Refused(f"{cause} Is it the right column?")
    return Prepared(drafts, contents)


def existing_corpus(name: str, kind: str, user: User | None) -> Corpus | None:
    """The corpus that the texts would join. Refuses a name or a kind that will not do."""
    if kind not in KINDS:
        raise Question("kind", f"The kind {kind!r} is not one of {', '.join(KINDS)}.")
    if not 0 < len(name) <= 100:
        raise Question("corpus", "A corpus needs a name of 1 to 100 characters.")
    corpus = Corpus.objects.filter(name=name).first()
    if corpus:
        _check_target(corpus, kind, user)
    return corpus


def preparer_for(corpus: Corpus | None, kind: str, options: ImportOptions) -> Preparer:
    return Preparer(kind, options, options.language or (corpus.language if corpus else "en"))


def _check_target(corpus: Corpus, kind: str, user: User | None) -> None:
    if user and not visible(Corpus.objects.filter(pk=corpus.pk), user).exists():
        cause = f"The name {corpus.name} is taken by a corpus that you are not a member of."
        raise Question("corpus", f"{cause} Choose another.")
    if corpus.kind != kind:
        cause = f"The corpus {corpus.name} is of the kind {corpus.kind}, not {kind}."
        raise Question("corpus", f"{cause} Choose another name.")


def _stored(corpus: Corpus | None) -> list[Stored]:
    if corpus is None:
        return []
    return list(map(Stored._make, corpus.texts.values_list(*Stored._fields).iterator()))


def _hidden_corpus(change: Change, kind: str) -> int:
    """It gets its name last, so that a kill leaves that free. No other can start with a space."""
    (pk,) = change.insert(Corpus, ["name", "kind"], [(f" new {secrets.token_hex(8)}", kind)])
    return pk


def _insert(
    change: Change, corpus_id: int, prepared: Prepared, report: Callable[[int], object]
) -> None:
    fields, values = ["corpus", "file", *COPIED, *CONTENT], attrgetter(*COPIED)
    rows, characters, done = [], 0, 0
    for draft, content in zip(*prepared, strict=True):
        if draft.dropped_by == KNOWN:
            continue
        rows.append((corpus_id, draft.origin[1][:255], *values(draft), *content))
        characters += sum(map(len, content))
        if characters >= PIECE_CHARACTERS:
            done += len(change.insert(Text, fields, rows))
            report(done)
            rows, characters = [], 0
    change.insert(Text, fields, rows)


def _locked(corpus_id: int, name: str) -> Corpus:
    corpus = Corpus.objects.select_for_update(no_key=True).filter(pk=corpus_id, name=name).first()
    if corpus is None:
        raise Refused(f"The corpus {name} was renamed during the import, so nothing was added.")
    return corpus


def _named(corpus_id: int, name: str, user: User | None) -> Corpus:
    """The new corpus, which stays hidden until the change is committed."""
    if Corpus.objects.filter(name=name).exists():
        raise Question("corpus", f"The name {name} was taken during the import. Choose another.")
    corpus = Corpus._base_manager.get(pk=corpus_id)
    corpus.name = name
    if user:
        corpus.members.add(user)
    return corpus


def _apply_settings(corpus: Corpus, options: ImportOptions) -> None:
    corpus.needs_review |= options.review
    corpus.language = options.language or corpus.language
    corpus.review_target = options.target or corpus.review_target
    if options.min_parts or options.max_parts:
        corpus.min_parts, corpus.max_parts = options.min_parts, options.max_parts
    corpus.save()
