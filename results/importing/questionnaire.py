"""Importing what people said about themselves, for a study that moves or was run elsewhere."""

from collections.abc import Iterable

from django.contrib.auth.models import User
from django.db import transaction

from annotation import history
from annotation.models import Annotator, Questionnaire, Study
from annotation.people.identities import Directory
from annotation.protocols.questions.base import Question
from annotation.studies import lock
from corpora.readers.fields import identifier
from corpora.readers.records import Record
from corpora.readers.tables import column_name
from partwise.errors import Refused
from results.importing.comparing import essence
from results.importing.outcome import Outcome
from results.importing.reading import cell_reader


@transaction.atomic
def import_replies(study: Study, records: Iterable[Record], user: User | None) -> Outcome:
    """Each record names someone whose answers the study has. Nothing is ever overwritten."""
    study = lock(study.pk)
    directory, outcome = Directory(study), Outcome(study)
    for record in records:
        annotator = directory.get(identifier(record.fields["annotator"]))
        if annotator is None:
            raise record.refusal("the study has no such annotator. Import their answers first.")
        if annotator.erased:
            outcome.erased += 1
            continue
        for when in ("before", "after"):
            store_page(annotator, when, study.protocol.questionnaire_page(when), record, outcome)
    if outcome.added:
        history.record(user, study, f"Imported pages of the questionnaire: {outcome.added:,}.")
    return outcome


def store_page(
    annotator: Annotator, when: str, questions: Iterable[Question], record: Record, outcome: Outcome
) -> None:
    values = {}
    for question in questions:
        try:
            values[question.key] = cell_reader(question, False)(
                record.fields.get(column_name(question.key))
            )
        except Refused as error:
            raise record.refusal(str(error)) from None
    if all(value is None for value in values.values()):
        return
    stored, is_new = Questionnaire.objects.get_or_create(
        annotator=annotator, when=when, defaults={"values": values}
    )
    if essence(stored.values) != essence(values):
        raise record.refusal(
            "the study holds different replies from this annotator. Remove the row."
        )
    outcome.added += is_new
    outcome.known += not is_new
