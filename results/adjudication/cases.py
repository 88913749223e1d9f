"""A text's progressions side by side, and the adjudicated one that a researcher records next to them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from annotation import history
from annotation.models import COUNTED, Answer, Assignment, Study
from annotation.protocols.questions.base import Question
from annotation.studies import lock
from annotation.work.spans import parse_span
from corpora.models import Text
from partwise.errors import Refused
from results.importing import storing
from results.importing.rows import ADJUDICATED, Origin, Row

ADJUDICATOR = Origin(ADJUDICATED, ADJUDICATED, "finished", "", None, None, None)

Progression = dict[int, dict[str, Any]]
"""The answers at each part."""


@dataclass
class Case:
    """All that counts about one experiencer of one text."""

    raw: dict[str, Progression] = field(default_factory=dict)
    confidence: dict[str, float | None] = field(default_factory=dict)
    adjudicated: Progression = field(default_factory=dict)
    version: int = 0
    """Changes whenever the adjudicated progression does."""

    def answers(self, part: int, key: str) -> list[Any]:
        return [found for given in self.raw.values() if (found := given.get(part, {}).get(key)) is not None]

    def is_disputed(self, part: int, key: str) -> bool:
        answers = self.answers(part, key)
        return any(answer != answers[0] for answer in answers)

    def suggestion(self, part: int, question: Question) -> Any:
        """The majority's answer, or the median rating. A tie is left to the researcher."""
        answers = self.answers(part, question.key)
        if not answers:
            return None
        answer, is_tied = question.combine(answers)
        return None if is_tied else answer


def counted_answers(study: Study) -> QuerySet[Answer]:
    # Asked of each answer, so that the database starts from the texts and not from all of the study's assignments.
    return Answer.objects.filter(Exists(Assignment.objects.filter(COUNTED, study=study, pk=OuterRef("assignment"))))


def answered_texts(study: Study, *, only_open: bool = False) -> QuerySet[Text]:
    """In the corpus' order. An open text has no adjudicated answer yet."""
    answers = counted_answers(study).filter(text=OuterRef("pk"))
    texts = study.corpus.texts.filter(Exists(answers)).order_by("pk")
    return texts.exclude(Exists(answers.filter(assignment__source=ADJUDICATED))) if only_open else texts


def cases(study: Study, texts: Iterable[int]) -> dict[int, dict[str, Case]]:
    """By text and experiencer: the protocol's subject first, then the spans as they appear."""
    found: dict[int, dict[str, Case]] = defaultdict(lambda: defaultdict(Case))
    answers = counted_answers(study).filter(text__in=texts).order_by("assignment", "part")
    about = ("assignment__annotator__pseudonym", "assignment__source", "confidence")
    for pk, text, who, part, values, name, source, confidence in answers.values_list(
        "pk", "text", "experiencer", "part", "values", *about
    ):
        case = found[text][who]
        if source == ADJUDICATED:
            case.adjudicated[part], case.version = values, max(case.version, pk)
        else:
            case.raw.setdefault(name, {})[part], case.confidence[name] = values, confidence
    return {
        text: dict(sorted(each.items(), key=lambda item: parse_span(item[0]) or ())) for text, each in found.items()
    }


@transaction.atomic
def adjudicate(
    study: Study, text: Text, experiencer: str, progression: Mapping[int, dict[str, Any]], version: int, user: Any
) -> None:
    """Replace the adjudicated progression; an empty one removes it. `version` is that of the case as it was shown."""
    study = lock(study.pk)
    case = cases(study, [text.pk]).get(text.pk, {}).get(experiencer, Case())
    if case.adjudicated == progression:
        return
    if case.version != version:
        raise Refused("Someone changed this adjudication while you had it open. Look at theirs, then save again.")
    stored = Answer.objects.filter(text=text, experiencer=experiencer, assignment__study=study)
    stored.filter(assignment__source=ADJUDICATED).delete()
    rows = [
        Row(part, ADJUDICATOR, text.pk, part, experiencer, values, None, None, None, None)
        for part, values in sorted(progression.items())
    ]
    storing.insert(study, storing.by_pseudonym(study, rows), lambda done: None)
    action = "Adjudicated" if rows else "Removed the adjudication of"
    history.record(user, study, f"{action} text {text} for the experiencer {experiencer}.")
