"""Importing texts: the one function behind the command, the upload, the API and the demo."""

from collections.abc import Iterable, Sequence
from operator import attrgetter

from django.contrib.auth.models import User
from django.db import transaction

from corpora.asking import Question
from corpora.cleaning import one_line
from corpora.models import Corpus, Import, Text
from corpora.options import KINDS, ImportOptions
from corpora.preparing import Draft, Preparer
from corpora.readers.files import File, name_of
from corpora.readers.texts import read_texts
from corpora.remembering import continuing, keep_lists, with_lists_loaded
from corpora.selecting import Stored, funnel, select
from partwise.bulk import insert_rows
from partwise.errors import Refused
from partwise.membership import visible
from partwise.progress import Progress, quietly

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
    drafts = _prepare_files(paths, preparer_for(existing, kind, options), notices, progress)
    progress(len(drafts), len(drafts), "Saving")
    # Only this short step holds the database, so annotators carry on while the files are read.
    with transaction.atomic():
        target = _locked_corpus(name, kind, options, user)
        stored = list(map(Stored._make, target.texts.values_list(*Stored._fields)))
        new = select(drafts, stored, options.top, notices)
        _insert(target, new)
        keep_lists(target, options)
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


def _prepare_files(
    paths: Sequence[File],
    preparer: Preparer,
    notices: list[str],
    progress: Progress,
) -> list[Draft]:
    raws = []
    for raw in read_texts(paths, preparer.kind, preparer.options, notices):
        raws.append(raw)
        if len(raws) % REPORT_EVERY == 0:
            progress(0, len(raws), "Reading")
    if not raws:
        raise Refused("Give at least one file that holds a text.")
    total, drafts = len(raws), []
    raws.reverse()
    while raws:  # Each raw text is let go as soon as it is prepared.
        drafts.append(preparer.prepare(raws.pop()))
        if len(drafts) % REPORT_EVERY == 0:
            progress(len(drafts), total, "Splitting")
    preparer.check(notices)
    if all(draft.dropped_by in ("empty", "unreadable") for draft in drafts):
        cause = f"{drafts[0].where}: {drafts[0].reason}, and no other text is usable."
        raise Refused(f"{cause} Is it the right column?")
    return drafts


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


def _locked_corpus(name: str, kind: str, options: ImportOptions, user: User | None) -> Corpus:
    locked = Corpus.objects.select_for_update(no_key=True)
    corpus, created = locked.get_or_create(name=name, defaults={"kind": kind})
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
