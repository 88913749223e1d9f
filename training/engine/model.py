"""A trained model, which predicts progressions for new texts."""

import tempfile
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypedDict

import numpy as np
import orjson
from platformdirs import user_cache_path
from pydantic import JsonValue

from annotation.protocols.questions.base import Answer
from corpora.readers.files import Source
from partwise.errors import Refused
from training.engine.devices import pick_device
from training.engine.families import FineTuning, Frozen
from training.engine.inputs import read_new_texts
from training.engine.questions import Question, choices, decide
from training.engine.running import out_of_memory_refused, trainer_of
from training.engine.saved import read_calibration, read_manifest
from training.engine.scoring.calibration import probabilities
from training.engine.texts import Example, NewText, Slot, span_of, subject_first


class Prediction(TypedDict):
    text_id: str
    part: int
    experiencer: str
    text: str
    answers: dict[str, Answer]
    # For each choice question, the probability of each class.
    scores: dict[str, dict[str, float]]


class Model:
    """Its weights are loaded once, so it can be asked again and again."""

    def __init__(self, folder: Path, cache: Path | None = None, device: str = "auto") -> None:
        self.manifest = read_manifest(folder)
        self.calibration = read_calibration(folder)
        trainer = trainer_of(self.manifest.settings)
        cache = cache or user_cache_path("partwise")
        with out_of_memory_refused():
            self.raw_outputs = trainer.load(self.manifest, pick_device(device), cache)

    @classmethod
    def from_zip(cls, path: Path, device: str = "auto") -> "Model":
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            try:
                with zipfile.ZipFile(path) as archive:
                    archive.extractall(folder)
            except zipfile.BadZipFile:
                raise Refused(f"{path} is not a model's zip, or is damaged.") from None
            return cls(Path(folder), device=device)

    def predict(
        self, texts: str | Sequence[str | Mapping[str, JsonValue]], language: str = "en"
    ) -> list[Prediction]:
        """One record for each text, part and experiencer.

        A text is a string, or an object as an import takes it. `language` is for splitting.
        """
        listed = [texts] if isinstance(texts, str) else texts
        objects = [{"text": text} if isinstance(text, str) else dict(text) for text in listed]
        source = Source("texts.json", orjson.dumps(objects))
        return self.predict_split(read_new_texts(source, self.manifest.kind, language))

    def predict_split(self, texts: Sequence[NewText]) -> list[Prediction]:
        questions, settings = self.manifest.questions, self.manifest.settings
        examples = self._examples(texts)
        if not examples:
            return []
        with out_of_memory_refused():
            outputs = self.raw_outputs(examples)
        threshold = settings.threshold if isinstance(settings, FineTuning | Frozen) else 0.5
        decided = decide(questions, outputs, threshold)
        scores = {each.key: self._scores(each, outputs) for each in choices(questions)}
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
                    scores={each.key: scores[each.key][slot.row] for each in choices(asked)},
                )
                predictions.append(prediction)
        return predictions

    def _scores(self, question: Question, outputs: np.ndarray) -> list[dict[str, float]]:
        chances = probabilities(question, outputs, self.calibration.get(question.key))
        return [dict(zip(question.classes, row, strict=True)) for row in chances.round(4).tolist()]

    def _examples(self, texts: Sequence[NewText]) -> list[Example]:
        examples, row = [], 0
        for text in texts:
            slots = []
            for part in range(len(text["parts"])):
                for experiencer in self._experiencers(text, part):
                    slots.append(Slot(row, part, experiencer))
                    row += 1
            # A model of one speaker has nothing to say of a conversation without them.
            if slots:
                examples.append(Example(text["id"], text["parts"], slots))
        return examples

    def _experiencers(self, text: NewText, part: int) -> list[str]:
        settings = self.manifest.settings
        if self.manifest.by_turns:
            speaker = text["speakers"][part]
            return [speaker] if settings.experiencer in ("", speaker) else []
        if settings.follows_one_person or not text["experiencers"]:
            return [self.manifest.experiencer]
        return [who for who in text["experiencers"] if _has_appeared(who, part)]


def _asked_at(slot: Slot, example: Example, questions: list[Question]) -> list[Question]:
    """Those about the whole text are answered once, where they were learnt."""
    if slot.part == len(example.parts) - 1:
        at_the_end = [each.experiencer for each in example.slots if each.part == slot.part]
        if slot.experiencer == min(at_the_end, key=subject_first):
            return questions
    return [question for question in questions if question.per == "part"]


def _has_appeared(experiencer: str, part: int) -> bool:
    """A marked span's progression starts at its own part."""
    span = span_of(experiencer)
    return span is None or span.part <= part
