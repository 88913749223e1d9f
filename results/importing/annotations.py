"""Importing annotations: the one function behind the command, the admin's upload and the API."""

from collections.abc import Iterable, Iterator
from itertools import chain

from django.contrib.auth.models import User
from django.db import transaction

from annotation.models import Assignment, Study
from annotation.people import identities
from annotation.studies import study_scope
from corpora.freezing import mark_frozen
from corpora.options import ImportOptions
from corpora.readers.files import File, Source, load
from corpora.readers.records import Record
from corpora.readers.tables import column_name
from partwise.errors import Refused
from partwise.heavy.changes import changing
from partwise.home import scratch_file
from partwise.membership import visible
from partwise.progress import Progress, quietly
from results.exports.columns import OF_COMBINED, answer_kinds
from results.importing import releases, xenvent
from results.importing.adding import Adding, check_sources
from results.importing.files import read_answers, unpack
from results.importing.outcome import Outcome
from results.importing.questionnaire import import_replies
from results.importing.reading import OPTIONAL, REQUIRED, RowReader, question_columns
from results.importing.spool import Spool
from results.importing.texts import KnownTexts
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
    del source, answers  # So that the file's bytes are let go with its last record.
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
    reader = RowReader(protocol, KnownTexts(study.corpus), adjudicated=adjudicated)
    if is_simulated:
        reader.sources.add(Assignment.Source.SIMULATED)
    outcome = Outcome(study, is_adjudicated=adjudicated)
    with scratch_file() as file:
        spool = Spool(file)
        read_rows(chain([first], records), reader, spool, outcome, progress)
        if not spool:
            raise Refused(
                f"{first.file} holds no answer to this study's questions, which are "
                f"{', '.join(protocol.by_key)}. "
                f"Its columns are {', '.join(list(reader.columns)[:40])}."
            )
        with changing(study_scope(study.pk)) as change:
            adding = Adding(outcome, first, spool, change)
            add_rows(adding, reader, len(spool), user, progress)
    return outcome


def add_rows(
    adding: Adding, reader: RowReader, total: int, user: User | None, progress: Progress
) -> None:
    done = 0
    for rows in adding.chunks:
        progress(done, total, "Saving")
        if new := adding.new_among(rows):
            check_sources(adding.study, reader.sources)  # The commit would, but much later.
            adding.insert(new)
        done += len(rows)
    adding.outcome.erased = total - done
    # Without a commit, the names that brought no answer are not stored.
    if adding.outcome.added:
        if reader.texts.edits.since() & adding.texts:
            raise Refused("A text was edited during the import. Import the file again.")
        adding.commit(reader.sources, user)
        mark_frozen(adding.texts)


def read_rows(
    records: Iterable[Record], reader: RowReader, spool: Spool, outcome: Outcome, progress: Progress
) -> None:
    """What is noticed on the way goes into `outcome`."""
    for count, record in enumerate(reader.texts.ahead_of(records)):
        if count % REPORT_EVERY == 0:
            progress(count, 0, "Reading")
        row = reader(record)
        # Our exports can hold a page of optional questions that was left blank. In another file,
        # it is a row that nobody filled in.
        if row.values or row.origin.assignment is not None:
            spool.add(row)
        else:
            outcome.blank += 1
    expected = {*REQUIRED, *OPTIONAL, *question_columns(reader.protocol).values()}
    expected.update(answer_kinds(reader.protocol, "consensus"), OF_COMBINED)
    outcome.unknown_columns = [name for name in reader.columns if name not in expected]
    names = {origin.annotator for origin in spool.origins}
    outcome.has_ids = any(map(identities.is_private, names))
