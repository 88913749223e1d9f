"""Planning a study's texts into batches and rounds."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from django.contrib.auth.models import User
from django.db.models import Max

from annotation import history
from annotation.models import Answer, Round, Study
from annotation.planning import grouping, opinions, pay
from annotation.planning.planned import PlannedRound, RoundJson, insert_round, round_as_json
from annotation.planning.rounds import discard_rounds
from annotation.planning.texts import (
    PlannedText,
    batches_of,
    check_fit,
    measured,
    unplanned_texts,
    work_of,
)
from annotation.studies import lock, study_scope
from corpora.freezing import Edits
from partwise.errors import Refused
from partwise.heavy.changes import changing

LIMITS = {
    "capacity": (1, 10_000),
    "rounds": (1, 1000),
    "paired": (0, 100_000),
    "annotators": (1, 100),
    "more": (1, 10_000_000),
    "seed": (0, 2**63 - 1),
}

Batches = list[list[PlannedText]]


@dataclass(frozen=True)
class Options:
    # None stands for the protocol's own.
    capacity: int | None = None
    rounds: int = 1
    paired: int = 0
    # Seats on each paired batch, or on every batch if none is paired. None stands for two and one.
    annotators: int | None = None
    # In place of planning new texts: how many get one more opinion.
    more: int | None = None
    # The ids to choose those from, the most wanted first.
    texts: Sequence[str] | None = None
    seed: int = 0

    def __str__(self) -> str:
        numbers = {name: getattr(self, name) for name in LIMITS}
        given = [f"{name} {value}" for name, value in numbers.items() if value is not None]
        if self.texts is not None:
            given.append("a list of texts")
        return ", ".join(given)

    def check(self) -> None:
        for name, (least, most) in LIMITS.items():
            value = getattr(self, name)
            if value is not None and not least <= value <= most:
                raise Refused(f"'{name}' is {value}. Give a number from {least} to {most:,}.")
        if self.more is None and self.texts is not None:
            raise Refused("'texts' goes with 'more'. Say how many of them get one more opinion.")
        if self.more and (self.paired or self.annotators not in (None, 1)):
            raise Refused(
                "'more' adds one opinion to each text, so leave out 'paired' and 'annotators'."
            )


def preview_plan(
    study: Study, options: Options, chosen_before: Collection[int] = ()
) -> list[PlannedRound]:
    """Store nothing. The same options give the same plan.

    With `more`, `chosen_before` are the texts of an earlier preview, which are not ranked again.
    """
    options.check()
    capacity = options.capacity or study.protocol.capacity
    gains: dict[PlannedText, float] = {}
    if options.more:
        if chosen_before:
            chosen = [each for each in opinions.candidates(study) if each.text.id in chosen_before]
        else:
            chosen = opinions.choose(study, options.more, options.texts, options.seed)
        texts = sorted(each.text for each in chosen)
        gains = {each.text: each.gain for each in chosen if each.gain is not None}
    else:
        texts = unplanned_texts(study)
    check_fit(texts, capacity)

    plan: list[PlannedRound] = []
    last = study.rounds.aggregate(last=Max("number"))["last"] or 0
    newest_answer = Answer.objects.aggregate(newest=Max("pk"))["newest"] or 0

    def add_round(batches: Batches, *, paired: bool, seats: int) -> None:
        terms = pay.terms_for(study.protocol, max(map(work_of, batches)))
        round = Round(
            study=study,
            number=last + len(plan) + 1,
            paired=paired,
            extra=bool(options.more),
            seats_per_batch=seats,
            capacity=2 * capacity if paired else capacity,
            seed=options.seed,
            planned_after=newest_answer,
            **terms._asdict(),
        )
        planned = PlannedRound(round, batches)
        if gains:
            planned.gain = sum(gains.get(text, 0) for text in planned.texts)
        plan.append(planned)

    seats = options.annotators or 1
    if options.paired:
        add_round(
            paired_batches(texts, capacity, options), paired=True, seats=options.annotators or 2
        )
        set_aside = set(plan[0].texts)
        texts, seats = [text for text in texts if text not in set_aside], 1
    if texts:
        for batches in into_rounds(into_batches(study, texts, capacity, options), options.rounds):
            add_round(batches, paired=False, seats=seats)
    return plan


def paired_batches(texts: Sequence[PlannedText], capacity: int, options: Options) -> Batches:
    from annotation.planning import packing  # It loads scipy.

    if options.paired > len(texts):
        raise Refused(
            f"{len(texts)} texts cannot fill {options.paired} paired batches. Ask for fewer."
        )
    sizes = [text.work for text in texts]
    chosen = packing.set_aside(sizes, options.paired, 2 * capacity, options.seed)
    return [packing.picked(texts, batch) for batch in chosen]


def into_batches(
    study: Study, texts: list[PlannedText], capacity: int, options: Options
) -> Batches:
    from annotation.planning import packing

    groups = grouping.by_past_readers(study, texts) if study.recruiter.has_regulars else [texts]
    batches = []
    for group in groups:
        for batch in packing.pack([text.work for text in group], capacity, options.seed):
            batches.append(packing.picked(group, batch))
    return batches


def into_rounds(batches: Batches, count: int) -> list[Batches]:
    from annotation.planning import packing

    if count > len(batches):
        raise Refused(f"{len(batches)} batches cannot make {count} rounds. Ask for fewer rounds.")
    groups = packing.split_level(list(map(work_of, batches)), count)
    return [packing.picked(batches, group) for group in groups]


def shortfall(plan: Sequence[PlannedRound], options: Options) -> str:
    """What to tell a researcher who asked for more texts than there are."""
    found = len(texts_of(plan))
    if options.more is None or found == options.more:
        return ""
    return f"Texts that can get one more opinion: {found:,}, of the {options.more:,} asked for."


def gain_of(plan: Sequence[PlannedRound]) -> float | None:
    known = [planned.gain for planned in plan if planned.gain is not None]
    return sum(known) if known else None


def gain_in_words(plan: Sequence[PlannedRound]) -> str:
    """For a plan of more opinions."""
    gain = gain_of(plan)
    if gain is None:
        return (
            "The gain is not known. To estimate it, these texts need an opinion, "
            "some texts need two, and the answers must vary."
        )
    return (
        f"These opinions are expected to remove {gain:.1%} of the error in the study's consensus "
        "labels, where asking everyone about every text would remove it all."
    )


def make_plan(study: Study, options: Options, user: User | None = None) -> list[PlannedRound]:
    plan = preview_plan(study, options)
    save_plan(study, plan, options, user)
    return plan


def save_plan(
    study: Study, plan: Sequence[PlannedRound], options: Options, user: User | None
) -> None:
    stale = Refused(
        "Someone has just changed this study or its texts. Look at it, then plan again."
    )
    with changing(study_scope(study.pk)) as change:
        edits = Edits(study.corpus)
        if not still_holds(plan, study, current=Study.objects.get(pk=study.pk)):
            raise stale
        number = batches_of(study).aggregate(last=Max("number"))["last"] or 0
        for planned in plan:
            insert_round(planned, number + 1, change)
            number += len(planned.batches)
        if edits.since() & {text.id for text in texts_of(plan)}:
            raise stale
        with change.commit():
            if lock(study.pk).protocol_source != study.protocol_source:
                raise stale
            history.record(user, study, f"Planned {in_words(len(plan))} with {options}.")


def still_holds(plan: Sequence[PlannedRound], study: Study, current: Study) -> bool:
    first = plan[0].round
    if current.protocol_source != study.protocol_source:
        return False
    if study.rounds.filter(number__gte=first.number).exists():
        return False
    if first.extra:
        return set(measured(current, current.corpus.usable_texts())).issuperset(texts_of(plan))
    return set(unplanned_texts(current)).issuperset(texts_of(plan))


def texts_of(plan: Sequence[PlannedRound]) -> list[PlannedText]:
    return [text for planned in plan for text in planned.texts]


def plan_as_json(plan: Sequence[PlannedRound]) -> dict[str, list[RoundJson]]:
    return {"rounds": [round_as_json(planned) for planned in plan]}


def discard_plan(
    study: Study, user: User | None = None, ask: Callable[[list[Round]], object] | None = None
) -> int:
    """Delete the rounds that never opened, and return how many there were.

    `ask` gets them while they cannot change, and may raise.
    """
    with changing(study_scope(study.pk)) as change, change.commit():
        lock(study.pk)
        unopened = list(study.rounds.filter(opened_at=None).order_by("number"))
        if not unopened:
            return 0
        if ask:
            ask(unopened)
        discard_rounds(unopened, change)
        history.record(user, study, f"Discarded {in_words(len(unopened))} that had not opened.")
    return len(unopened)


def in_words(rounds: int) -> str:
    return "1 round" if rounds == 1 else f"{rounds} rounds"
