"""How many careless annotators are flagged in simulated crowds, and how many of the others.

    python -m benchmarks.annotators [--seeds FIRST LAST]

Each text has hidden courses that drift from part to part. Careful people see them through a bias and noise of their
own, and now and then leave a pre-fill as it stands.
"""

import argparse
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from annotation.protocols.loading import load_protocol
from results.annotators.figures import Figures
from results.consensus.opinions import Opinions

PROTOCOL = """
title: Simulated
questions:
  - {key: mood, type: single, label: Mood, options: [calm, glad, sad, cross, afraid]}
  - {key: effort, type: scale, label: Effort}
  - {key: control, type: scale, label: Control}
  - {key: novelty, type: scale, label: Novelty}
checks: {count: 0}
"""
QUESTIONS = load_protocol(PROTOCOL).questions
MOODS = [option.key for option in QUESTIONS[0].options]
COMMONNESS = np.array([0.6, 0.3, 0, -0.2, -0.5])
PARTS, COURSES = 6, 8
CARELESS = ("random", "one label", "never changes")
DISSENTING = ("biased", "reversed")
KINDS = ["careful"] * 45 + [*CARELESS, *DISSENTING] * 3
EMPTY = ("experiencer", "text", "experiencer_text", "source", "confidence", "prefilled", "changed", "seconds")


class Design(NamedTuple):
    questions: int
    texts_each: int
    opinions: int


DESIGNS = [
    Design(4, 4, 3),
    Design(4, 12, 3),
    Design(4, 8, 2),
    Design(4, 4, 1),
    Design(1, 4, 3),
    Design(1, 12, 3),
    Design(1, 12, 5),
]


def drifting(rng, likeness):
    courses = rng.normal(size=(PARTS, COURSES))
    for part in range(1, PARTS):
        courses[part] = likeness * courses[part - 1] + np.sqrt(1 - likeness**2) * courses[part]
    return courses


class Person:
    def __init__(self, kind, rng):
        self.kind, self.rng = kind, rng
        self.noise, self.stickiness = rng.uniform(0.6, 1.1), rng.uniform(0, 0.25)
        self.bias = rng.normal(0, 0.3, COURSES)
        if kind == "biased":
            self.bias[rng.integers(5)] += 1.5
            self.bias[5:] += rng.choice([-1.5, 1.5], 3)
        self.favourite = rng.integers(5, size=4)

    def answers(self, truth):
        """Parts by questions, each from 0 to 4."""
        rng = self.rng
        if self.kind == "random":
            return rng.integers(5, size=(PARTS, 4))
        if self.kind == "one label":
            return np.tile(self.favourite, (PARTS, 1))
        # Some of a misreading is common to all questions.
        errors = 0.9 * drifting(rng, 0.4) + 0.44 * drifting(rng, 0.4)[:, :1]
        seen = truth + self.bias + self.noise * errors
        given = np.column_stack([(seen[:, :5] + COMMONNESS).argmax(axis=1), (seen[:, 5:] + 2).round().clip(0, 4)])
        for part in range(1, PARTS):
            if self.kind == "never changes" or rng.random() < self.stickiness:
                given[part] = given[part - 1]
        return (4 - given if self.kind == "reversed" else given).astype(int)


def crowd(design, seed):
    """Rows as in an export. Each batch of four texts goes to people drawn anew. Someone's name ends in their number."""
    rng = np.random.default_rng(seed)
    people, text = [Person(kind, rng) for kind in KINDS], 0
    for _ in range(design.texts_each // 4):
        for group in rng.permutation(len(people)).reshape(-1, design.opinions):
            for _ in range(4):
                truth = drifting(rng, 0.6)
                for who in group:
                    for part, (mood, *ratings) in enumerate(people[who].answers(truth).tolist(), 1):
                        values = [MOODS[mood], *(rating + 1 for rating in ratings)]
                        answers = {question.key: value for question, value in zip(QUESTIONS, values, strict=True)}
                        yield {"text_id": f"t{text}", "part": part, "annotator": f"p{who}", **answers}
                text += 1


def figures_of(rows, questions):
    opinions = Opinions(questions)
    opinions.add({name: [row.get(name) for row in rows] for name in (*rows[0], *EMPTY)})
    return Figures(opinions)


def flagged(design, seeds):
    """By kind of person, the share that gets a flag."""
    found = defaultdict(list)
    for seed in seeds:
        figures = figures_of(list(crowd(design, seed)), QUESTIONS[: design.questions])
        for name, is_flagged in zip(figures.opinions.annotators, figures.is_flagged, strict=True):
            found[KINDS[int(name[1:])]].append(is_flagged)
    return {kind: np.mean(found[kind]) for kind in (*CARELESS, "careful", *DISSENTING)}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs=2, default=[200, 249], metavar=("FIRST", "LAST"))
    first, last = parser.parse_args().seeds
    headings = ("questions", "answers each", "opinions", *CARELESS, "careful", *DISSENTING)
    print("".join(f"{heading:>14}" for heading in headings))
    for design in DESIGNS:
        shares = flagged(design, range(first, last + 1)).values()
        sizes = f"{design.questions:14}{design.texts_each * PARTS:14}{design.opinions:14}"
        print(sizes + "".join(f"{share:14.1%}" for share in shares))
