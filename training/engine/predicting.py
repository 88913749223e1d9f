"""Progressions for new texts, from a saved model."""

from collections.abc import Sequence
from pathlib import Path
from typing import TypedDict

import numpy as np
import torch
from annotation.protocols.questions.base import Answer

from training.engine.devices import pick_device
from training.engine.families import FineTuning
from training.engine.questions import Kind, Question, choices, decide
from training.engine.running import out_of_memory_refused, trainer_of
from training.engine.saved import Manifest, read_manifest
from training.engine.texts import Example, NewText, Slot, span_of, subject_first


class Prediction(TypedDict):
    text_id: str
    part: int
    experiencer: str
    text: str
    answers: dict[str, Answer]
    # For each choice question, by class.
    scores: dict[str, dict[str, float]]


def predict(folder: Path, texts: Sequence[NewText], cache: Path) -> list[Prediction]:
    """One record for each text, part and experiencer."""
    model = read_manifest(folder)
    questions, settings = model.questions, model.settings
    examples = _examples(model, texts)
    if not examples:
        return []
    with out_of_memory_refused():
        outputs = trainer_of(settings).predict(model, examples, pick_device("auto"), cache)
    threshold = settings.threshold if isinstance(settings, FineTuning) else 0.5
    decided = decide(questions, outputs, threshold)
    predictions = []
    for example in examples:
        for slot in example.slots:
            asked = _asked_at(slot, example, questions)
            prediction = Prediction(
                text_id=example.text_id,
                part=slot.part + 1,
                experiencer=slot.experiencer,
                text=example.parts[slot.part],
                answers={each.key: each.decode(decided[slot.row]) for each in asked},
                scores={each.key: _scores(each, outputs[slot.row]) for each in choices(asked)},
            )
            predictions.append(prediction)
    return predictions


def _examples(model: Manifest, texts: Sequence[NewText]) -> list[Example]:
    examples, row = [], 0
    for text in texts:
        slots = []
        for part in range(len(text["parts"])):
            for experiencer in _experiencers(model, text, part):
                slots.append(Slot(row, part, experiencer))
                row += 1
        if slots:
            examples.append(Example(text["id"], text["parts"], slots))
    return examples


def _experiencers(model: Manifest, text: NewText, part: int) -> list[str]:
    if model.by_turns:
        speaker = text["speakers"][part]
        return [speaker] if model.settings.experiencer in ("", speaker) else []
    if model.settings.follows_one_person or not text["experiencers"]:
        return [model.experiencer]
    return [who for who in text["experiencers"] if _has_appeared(who, part)]


def _asked_at(slot: Slot, example: Example, questions: list[Question]) -> list[Question]:
    """Those about the whole text are answered once, where they were learnt."""
    at_the_end = [each for each in example.slots if each.part == len(example.parts) - 1]
    if at_the_end and slot == min(at_the_end, key=lambda each: subject_first(each.experiencer)):
        return questions
    return [question for question in questions if question.per == "part"]


def _has_appeared(experiencer: str, part: int) -> bool:
    """A marked span's progression starts at its own part."""
    span = span_of(experiencer)
    return span is None or span.part <= part


def _scores(question: Question, outputs: np.ndarray) -> dict[str, float]:
    logits = torch.from_numpy(outputs[question.columns])
    shares = logits.softmax(0) if question.kind is Kind.ONE_CLASS else logits.sigmoid()
    rounded = [round(share, 4) for share in shares.tolist()]
    return dict(zip(question.classes, rounded, strict=True))
