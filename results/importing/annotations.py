"""Importing annotations: the one function behind the command, the admin's upload and the API."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain

from django.contrib.auth.models import User
from django.db import transaction

from annotation import history
from annotation.models import Assignment, Study
from annotation.people import identities
from annotation.review.standing import raw_assignments
from annotation.studies import admit, lock
from corpora.models import Corpus, Text
from corpora.options import ImportOptions
from corpora.readers.files import File, Source, load
from corpora.readers.records import Record
from corpora.readers.tables import column_name
from partwise.bulk import batched
from partwise.errors import Refused
from partwise.membership import visible
from partwise.progress import Progress, quietly
from results.exports.columns import OF_COMBINED, answer_kinds
from results.importing import comparing, releases, storing, xenvent
from results.importing.files import read_answers, unpack
from results.importing.outcome import Outcome
from results.importing.questionnaire import import_replies
from results.importing.reading import OPTIONAL, REQUIRED, Known, RowReader, question_columns
from results.importing.rows import ADJUDICATED, Row
from results.importing.turns import labelled_turns

REPORT_EVERY = 2000
TABLES = {"answers": "Answers about texts", "questionnaire": "Replies to the questionnaire"}


def import_annotations(
    file: File,
    slug: str,
    *,
    table: str = "answers",
    adjudicated: bool = False,
    encoding: str | None = None,
    sheet: str | None = None,
    user: User | None = None,
    progress: Progress = quietly,
) -> Outcome:
    """Add all of a file's answers to the study, or none.

    A `user` must be a member, or becomes one of a new study. `adjudicated` marks every row of a
    table as adjudicated, and picks the aggregated labels of the x-enVENT release.
    """
    source = load(file)
    studies = Study.objects.filter(slug=slug)
    study = (visible(studies, user) if user else studies).first()
    if document := xenvent.find(source):
        release = xenvent.convert(document, adjudicated=adjudicated)
        rows = enumerate(release.rows, 1)
        ratings = (Record(source.name, "rating", number, fields) for number, fields in rows)
        with transaction.atomic():
            study = study or releases.new_study(slug, user)
            releases.add_texts(study.corpus, release.texts, user)
            return import_records(study, ratings, adjudicated, user, progress)

    if study is None:
        raise Refused(
            f"There is no study '{slug}' to import into. Import the texts and create the study "
            "first: only the x-enVENT release brings its own."
        )
    if table == "questionnaire":
        keys = [column_name(question.key) for question in study.protocol.questionnaire]
        if not keys:
            raise Refused(f"The protocol of '{study}' has no questionnaire.")
        replies = read_answers(source, keys, encoding=encoding, sheet=sheet, required=["annotator"])
        return import_replies(study, replies, user)
    answers, is_simulated = unpack(source)
    records = answer_records(study, answers, encoding, sheet)
    return import_records(study, records, adjudicated, user, progress, is_simulated=is_simulated)


def answer_records(
    study: Study, source: Source, encoding: str | None, sheet: str | None
) -> Iterator[Record]:
    """A table of answers, or else the very file that a corpus of conversations came from."""
    columns = list(question_columns(study.protocol).values())
    if study.corpus.kind == "conversation" and study.corpus.texts.filter(file=source.name).exists():
        return labelled_turns(
            source, columns, ImportOptions(encoding=encoding or "", sheet=sheet or "")
        )
    return read_answers(source, columns, encoding=encoding, sheet=sheet)


def import_records(
    study: Study,
    records: Iterator[Record],
    adjudicated: bool,
    user: User | None,
    progress: Progress,
    *,
    is_simulated: bool = False,
) -> Outcome:
    first = next(records, None)
    if first is None:
        raise Refused("The file holds no answers.")
    protocol = study.protocol
    reader = RowReader(protocol, known_texts(study.corpus), adjudicated=adjudicated)
    if is_simulated:
        reader.sources.add(Assignment.Source.SIMULATED)
    outcome = Outcome(study, is_adjudicated=adjudicated)
    rows = read_rows(chain([first], records), reader, outcome, progress)
    if not rows:
        raise Refused(
            f"{first.file} holds no answer to this study's questions, which are "
            f"{', '.join(protocol.by_key)}. Its columns are {', '.join(list(reader.columns)[:40])}."
        )

    def refusal(row: Row, cause: str) -> Refused:
        return first._replace(row=row.number).refusal(cause)

    # Only this step holds the study, so annotators carry on while the file is read.
    with transaction.atomic():
        study = outcome.study = lock(study.pk)
        if study.protocol.questions != protocol.questions:
            raise Refused("The study's questions changed during the import. Import the file again.")
        comparing.refuse_namesakes(study, rows)
        allowed = storing.by_pseudonym(study, rows)
        distinct = comparing.without_repeats(allowed, first.unit, refusal)
        about_texts = [question.key for question in protocol.text_questions]
        comparing.spread_text_answers(distinct, about_texts, first.unit, refusal)
        comparing.fill_in_changes(distinct, protocol)
        new = comparing.without_stored(study, distinct, refusal)
        if new:
            comparing.check_not_in_hand(study, new, refusal)
            admit_sources(study, reader.sources)
            keep_majority_apart(study, new)
            freeze_texts(new, reader.texts)
            outcome.excluded = store(study, new, user, progress)
        else:
            transaction.set_rollback(True)  # A name that brings no answer is not stored.

    outcome.erased = len(rows) - len(allowed)
    outcome.repeated = len(allowed) - len(distinct)
    outcome.known = len(distinct) - len(new)
    outcome.added = len(new)
    outcome.on_dropped_texts = dropped_texts_of(study.corpus, new)
    return outcome


def known_texts(corpus: Corpus) -> dict[str, Known]:
    stored = corpus.texts.values_list("key", "pk", "parts", "version")
    return {key: Known(pk, parts, version) for key, pk, parts, version in stored}


def read_rows(
    records: Iterable[Record], reader: RowReader, outcome: Outcome, progress: Progress
) -> list[Row]:
    """What is noticed on the way goes into `outcome`."""
    rows = []
    for count, record in enumerate(records):
        if count % REPORT_EVERY == 0:
            progress(count, 0, "Reading")
        row = reader(record)
        # Our exports can hold a page of optional questions that was left blank. In another file,
        # it is a row that nobody filled in.
        if row.values or row.origin.assignment is not None:
            rows.append(row)
        else:
            outcome.blank += 1
    expected = {*REQUIRED, *OPTIONAL, *question_columns(reader.protocol).values()}
    expected.update(answer_kinds(reader.protocol, "consensus"), OF_COMBINED)
    outcome.unknown_columns = [name for name in reader.columns if name not in expected]
    outcome.has_ids = any(map(identities.is_private, {row.origin.annotator for row in rows}))
    return rows


def admit_sources(study: Study, sources: set[str]) -> None:
    """Adjudicated rows do not say if they settle real or simulated answers, so they fit either."""
    telling = sources - {ADJUDICATED}
    is_simulated = Assignment.Source.SIMULATED in telling
    if is_simulated and len(telling) > 1:
        raise Refused(
            "The file mixes simulated and real answers, which never share a study. "
            "Import them separately."
        )
    admit(study, simulated=is_simulated if telling else bool(study.simulated))


def keep_majority_apart(study: Study, rows: list[Row]) -> None:
    """The majority agrees with those it was made from. As an annotator, it inflates agreement."""
    origins = storing.origins_of(rows)
    names = {origin.annotator for origin in origins if origin.source != ADJUDICATED}
    if not names:
        return
    names.update(raw_assignments(study).values_list("annotator__pseudonym", flat=True))
    if names & {identities.MAJORITY, identities.CONSENSUS} and len(names) > 1:
        raise Refused(
            "Majority or consensus labels cannot stand among the annotators of a study. "
            "Import them as adjudicated, or keep them in a study of their own."
        )


def freeze_texts(rows: list[Row], as_read: Mapping[str, Known]) -> None:
    """An edit either came before this, and shows in the text's version, or is refused after it."""
    versions = {text.pk: text.version for text in as_read.values()}
    for ids in batched({row.text for row in rows}, comparing.IDS_PER_QUERY):
        texts = Text.objects.filter(pk__in=ids)
        texts.filter(frozen=False).update(frozen=True)
        if dict(texts.values_list("pk", "version")) != {pk: versions[pk] for pk in ids}:
            raise Refused("A text was edited during the import. Import the file again.")


def store(study: Study, rows: list[Row], user: User | None, progress: Progress) -> int:
    """Returns how many joined excluded work without the file saying so."""
    assignments = storing.insert(study, rows, progress)
    history.record(user, study, f"Imported answers from a file: {len(rows):,}.")
    surprising = {
        origin
        for origin, assignment in assignments.items()
        if assignment.review == Assignment.Review.EXCLUDED and origin.standing != "excluded"
    }
    return sum(row.origin in surprising for row in rows)


def dropped_texts_of(corpus: Corpus, rows: list[Row]) -> list[str]:
    unusable = corpus.texts.filter(status__in=[Text.Status.DROPPED, Text.Status.REJECTED])
    keys = dict(unusable.values_list("pk", "key"))
    return [keys[row.text] for row in rows if row.text in keys]
