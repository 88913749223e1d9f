"""How often the experiment on hindsight finds an effect that was planted, and one that was not.

    python -m benchmarks.arms [STUDIES]

Every study is simulated. Texts differ in their mood, annotators in their leaning, their care and
how readily they change an answer. In "uneven" studies the arms do differ on each text, in ways that
cancel over all texts.
"""

import sys
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis import frame as frames
from analysis.statistics import reveal

ARMS = np.array(["so_far", "whole", "part"])
LABELS = np.array(["joy", "fear", "anger", "sadness", "neutral"])
CODEBOOK = [
    {"key": "emotion", "type": "single", "label": "", "options": [{"key": key, "label": key} for key in LABELS]},
    {"key": "suspense", "type": "slider", "label": "", "min": 0, "max": 100},
]
QUESTIONS = frames.questions_of(CODEBOOK)
PARTS = 6


class Design(NamedTuple):
    batches: int
    seats: int
    # Whether partners on a batch share an arm.
    shared: bool = False
    # With a team, its members take batch after batch, and keep their arm.
    team: int = 0
    texts: int = 4


DESIGNS = {
    "crossed, 30 batches of 3": Design(30, 3),
    "crossed, 12 batches of 6": Design(12, 6),
    "crossed, 2 batches of 30": Design(2, 30, texts=8),
    "shared, 36 batches of 2": Design(36, 2, shared=True),
    "alone, 60 batches of 1": Design(60, 1, shared=True),
    "team of 15, 6 to a text": Design(30, 6, team=15),
    "few: crossed, 4 batches of 3": Design(4, 3),
    "few: crossed, 1 batch of 12": Design(1, 12, texts=8),
    "few: shared, 9 batches of 2": Design(9, 2, shared=True),
    "few: team of 6, 3 to a text": Design(30, 3, team=6),
    "few: team of 9, shared by 2": Design(30, 2, shared=True, team=9),
}


class Effects(NamedTuple):
    """What the arm `whole` does to its annotators."""

    # Added to their leaning towards fear, and to the suspense that they feel.
    lean: float = 0
    # Added to the share of parts at which they keep their last answer.
    keep: float = 0
    # Taken from their noise, as a share of it.
    care: float = 0
    # The deviation of the lean between texts.
    uneven: float = 0


PLANTED = {"label": Effects(lean=1), "rating": Effects(lean=1), "change": Effects(keep=0.3), "alpha": Effects(care=0.7)}


@cache
def seating(design):
    """For each seat: its batch, its annotator and its arm."""
    random = np.random.default_rng(0)
    batch = np.repeat(np.arange(design.batches), design.seats)
    if design.team:
        # Members are drawn alike, so their number can stand for the lot that gave them an arm.
        members, seated = np.arange(design.team), []
        for number in range(design.batches):
            free = members[members % 3 == number % 3] if design.shared else members
            seated.extend(random.choice(free, design.seats, replace=False))
        return batch, np.array(seated), np.array(seated) % 3
    annotator = np.arange(len(batch))
    return batch, annotator, (batch if design.shared else annotator) % 3


def study(design, effects, seed):
    """Export rows. The arrays run over seats, texts, parts and traits: the labels', then suspense."""
    random = np.random.default_rng(seed)
    batch, annotator, arm = seating(design)
    traits, people = len(LABELS) + 1, annotator.max() + 1
    shape = (len(batch), design.texts, PARTS)
    is_whole = (arm == 1)[:, None, None]

    mood = random.normal(size=(design.batches, design.texts, 1, traits))
    truth = mood + random.normal(size=(design.batches, design.texts, PARTS, traits))
    leaning = random.normal(0, 0.35, (people, 1, 1, traits))[annotator]
    reading = random.normal(0, 0.4, (*shape[:2], 1, traits))
    noise = random.lognormal(0, 0.25, (people, 1, 1))[annotator] * (1 - effects.care * is_whole)
    felt = truth[batch] + leaning + noise[..., None] * (reading + random.normal(size=(*shape, traits)))
    lean = random.normal(effects.lean, effects.uneven, (design.batches, design.texts, 1))[batch] * is_whole
    felt[..., 1] += lean
    felt[..., -1] += lean

    keeps = random.uniform(0, 0.3, (people, 1, 1))[annotator] + effects.keep * is_whole
    is_kept = random.random(shape) < keeps
    for part in range(1, PARTS):
        felt[:, :, part] = np.where(is_kept[:, :, part, None], felt[:, :, part - 1], felt[:, :, part])

    seat, text, part = np.indices(shape).reshape(3, -1)
    return pd.DataFrame(
        {
            "text_id": batch[seat] * design.texts + text,
            "part": part + 1,
            "annotator": annotator[seat],
            "experiencer": "reader",
            "batch": batch[seat],
            "reveal": ARMS[arm[seat]],
            "emotion": LABELS[felt[..., :-1].argmax(axis=-1).ravel()],
            "suspense": (50 + 12 * felt[..., -1].ravel()).round().clip(0, 100),
        }
    )


@cache
def arranged(design):
    """A design's frame, and the export row of each of its rows. Building one for each study is slow."""
    rows, keys = study(design, Effects(), 0), ["text_id", "annotator", "part"]
    frame = frames.build([rows], QUESTIONS)
    return frame, frame[keys].astype(int).merge(rows.reset_index(), on=keys)["index"].to_numpy()


def outcome(design, effects, seed):
    """Whether each measure's interval for hindsight misses zero, and whether the verdict finds anything."""
    frame, order = arranged(design)
    answers = study(design, effects, seed).take(order)
    frame["emotion"] = pd.Categorical(answers["emotion"], categories=LABELS)
    frame["suspense"] = answers["suspense"].to_numpy()
    found = reveal.experiment(frame, QUESTIONS)["comparisons"]
    hindsight = found[0]
    contrasts = {
        "label": hindsight["labels"]["emotion"]["fear"],
        "rating": hindsight["ratings"]["suspense"],
        "change": hindsight["change_rate"]["emotion"],
        "alpha": hindsight["alpha"]["emotion"],
    }
    tests = {measure: contrast["difference"]["p"] for measure, contrast in contrasts.items()}
    alarms = {measure: np.nan if p is None else p < 0.05 for measure, p in tests.items()}
    return alarms | {"verdict": any(each["findings"] for each in found)}


def rates(design, effects, studies):
    """Of the studies in which each could be tested. NaN if it never could."""
    return pd.DataFrame([outcome(design, effects, seed) for seed in range(studies)], dtype=float).mean()


def main(studies):
    planted = studies // 5
    print(f"False alarms in {studies} studies, and effects found in {planted}, in percent")
    table = {}
    for name, design in DESIGNS.items():
        row = {("no effect", measure): rate for measure, rate in rates(design, Effects(), studies).items()}
        row["uneven", "rating"] = rates(design, Effects(uneven=0.7), studies)["rating"]
        found = {effects: rates(design, effects, planted) for effects in set(PLANTED.values())}
        row |= {("planted", measure): found[effects][measure] for measure, effects in PLANTED.items()}
        row["planted", "verdict"] = found[PLANTED["label"]]["verdict"]
        table[name] = row
        print(f"Done: {name}", file=sys.stderr)
    print((100 * pd.DataFrame(table).T).to_string(float_format="{:.1f}".format, na_rep="-"))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 500)
