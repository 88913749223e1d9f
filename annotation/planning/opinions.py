"""Choosing the texts that get one more opinion."""

import random
from collections.abc import Callable, Sequence
from typing import NamedTuple

from django.conf import settings
from django.db.models import Count
from django.utils.module_loading import import_string

from annotation.models import Answer, Study
from annotation.planning.coming import coming_opinions
from annotation.planning.texts import PlannedText, measured, placements_of, the_first_few
from annotation.review.standing import included
from partwise.errors import Refused

# What a spreadsheet's first line may be, above a column of ids.
HEADINGS = ("id", "text_id")


class Candidate(NamedTuple):
    """A usable text that has opinions, or has been planned."""

    text: PlannedText
    # People whose answers count, imported ones included.
    opinions: int
    # Those that are planned and not yet given.
    coming: int
    # The share of the error in the study's labels that one more is expected to remove, if known.
    gain: float | None = None


# Puts first the candidates where an opinion helps most, with their gains if it knows them, and
# leaves out any that should get none. They come in a seeded random order, so a stable sort draws
# lots among equals.
Ranking = Callable[[Study, Sequence[Candidate]], Sequence[Candidate]]


def choose(study: Study, count: int, ids: Sequence[str] | None, seed: int) -> list[Candidate]:
    """At most `count`, in the order of the researcher's `ids` or of `settings.OPINION_RANKING`."""
    found = candidates(study)
    random.Random(seed).shuffle(found)
    ranking: Ranking = import_string(settings.OPINION_RANKING)
    ranked = ranking(study, found)
    if ids is not None:
        # The ranked ones come last, so that they are used, with their gains.
        ranked = as_listed(study, [*found, *ranked], ids)
    if not ranked:
        raise Refused(
            f"No text of '{study}' has an opinion that counts yet. "
            "Run a round or import answers first, then plan more."
        )
    return list(ranked[:count])


def fewest_opinions(study: Study, found: Sequence[Candidate]) -> list[Candidate]:
    """Those that are on their way count too, so that planning twice chooses other texts."""
    answered = [each for each in found if each.opinions]
    return sorted(answered, key=lambda each: (each.opinions + each.coming, each.opinions))


def as_listed(study: Study, found: Sequence[Candidate], ids: Sequence[str]) -> list[Candidate]:
    by_key = {each.text.key: each for each in found}
    keys = list(dict.fromkeys(ids))
    if keys and keys[0] in HEADINGS and keys[0] not in by_key:
        del keys[0]
    if not keys:
        raise Refused("The list of texts is empty. Give one id on each line.")
    if unknown := [f"'{key[:60]}'" for key in keys if key not in by_key]:
        raise Refused(
            f"These are not ids of usable texts that '{study}' has planned or has answers for: "
            f"{the_first_few(unknown)}. Give one id on each line."
        )
    return [by_key[key] for key in keys]


def ids_in(lines: str) -> tuple[str, ...]:
    return tuple(line.strip() for line in lines.splitlines() if line.strip())


def candidates(study: Study) -> list[Candidate]:
    answers = Answer.objects.filter(assignment__in=included(study))
    people = Count("assignment__annotator", distinct=True)
    opinions = dict(answers.values_list("text").annotate(people))
    coming = coming_opinions(study)
    planned = set(placements_of(study).values_list("text", flat=True))
    return [
        Candidate(text, opinions.get(text.id, 0), coming[text.id])
        for text in measured(study, study.corpus.usable_texts())
        if text.id in opinions or text.id in planned
    ]
