"""A study's figures about its annotators, as review stores them. `settings.ASSESSOR` names this."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain

import numpy as np

from annotation.models import Study
from annotation.protocols.questions.base import Value, in_words
from annotation.review import quality
from annotation.review.findings import Bias, Dispute, Findings, Found, Given
from annotation.review.quality import Flag
from results.annotators import disputes, reliability
from results.annotators.agreement import agreement
from results.annotators.figures import Figures
from results.annotators.habits import Variation
from results.exports.choices import Export

# Standard errors in half of a 95% interval.
MARGIN = 1.96


def assess(study: Study) -> Findings:
    opinions = Export(study, labels="raw").opinions()
    if not opinions.annotators:
        return Findings({}, [])
    figures = Figures(opinions)
    agreed, biases = agreement(figures.questions, figures.people), biases_of(figures)
    paces = [known(pace) for pace in figures.pace]
    flags = defaultdict(list)
    for person, flag in chain(carelessness(figures), quality.hurrying(paces)):
        flags[person].append(flag)
    people = {}
    for pseudonym, person in opinions.annotators.items():
        people[pseudonym] = Found(
            answers=int(figures.answers[person]),
            pace=paces[person],
            same_choice=known(agreed.same_choice[person]),
            scale_gap=known(agreed.scale_gap[person]),
            reliability=known(figures.reliability.value[person]),
            reliability_margin=known(MARGIN * figures.reliability.error[person]),
            biases=biases[person],
            flags=flags[person],
        )
    return Findings(people, list(disputes_in(figures)))


def known(figure: float) -> float | None:
    return None if np.isnan(figure) else round(float(figure), 4)


def biases_of(figures: Figures) -> dict[int, list[Bias]]:
    found = defaultdict(list)
    for answered in figures.questions:
        if answered.crowd is None:
            continue
        question = answered.question
        bias = reliability.bias(answered, answered.crowd)
        values, margins = bias.value.round(4).tolist(), (MARGIN * bias.error).round(4).tolist()
        options = [""] if answered.is_rating else [option.key for option in question.options]
        for person in np.unique(answered.answers.annotator).tolist():
            for option, value, margin in zip(options, values[person], margins[person], strict=True):
                # An option that nobody chose has neither.
                if margin:
                    found[person].append(
                        Bias(question=question.key, option=option, value=value, margin=margin)
                    )
    return found


def carelessness(figures: Figures) -> Iterator[tuple[int, Flag]]:
    for person in np.flatnonzero(figures.never_changes).tolist():
        reason = how_often(figures.changes, person, "an answer changed from one part to the next")
        yield person, Flag(quality.STRAIGHT_LINES, reason)
    for person in np.flatnonzero(figures.gives_one_answer).tolist():
        reason = how_often(figures.variety, person, "an answer differed from their commonest one")
        yield person, Flag("One answer", reason)
    for person in np.flatnonzero(figures.looks_random).tolist():
        yield person, Flag("Looks random", why_random(figures, person))


def how_often(variation: Variation, person: int, what: str) -> str:
    times, chances, usual = (each[person] for each in variation)
    return (
        f"In all their work, {what} {times:,.0f} of {chances:,.0f} times, "
        f"where {usual:,.0f} would be usual."
    )


def why_random(figures: Figures, person: int) -> str:
    signs = {
        "follow the others'": figures.following.value[person],
        "hang together from part to part": figures.continuity.value[person],
    }
    said = [
        f"{sign} at {max(share, 0):.0%} of the usual strength"
        for sign, share in signs.items()
        if not np.isnan(share)
    ]
    return f"Their {figures.answers[person]:,} answers {', and '.join(said)}."


def disputes_in(figures: Figures) -> Iterator[Dispute]:
    opinions, is_reliable = figures.opinions, figures.is_reliable
    for answered in figures.questions:
        question = answered.question
        for split in disputes.splits(answered, is_reliable):
            unit = opinions.answers.unit[split.row]
            yield Dispute(
                question=question.key,
                text_id=opinions.units["text_id"][unit],
                part=opinions.units["part"][unit] if question.per == "part" else None,
                experiencer=opinions.units["experiencer"][unit],
                disagreement=round(split.disagreement, 2),
                answers=[
                    Given(answer=spelt(answer), people=people) for answer, people in split.answers
                ],
            )


def spelt(answer: Value) -> str:
    return f"{answer:g}" if isinstance(answer, float) else in_words(answer)
