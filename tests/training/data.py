"""Small invented studies whose labels can be learned from the words."""

import random

import pytest

from training.engine.installed import HOW_TO_INSTALL, torch_is_installed
from training.engine.texts import Example, Slot

needs_torch = pytest.mark.skipif(not torch_is_installed(), reason=HOW_TO_INSTALL)

SAYINGS = {
    "joy": ["I am so happy.", "What a wonderful day.", "I laughed with delight."],
    "fear": ["I am terrified.", "Something scary is chasing me.", "I shook with panic."],
    "neutral": ["The table is brown.", "There is a chair.", "The shelf holds a box."],
}
PLEASANTNESS = {"joy": 5, "fear": 1, "neutral": 3}


def choice(key, kind, options):
    return {"key": key, "type": kind, "label": key.title(), "options": [{"key": o, "label": o} for o in options]}


def scale(key):
    return {"key": key, "type": "scale", "label": key.title(), "min": 1, "max": 5}


CODEBOOK = [choice("emotion", "single", SAYINGS), scale("pleasantness")]


def row(text_id, part=1, text="Words.", annotator="a", experiencer="dreamer", **answers):
    return {
        "text_id": text_id,
        "part": part,
        "annotator": annotator,
        "experiencer": experiencer,
        "text": text,
        **answers,
    }


def example(parts, experiencers=("dreamer",)):
    places = [(part, who) for part in range(len(parts)) for who in experiencers]
    return Example("t", parts, [Slot(row, *place) for row, place in enumerate(places)])


def dreams(count=24, seed=0):
    rng, rows = random.Random(seed), []
    for number in range(count):
        for part in range(1, rng.randint(2, 4) + 1):
            label = rng.choice(list(SAYINGS))
            text = rng.choice(SAYINGS[label])
            text = f"Night {number}: {text}" if part == 1 else text
            rows.append(row(f"t{number}", part, text, emotion=label, pleasantness=PLEASANTNESS[label]))
    return rows


def events(count=24):
    """The writer and a marked span always feel opposite things."""
    rows = []
    for number in range(count):
        mine, theirs = ("joy", "fear") if number % 2 else ("fear", "joy")
        text = f"Sam {'lost' if number % 2 else 'won'} game {number}."
        for who, label in (("writer", mine), ("p1:0-3", theirs)):
            rows.append(row(f"e{number}", 1, text, experiencer=who, emotion=[label], pleasantness=PLEASANTNESS[label]))
    return rows
