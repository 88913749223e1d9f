"""What review shows beside an assignment's answers. A flag points to it, and decides nothing."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, permutations
from statistics import fmean
from typing import NamedTuple

from django.db.models import QuerySet

from annotation.models import COMPLETED, COUNTED, Answer, Assignment, Placement
from annotation.protocols.questions.base import Question, Value

Values = Mapping[str, Value]

FEWEST_OTHERS = 3
# A flag needs less than this share of the others' median: of the time, or of answers that vary.
HURRYING = 1 / 2
STRAIGHT_LINING = 1 / 3
HURRIES, STRAIGHT_LINES = "Hurrying", "Straight-lining"


class Flag(NamedTuple):
    name: str
    reason: str


@dataclass
class Peers:
    """A column each. A tuple kept for each row sets off garbage collection, at twice the time."""

    ids: list[int] = field(default_factory=list)
    paces: list[float | None] = field(default_factory=list)
    unchanged: list[float | None] = field(default_factory=list)
    flat: list[float | None] = field(default_factory=list)


def flags(assignments: QuerySet[Assignment]) -> dict[int, list[Flag]]:
    """The flags of those who have any, among whole rounds."""
    found = defaultdict(list)
    for peers in peer_groups(assignments):
        all_flags = chain(
            hurrying(peers.paces),
            straight_lining(peers.unchanged, "Changed nothing"),
            straight_lining(peers.flat, "Chose the same point on every scale"),
        )
        for index, flag in all_flags:
            found[peers.ids[index]].append(flag)
    return dict(found)


def peer_groups(assignments: QuerySet[Assignment]) -> Iterable[Peers]:
    """By round and arm, since pre-filling saves time and changes."""
    completed = assignments.filter(status__in=COMPLETED, pace__isnull=False)
    rows = completed.values_list("round", "arm", "pk", "pace", "unchanged", "flat")
    groups: dict[tuple[int | None, str], Peers] = defaultdict(Peers)
    for round, arm, pk, pace, unchanged, flat in rows.iterator(200):
        peers = groups[round, arm]
        peers.ids.append(pk)
        peers.paces.append(pace)
        peers.unchanged.append(unchanged)
        peers.flat.append(flat)
    return groups.values()


def hurrying(paces: Sequence[float | None]) -> Iterator[tuple[int, Flag]]:
    for index, usual in far_below(paces, HURRYING):
        own = f"Took a median of {paces[index]:.1f} seconds per answer"
        yield index, Flag(HURRIES, f"{own}, where the others took {usual:.1f}.")


def straight_lining(shares: Sequence[float | None], habit: str) -> Iterator[tuple[int, Flag]]:
    varying = [None if share is None else 1 - share for share in shares]
    for index, usual in far_below(varying, STRAIGHT_LINING):
        own = f"{habit} in {shares[index]:.0%} of answers"
        yield index, Flag(STRAIGHT_LINES, f"{own}, where the others did in {1 - usual:.0%}.")


def far_below(values: Sequence[float | None], share: float) -> Iterator[tuple[int, float]]:
    """The index of each value below `share` of the median of all the others, with that median."""
    ordered = sorted(value for value in values if value is not None)
    others = len(ordered) - 1
    if others < FEWEST_OTHERS:
        return
    limit = share * ordered[others // 2 + 1]  # No median of the others is above this one.
    for index, value in enumerate(values):
        if value is not None and value < limit:
            usual = median_without(value, ordered)
            if value < share * usual - 1e-9:
                yield index, usual


def median_without(value: float, ordered: Sequence[float]) -> float:
    def at(place: int) -> float:
        # Leaving a value out moves everything from its place onwards down by one.
        return ordered[place + 1] if value <= ordered[place] else ordered[place]

    others = len(ordered) - 1
    return (at((others - 1) // 2) + at(others // 2)) / 2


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

    def add(self, questions: Sequence[Question], own: Values, other: Values) -> None:
        for question in questions:
            mine, theirs = own.get(question.key), other.get(question.key)
            if mine is None or theirs is None:
                continue
            likeness = question.compare(mine, theirs)
            if likeness.gap is not None:
                self.gaps.append(likeness.gap)
            if likeness.is_same is not None:
                self.matches.append(likeness.is_same)


def partners(study_id: int, answers: QuerySet[Answer]) -> dict[int, str]:
    """The study's assignments that count and gave some of these answers, with their pseudonyms."""
    ids = set(answers.values_list("assignment", flat=True))
    # With the study in the query, the database would walk through all of its assignments.
    counted = Assignment.objects.filter(COUNTED, pk__in=ids)
    rows = counted.values_list("pk", "annotator__pseudonym", "study", "source")
    return {
        pk: name
        for pk, name, study, source in rows
        if study == study_id and source != Assignment.Source.ADJUDICATED
    }


def agreements(
    assignments: Sequence[Assignment], questions: Sequence[Question]
) -> dict[int, Agreement]:
    """For those who have a partner, or will have one. All are of one study."""
    seated = [assignment for assignment in assignments if assignment.round_id]
    if not seated:
        return {}
    found = {assignment.pk: Agreement() for assignment in seated}
    texts = Placement.objects.filter(batch__in=[each.batch_id for each in seated]).values("text")
    given = Answer.objects.filter(text__in=texts)
    others = partners(seated[0].study_id, given)
    answers = given.filter(assignment__in={*others, *found})
    for opinions in by_part(answers):
        for (pk, own), (partner, theirs) in permutations(opinions, 2):
            if pk in found and partner in others:
                found[pk].add(questions, own, theirs)
    awaited = {each.pk for each in seated if each.round and each.round.seats_per_batch > 1}
    return {pk: each for pk, each in found.items() if each.matches or each.gaps or pk in awaited}


def by_part(answers: QuerySet[Answer]) -> Iterable[list[tuple[int, Values]]]:
    """For each part and experiencer, every assignment's answer."""
    found = defaultdict(list)
    rows = answers.values_list("text", "part", "experiencer", "assignment", "values")
    for text, part, experiencer, assignment, values in rows:
        found[text, part, experiencer].append((assignment, values))
    return found.values()


def confidences(assignments: Sequence[Assignment]) -> dict[int, float]:
    """The mean over texts, since confidence is asked once for each."""
    given = defaultdict(list)
    answers = Answer.objects.filter(assignment__in=assignments, confidence__isnull=False)
    for pk, _, confidence in answers.values_list("assignment", "text", "confidence").distinct():
        given[pk].append(confidence or 0)
    return {pk: fmean(values) for pk, values in given.items()}
