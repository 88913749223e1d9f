"""Everyone's figures, and the flags that follow from them."""

from functools import cached_property

import numpy as np
from scipy import ndimage

from results.annotators import habits, reliability
from results.annotators.answered import Answered
from results.annotators.habits import Variation
from results.annotators.reliability import Compared, Estimate
from results.consensus.model import SENSITIVITY_DOUBT
from results.consensus.opinions import Opinions

# Nobody is flagged on fewer answers, where an answer is all that was given for one part.
FEWEST_ANSWERS = 10
# A habit is flagged at this share of the usual variation, if that is at least so many times.
LITTLE_VARIATION, FEWEST_USUAL = 1 / 6, 6
# Answers look random below this reliability, if it is so many standard errors short of 1.
LOW, CLEARLY = 0.45, 2
# Above this continuity, a reliability must be known to within this standard error to be flagged.
COHERENT, WELL_KNOWN = 0.6, 0.2
# Someone whose answers chance would so rarely tie to the others' is not careless. Less
# proof is needed if their answers also hang together from part to part.
RARELY, SELDOM = 0.005, 0.1
# Disputes are among people who have at least this reliability.
RELIABLE = 0.5


class Figures:
    """Arrays are by person, in the order of `opinions.annotators`."""

    def __init__(self, opinions: Opinions) -> None:
        self.opinions, self.people = opinions, len(opinions.annotators)
        every = (Answered.of(opinions, question) for question in opinions.questions)
        self.questions = [answered for answered in every if len(answered.rows)]
        self.answers = np.bincount(opinions.answers.annotator)

    @cached_property
    def pace(self) -> np.ndarray:
        """The median seconds per answer, or NaN."""
        is_timed = ~np.isnan(self.opinions.seconds)
        who, seconds = self.opinions.answers.annotator[is_timed], self.opinions.seconds[is_timed]
        medians = np.full(self.people, np.nan)
        if len(who):
            timed = np.unique(who)
            medians[timed] = ndimage.median(seconds, who + 1, timed + 1)
        return medians

    @cached_property
    def compared(self) -> list[Compared]:
        return [reliability.compared(each, each.crowd) for each in self.questions if each.crowd]

    @cached_property
    def following(self) -> Estimate:
        return reliability.following(self.opinions, self.compared)

    @cached_property
    def reliability(self) -> Estimate:
        return self.following.drawn_toward(1, SENSITIVITY_DOUBT)

    @cached_property
    def continuity(self) -> Estimate:
        return reliability.continuity(self.opinions, self.questions)

    @cached_property
    def changes(self) -> Variation:
        return habits.variation(self.questions, self.people, habits.from_the_part_before)

    @cached_property
    def variety(self) -> Variation:
        return habits.variation(self.questions, self.people, habits.from_their_favourite)

    @cached_property
    def is_monotonous(self) -> np.ndarray:
        return self._varies_little(self.variety)

    @cached_property
    def is_astray(self) -> np.ndarray:
        value, error = reliability.pooled([self.following, self.continuity])
        is_low = (value < LOW) & (value + CLEARLY * error < 1)
        # On a few texts, someone careful can be at odds with their partners by chance.
        may_be_unlucky = (self.continuity.value > COHERENT) & (self.following.error > WELL_KNOWN)
        return (self.answers >= FEWEST_ANSWERS) & is_low & ~may_be_unlucky

    @cached_property
    def dissents(self) -> np.ndarray:
        """They stand out, but their answers are tied to the others' in a way of their own."""
        suspects = np.flatnonzero(self.is_astray | self.is_monotonous)
        chance = np.ones(self.people)
        chance[suspects] = reliability.chance_if_unrelated(self.compared, suspects)
        is_tied = chance < np.where(self.continuity.value > LOW, SELDOM, RARELY)
        is_contrary = self.following.value + CLEARLY * self.following.error < 0
        return (is_tied | is_contrary) & ~self.never_changes

    @cached_property
    def never_changes(self) -> np.ndarray:
        """They differ from text to text, and not within one."""
        return self._varies_little(self.changes) & ~self.is_monotonous

    @property
    def gives_one_answer(self) -> np.ndarray:
        return self.is_monotonous & ~self.dissents

    @property
    def looks_random(self) -> np.ndarray:
        return self.is_astray & ~(self.dissents | self.is_monotonous | self.never_changes)

    @property
    def is_flagged(self) -> np.ndarray:
        return self.never_changes | self.gives_one_answer | self.looks_random

    @property
    def is_reliable(self) -> np.ndarray:
        return ~self.is_flagged & (self.reliability.value >= RELIABLE)

    def _varies_little(self, variation: Variation) -> np.ndarray:
        is_telling = (self.answers >= FEWEST_ANSWERS) & (variation.usual >= FEWEST_USUAL)
        return is_telling & (variation.times <= LITTLE_VARIATION * variation.usual)
