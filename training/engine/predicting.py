"""Progressions for new texts, from a saved model."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from training.engine.devices import pick_device
from training.engine.examples import Example, Slot
from training.engine.parts import span_of
from training.engine.questions import Question, decide
from training.engine.running import out_of_memory_refused, recipe_module
from training.engine.saved import Manifest, read_manifest


def predict(folder: Path, texts: Sequence[Mapping[str, Any]], cache: Path) -> list[dict[str, Any]]:
    """One record for each text, part and experiencer. `texts` come from `inputs.read_new_texts`."""
    model = read_manifest(folder)
    examples, rows = [], 0
    for text in texts:
        places = [(part, who) for part in range(len(text["parts"])) for who in _experiencers(model, text, part)]
        examples.append(Example(text["id"], text["parts"], [Slot(row, *at) for row, at in enumerate(places, rows)]))
        rows += len(places)
    with out_of_memory_refused():
        outputs = recipe_module(model.settings).predict(folder, model, examples, pick_device("auto"), cache)
    decided = decide(model.questions, outputs, getattr(model.settings, "threshold", 0.5))
    return [
        {
            "text_id": example.text_id,
            "part": slot.part + 1,
            "experiencer": slot.experiencer,
            "text": example.parts[slot.part],
            "answers": {question.key: question.decode(decided[slot.row]) for question in model.questions},
            "scores": {q.key: _class_scores(q, outputs[slot.row]) for q in model.questions if q.classes},
        }
        for example in examples
        for slot in example.slots
    ]


def _experiencers(model: Manifest, text: Mapping[str, Any], part: int) -> list[str]:
    """A marked span's progression starts at its own part."""
    if model.settings.follows_one_person or not text["experiencers"]:
        return [model.experiencer]
    return [who for who in text["experiencers"] if not (span := span_of(who)) or span.part <= part]


def _class_scores(question: Question, outputs: np.ndarray) -> dict[str, float]:
    logits = torch.from_numpy(outputs[question.columns])
    shares = logits.softmax(0) if question.type == "single" else logits.sigmoid()
    return {name: round(share, 4) for name, share in zip(question.classes, shares.tolist(), strict=True)}
