"""Importing what people said about themselves, for a study that moves or was run elsewhere."""

from collections.abc import Iterable
from typing import NamedTuple

from django.contrib.auth.models import User
from django.db.models import QuerySet

from annotation import history
from annotation.models import Questionnaire, Study
from annotation.people.identities import Directory
from annotation.protocols.questions.base import Value
from annotation.protocols.schema import Protocol
from annotation.studies import lock, study_scope
from corpora.readers.fields import identifier
from corpora.readers.records import Record
from corpora.readers.tables import column_name
from partwise.bulk import insert_rows
from partwise.errors import Refused
from partwise.heavy.changes import changing
from partwise.jsontext import to_json
from results.importing.comparing import essence
from results.importing.outcome import Outcome
from results.importing.reading import QuestionReader, cell_reader

# An annotator's id, and "before" or "after".
Page = tuple[int, str]


class Reply(NamedTuple):
    values: dict[str, Value]
    # Without its fields.
    record: Record


def import_replies(study: Study, records: Iterable[Record], user: User | None) -> Outcome:
    """Each record names someone whose answers the study has. Nothing is ever overwritten."""
    outcome = Outcome(study)
    # Nobody is erased meanwhile. The pages are few enough for one transaction, once they are read.
    with changing(study_scope(study.pk)) as change:
        replies = read_replies(study, records, outcome)
        stored = Questionnaire.objects.filter(annotator__study=study)
        last = drop_stored(replies, stored, outcome)
        rows = {page: (*page, to_json(reply.values)) for page, reply in replies.items()}
        with change.commit():
            if lock(study.pk).protocol.questionnaire != study.protocol.questionnaire:
                raise Refused("The questionnaire changed during the import. Import the file again.")
            drop_stored(replies, stored.filter(pk__gt=last), outcome)
            insert_rows(
                Questionnaire, ["annotator", "when", "values"], map(rows.__getitem__, replies)
            )
            outcome.added = len(replies)
            if replies:
                history.record(
                    user, study, f"Imported pages of the questionnaire: {len(replies):,}."
                )
    return outcome


def read_replies(study: Study, records: Iterable[Record], outcome: Outcome) -> dict[Page, Reply]:
    directory = Directory(study)
    readers = {when: page_readers(study.protocol, when) for when in ("before", "after")}
    replies: dict[Page, Reply] = {}
    for record in records:
        annotator = directory.get(identifier(record.fields["annotator"]))
        if annotator is None:
            raise record.refusal("the study has no such annotator. Import their answers first.")
        if annotator.erased:
            outcome.erased += 1
            continue
        for when, page in readers.items():
            reply = read_page(record, page)
            if all(value is None for value in reply.values.values()):
                continue
            first = replies.setdefault((annotator.pk, when), reply)
            if first is not reply:
                count_as_known(reply, first.values, outcome)
    return replies


def page_readers(protocol: Protocol, when: str) -> list[QuestionReader]:
    return [
        QuestionReader(question.key, column_name(question.key), cell_reader(question, False))
        for question in protocol.questionnaire_page(when)
    ]


def read_page(record: Record, readers: Iterable[QuestionReader]) -> Reply:
    try:
        values = {key: read(record.fields.get(column)) for key, column, read in readers}
    except Refused as error:
        raise record.refusal(str(error)) from None
    return Reply(values, record._replace(fields={}))


def drop_stored(
    replies: dict[Page, Reply], stored: QuerySet[Questionnaire], outcome: Outcome
) -> int:
    """Returns the highest id among those that are stored."""
    last = 0
    for pk, annotator, when, values in stored.values_list("pk", "annotator", "when", "values"):
        last = max(last, pk)
        if reply := replies.pop((annotator, when), None):
            count_as_known(reply, values, outcome)
    return last


def count_as_known(reply: Reply, held: dict[str, Value], outcome: Outcome) -> None:
    if essence(held) != essence(reply.values):
        raise reply.record.refusal(
            "the study holds different replies from this annotator. Remove the row."
        )
    outcome.known += 1
