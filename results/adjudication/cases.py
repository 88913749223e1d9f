"""A text's progressions side by side, and the adjudicated one that a researcher records."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from django.contrib.auth.models import User

from annotation import history
from annotation.models import Answer, Assignment, Study
from annotation.protocols.questions import base
from annotation.protocols.questions.base import Question, Value
from annotation.studies import lock, study_scope
from annotation.work.spans import parse_span
from corpora.models import Text
from partwise.bulk import insert_numbered, insert_rows
from partwise.errors import Refused
from partwise.heavy.changes import changing
from results.adjudication.settling import adjudicated_answers, counted_answers
from results.importing import storing
from results.importing.rows import ADJUDICATED, Origin, Row

ADJUDICATOR = Origin(annotator=ADJUDICATED, source=ADJUDICATED)

# The answers at each part.
Progression = dict[int, dict[str, Value]]


@dataclass
class Case:
    """All that counts about one experiencer of one text."""

    # These two are by pseudonym.
    raw: dict[str, Progression] = field(default_factory=dict)
    confidence: dict[str, float | None] = field(default_factory=dict)
    adjudicated: Progression = field(default_factory=dict)
    # The adjudicated answers about the whole text, which all its cases share.
    settled_in_text: dict[str, Value] = field(default_factory=dict)
    # Changes whenever the adjudicated progression does, or those answers do.
    version: int = 0

    def by_annotator(self, part: int, key: str) -> list[Value]:
        return [progression.get(part, {}).get(key) for progression in self.raw.values()]

    def answers(self, part: int, key: str) -> list[base.Answer]:
        return [answer for answer in self.by_annotator(part, key) if answer is not None]

    def decision(self, part: int, key: str) -> Value:
        return self.adjudicated.get(part, {}).get(key)

    def is_disputed(self, part: int, key: str) -> bool:
        answers = self.answers(part, key)
        return any(answer != answers[0] for answer in answers)

    def suggestion(self, part: int, question: Question) -> Value:
        """The majority's answer, or the median rating. A tie is left to the researcher."""
        answers = self.answers(part, question.key)
        if not answers:
            return None
        answer, is_tied = question.combine(answers)
        return None if is_tied else answer


def cases(study: Study, texts: Iterable[int]) -> dict[int, dict[str, Case]]:
    """By text and experiencer: the protocol's subject first, then the spans as they appear."""
    answers = counted_answers(study).filter(text__in=texts).order_by("assignment", "part")
    own = ("pk", "text", "experiencer", "part", "values", "confidence")
    rows = answers.values_list(*own, "assignment__annotator__pseudonym", "assignment__source")
    found: dict[int, dict[str, Case]] = defaultdict(dict)
    for pk, text, experiencer, part, values, confidence, name, source in rows:
        case = found[text].setdefault(experiencer, Case())
        if source == ADJUDICATED:
            case.adjudicated[part] = values
            # Adjudicating replaces the rows, and their ids only grow.
            case.version = max(case.version, pk)
        else:
            case.raw.setdefault(name, {})[part] = values
            case.confidence[name] = confidence
    for by_experiencer in found.values():
        share_text_answers(list(by_experiencer.values()), study.protocol.text_questions)
    return {text: in_order(by_experiencer) for text, by_experiencer in found.items()}


def share_text_answers(of_text: list[Case], questions: Sequence[Question]) -> None:
    if not questions:
        return
    latest = max(of_text, key=lambda case: case.version)
    values = next(iter(latest.adjudicated.values()), {})
    settled = {each.key: values[each.key] for each in questions if each.key in values}
    for case in of_text:
        case.settled_in_text, case.version = settled, latest.version


def in_order(by_experiencer: dict[str, Case]) -> dict[str, Case]:
    names = sorted(by_experiencer, key=lambda name: parse_span(name) or ())
    return {name: by_experiencer[name] for name in names}


def adjudicate(
    study: Study,
    text: Text,
    experiencer: str,
    progression: Progression,
    version: int,
    user: User | None,
) -> None:
    """Replace the adjudicated progression. An empty one removes it.

    `version` is that of the case as it was shown.
    """
    # An import's hidden rows could be in the way of these.
    with changing(study_scope(study.pk)) as change, change.commit():
        study = lock(study.pk)
        case = cases(study, [text.pk]).get(text.pk, {}).get(experiencer, Case())
        if case.adjudicated == progression:
            return
        if case.version != version:
            raise Refused(
                "Someone changed this adjudication while you had it open. "
                "Look at theirs, then save again."
            )
        stored = Answer.objects.filter(text=text, experiencer=experiencer, assignment__study=study)
        stored.filter(assignment__source=ADJUDICATED).delete()
        rows = [
            Row(ADJUDICATOR, text.pk, part, experiencer, values)
            for part, values in sorted(progression.items())
        ]
        if rows:
            assignment = adjudicators_assignment(study)
            answers = [storing.as_answer(row, assignment) for row in rows]
            insert_rows(Answer, storing.ANSWER_FIELDS, answers)
        if rows and study.protocol.text_questions:
            settle_whole_text(study, text, rows[0].values)
        action = "Adjudicated" if rows else "Removed the adjudication of"
        history.record(user, study, f"{action} text {text} for the experiencer {experiencer}.")


def adjudicators_assignment(study: Study) -> int:
    annotator, _ = study.annotators.get_or_create(pseudonym=ADJUDICATOR.annotator)
    if found := storing.Earlier(annotator.assignments.all()).find(annotator.pk, ADJUDICATOR):
        return found.pk
    new = storing.as_assignment(study, annotator.pk, ADJUDICATOR)
    return insert_numbered(Assignment, storing.ASSIGNMENT_FIELDS, [new])[0]


def settle_whole_text(study: Study, text: Text, values: dict[str, Value]) -> None:
    """A text has one answer to a question about it, whichever experiencer's page gave it."""
    keys = {question.key for question in study.protocol.text_questions}
    settled = {key: value for key, value in values.items() if key in keys}
    answers = list(adjudicated_answers(study).filter(text=text))
    for answer in answers:
        own = {key: value for key, value in answer.values.items() if key not in keys}
        answer.values = own | settled
    Answer.objects.bulk_update(answers, ["values"])
