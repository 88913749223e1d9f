"""What review shows about an assignment beside its answers. A flag points the researcher to it, and decides nothing."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any, NamedTuple

from django.db.models import QuerySet

from annotation.models import COMPLETED, COUNTED, Answer, Assignment, Placement
from annotation.protocols.questions.base import Question

FEWEST_OTHERS = 3
# A flag needs less than this share of the others' median: of the time taken, and of the answers that vary.
HURRYING = 1 / 2
STRAIGHT_LINING = 1 / 3


class Flag(NamedTuple):
    name: str
    reason: str


def flags(assignments: QuerySet[Assignment]) -> dict[int, list[Flag]]:
    """The flags of those who have any, among whole rounds. Pre-filling saves time and changes, so arms stay apart."""
    groups: dict[Any, list[Any]] = defaultdict(list)
    found = defaultdict(list)
    completed = assignments.filter(status__in=COMPLETED, pace__isnull=False)
    # One flat list per group: keeping a tuple per row sets off garbage collection, which doubles the time.
    for row in completed.values_list("round", "arm", "pk", "pace", "unchanged", "flat").iterator(200):
        groups[row[:2]] += row[2:]
    for group in groups.values():
        ids, paces, unchanged, flat = (group[column::4] for column in range(4))
        for index, usual in far_below(paces, HURRYING):
            reason = f"Took a median of {paces[index]:.1f} seconds per answer, where the others took {usual:.1f}."
            found[ids[index]].append(Flag("Hurrying", reason))
        for shares, habit in ((unchanged, "Changed nothing"), (flat, "Chose the same point on every scale")):
            for index, usual in far_below([None if s is None else 1 - s for s in shares], STRAIGHT_LINING):
                reason = f"{habit} in {shares[index]:.0%} of answers, where the others did in {1 - usual:.0%}."
                found[ids[index]].append(Flag("Straight-lining", reason))
    return dict(found)


def far_below(values: Sequence[float | None], share: float) -> Iterator[tuple[int, float]]:
    """The index of each value that is below `share` of the median of all the others, with that median."""
    ordered = sorted(value for value in values if value is not None)
    others = len(ordered) - 1
    if others < FEWEST_OTHERS:
        return
    limit = share * ordered[others // 2 + 1]  # No median of the others is above this one.
    for index, value in enumerate(values):
        if value is not None and value < limit:
            # Leaving a value out moves everything from its place onwards down by one.
            low, high = (ordered[at + (value <= ordered[at])] for at in ((others - 1) // 2, others // 2))
            usual = (low + high) / 2
            if value < share * usual - 1e-9:
                yield index, usual


@dataclass
class Agreement:
    """Over every answer that a partner also gave, with each partner."""

    matches: list[bool] = field(default_factory=list)
    gaps: list[float] = field(default_factory=list)

    @property
    def same_choice(self) -> float | None:
        return fmean(self.matches) if self.matches else None

    @property
    def scale_gap(self) -> float | None:
        return fmean(self.gaps) if self.gaps else None

    def add(self, questions: Sequence[Question], own: dict[str, Any], other: dict[str, Any]) -> None:
        for question in questions:
            mine, theirs = own.get(question.key), other.get(question.key)
            if mine is None or theirs is None:
                continue
            likeness = question.compare(mine, theirs)
            if likeness.gap is not None:
                self.gaps.append(likeness.gap)
            if likeness.is_same is not None:
                self.matches.append(likeness.is_same)


def agreements(assignments: Sequence[Assignment], questions: Sequence[Question]) -> dict[int, Agreement]:
    """Partners are the study's other assignments that count and have answers for the same texts."""
    seated = [assignment for assignment in assignments if assignment.round_id]
    found = {assignment.pk: Agreement() for assignment in seated}
    if not seated:
        return found
    texts = Placement.objects.filter(batch__in=[each.batch_id for each in seated]).values("text")
    given = Answer.objects.filter(text__in=texts)
    # Starting from the texts keeps the database from walking through every assignment of the study.
    counted = Assignment.objects.filter(COUNTED, pk__in=given.values("assignment"))
    partners = {
        pk
        for pk, study, source in counted.values_list("pk", "study", "source")
        if study == seated[0].study_id and source != Assignment.Source.ADJUDICATED
    }
    by_part = defaultdict(list)
    answers = given.filter(assignment__in=partners | set(found))
    for row in answers.values_list("text", "part", "experiencer", "assignment", "values"):
        by_part[row[:3]].append(row[3:])
    for opinions in by_part.values():
        for pk, own in opinions:
            for partner, other in opinions:
                if pk in found and partner != pk and partner in partners:
                    found[pk].add(questions, own, other)
    awaited = {each.pk for each in seated if each.round and each.round.seats_per_batch > 1}
    return {pk: each for pk, each in found.items() if each.matches or each.gaps or pk in awaited}


def confidences(assignments: Sequence[Assignment]) -> dict[int, float]:
    """The mean over texts, since confidence is asked once for each."""
    given = defaultdict(list)
    answers = Answer.objects.filter(assignment__in=assignments, confidence__isnull=False)
    for pk, _, confidence in answers.values_list("assignment", "text", "confidence").distinct():
        given[pk].append(confidence or 0)
    return {pk: fmean(values) for pk, values in given.items()}
