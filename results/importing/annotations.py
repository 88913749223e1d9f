"""Importing annotations: the one function behind the command, the admin's upload and the API."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from django.db import transaction

from annotation import history
from annotation.models import Assignment, Study
from annotation.people import identities
from annotation.people.identities import MAJORITY
from annotation.protocols.loading import preset
from annotation.review.standing import raw_assignments
from annotation.studies import admit, create_study, lock
from corpora.models import Corpus, Text
from corpora.preparing import content_digest
from corpora.readers.files import Source, load
from corpora.readers.records import Record
from partwise.errors import Refused
from partwise.membership import visible
from partwise.progress import Progress, quietly
from results.importing import storing, xenvent
from results.importing.files import read_answers
from results.importing.rows import ADJUDICATED, OPTIONAL, Known, Origin, Row, RowReader, question_columns

REPORT_EVERY = 2000


@dataclass(frozen=True)
class Outcome:
    study: Study
    added: int
    known: int
    """Answers that the study held already."""
    notices: list[str]

    @property
    def message(self) -> str:
        known = f" {self.known:,} were there already." if self.known else ""
        return f"Added {self.added:,} answer{'s' * (self.added != 1)} to {self.study}.{known}"


def import_annotations(
    file: Path | str | Source,
    slug: str,
    *,
    adjudicated: bool = False,
    encoding: str | None = None,
    sheet: str | None = None,
    user: Any = None,
    progress: Progress = quietly,
) -> Outcome:
    """Add all of a file's answers to the study, or none. A `user` must be a member, or becomes one of a new study.

    For the x-enVENT release, `adjudicated` picks its aggregated labels. For a table, it marks every row as adjudicated.
    """
    source = load(file)
    study = visible(Study.objects.filter(slug=slug), user).first() if user else Study.objects.filter(slug=slug).first()
    if document := xenvent.find(source):
        release = xenvent.convert(document, adjudicated=adjudicated)
        records = (Record(source.name, "rating", number, row) for number, row in enumerate(release.rows, 1))
        with transaction.atomic():
            study = study or _release_study(slug, user)
            _add_texts(study.corpus, release.texts, user)
            return _import(study, records, adjudicated, user, progress)
    if study is None:
        raise Refused(
            f"There is no study '{slug}' to import into. Import the texts and create the study first: only the "
            "x-enVENT release brings its own."
        )
    keys = list(question_columns(study.protocol).values())
    return _import(study, read_answers(source, keys, encoding=encoding, sheet=sheet), adjudicated, user, progress)


def _import(study: Study, records: Iterator[Record], adjudicated: bool, user: Any, progress: Progress) -> Outcome:
    first = next(records, None)
    if first is None:
        raise Refused("The file holds no answers.")
    protocol = study.protocol
    stored = study.corpus.texts.values_list("key", "pk", "parts", "version")
    texts = {key: Known(pk, parts, version) for key, pk, parts, version in stored}
    reader, rows, blank = RowReader(protocol, texts, adjudicated=adjudicated), [], 0
    for count, record in enumerate(chain([first], records)):
        if count % REPORT_EVERY == 0:
            progress(count, 0, "Reading")
        row = reader(record)
        # Our exports can hold a page of optional questions that was left blank. Elsewhere it is a row not filled in.
        if row.values or row.origin.assignment is not None:
            rows.append(row)
        else:
            blank += 1
    if not rows:
        raise Refused(
            f"{first.file} holds no answer to this study's questions, which are {', '.join(protocol.by_key)}. "
            f"Its columns are {', '.join(list(reader.columns)[:40])}."
        )

    def refusal(row: Row, cause: str) -> Refused:
        return first._replace(row=row.number).refusal(cause)

    has_ids = any(map(identities.is_private, {row.origin.annotator for row in rows}))
    counts = Counter(blank=blank)
    # Only this step holds the study, so annotators carry on while the file is read.
    with transaction.atomic():
        locked = lock(study.pk)
        if locked.protocol.questions != protocol.questions:
            raise Refused("The study's questions changed during the import. Import the file again.")
        allowed = storing.by_pseudonym(locked, rows)
        settled = storing.settle(allowed, list(protocol.by_key), first.unit, refusal)
        new = storing.without_stored(locked, settled, refusal)
        counts.update(erased=len(rows) - len(allowed), repeated=len(allowed) - len(settled))
        if new:
            _admit(locked, reader.sources)
            _keep_majority_apart(locked, {row.origin for row in new})
            _freeze({row.text for row in new}, {text.pk: text.version for text in texts.values()})
            joined = storing.insert(locked, new, lambda done: progress(done, len(new), "Saving"))
            unmarked = (joined[row.origin] for row in new if row.origin.standing != "excluded")
            counts["excluded"] = sum(assignment.review == Assignment.Review.EXCLUDED for assignment in unmarked)
            history.record(user, locked, f"Imported answers from a file: {len(new):,}.")
        else:
            transaction.set_rollback(True)  # A name that brings no answer is not stored.
    notices = _notices(reader, counts, has_ids) + _about_dropped_texts(study.corpus, new)
    return Outcome(locked, len(new), len(settled) - len(new), notices)


def _admit(study: Study, sources: set[str]) -> None:
    """Adjudicated rows do not say whether they settle real or simulated answers, so they fit either kind of study."""
    kinds = {source == Assignment.Source.SIMULATED for source in sources - {ADJUDICATED}}
    if len(kinds) > 1:
        raise Refused("The file mixes simulated and real answers, which never share a study. Import them separately.")
    admit(study, simulated=kinds.pop() if kinds else bool(study.simulated))


def _keep_majority_apart(study: Study, origins: set[Origin]) -> None:
    """The majority agrees with the annotators that it was made from, so counting it as one would inflate agreement."""
    names = {origin.annotator for origin in origins if origin.source != ADJUDICATED}
    stored = set(raw_assignments(study).values_list("annotator__pseudonym", flat=True))
    if MAJORITY in names | stored and len(names | stored) > 1 and names:
        raise Refused(
            "Majority labels cannot stand among the annotators of a study. Import them as adjudicated, or keep them "
            "in a study of their own."
        )


def _freeze(used: set[int], versions: dict[int, int]) -> None:
    for chunk in storing.chunks(used):
        Text.objects.filter(pk__in=chunk, frozen=False).update(frozen=True)
        if dict(Text.objects.filter(pk__in=chunk).values_list("pk", "version")) != {pk: versions[pk] for pk in chunk}:
            raise Refused("A text was edited during the import. Import the file again.")


def _notices(reader: RowReader, counts: Counter[str], has_ids: bool) -> list[str]:
    known = {*OPTIONAL, "text_id", "part", *question_columns(reader.protocol).values()}
    unknown = [name[:40] for name in reader.columns if name not in known]
    notices = {
        f"These columns match no question, and were left out: {', '.join(unknown[:30])}.": unknown,
        f"Rows with no answer, left out: {counts['blank']:,}.": counts["blank"],
        f"Rows that repeat an earlier one, left out: {counts['repeated']:,}.": counts["repeated"],
        f"Rows of annotators whose answers were erased, left out: {counts['erased']:,}.": counts["erased"],
        f"Answers that belong to work that you excluded, and so do not count: {counts['excluded']:,}.": counts[
            "excluded"
        ],
        "These are adjudicated labels. Beside raw ones, they export only when you choose them.": reader.adjudicated,
        "Annotators named by a Prolific ID appear under a pseudonym.": has_ids,
    }
    return [notice for notice, applies in notices.items() if applies]


def _about_dropped_texts(corpus: Corpus, rows: list[Row]) -> list[str]:
    unusable = corpus.texts.filter(status__in=[Text.Status.DROPPED, Text.Status.REJECTED])
    dropped = dict(unusable.values_list("pk", "key"))
    answered = Counter(dropped[row.text] for row in rows if row.text in dropped)
    if not answered:
        return []
    return [
        f"Answers for texts that the corpus has dropped or rejected: {answered.total():,}, such as those for "
        f"{', '.join(list(answered)[:5])}. They are stored, and count like any others."
    ]


def _release_study(slug: str, user: Any) -> Study:
    corpus, created = Corpus.objects.get_or_create(name=slug[:100], defaults={"kind": Corpus.Kind.EVENT})
    if not created:
        raise Refused(f"The name '{slug}' is taken. Choose another for the new study and its corpus.")
    if user:
        corpus.members.add(user)
    return create_study(slug, corpus, preset("events"), user)


def _add_texts(corpus: Corpus, texts: list[dict[str, Any]], user: Any) -> None:
    """Exactly as the release has them: cleaning a text would move its offsets."""
    if corpus.kind != Corpus.Kind.EVENT:
        raise Refused(f"x-enVENT holds events, and this study's texts are {corpus.kind}s. Name a new study instead.")
    stored = set(corpus.texts.values_list("key", flat=True))
    new = {text["id"]: text for text in texts if text["id"] not in stored}
    if new and user and not visible(Corpus.objects.filter(pk=corpus.pk), user).exists():
        raise Refused(f"You are not a member of the corpus {corpus}, so you cannot add texts to it.")
    Text.objects.bulk_create(
        Text(
            corpus=corpus,
            key=key,
            parts=text["parts"],
            part_count=1,
            metadata={name: value for name, value in text.items() if name not in ("id", "parts")},
            file="x-enVENT",
            digest=content_digest(text["parts"]),
        )
        for key, text in new.items()
    )
