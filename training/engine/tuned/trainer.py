"""The transformer recipes' trainer: train folds, save a model, predict with it."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch

from partwise.errors import Refused
from training.engine.encoders import Encoder, load_encoder
from training.engine.examples import Data, rows_of
from training.engine.families import FineTuning
from training.engine.folds import Fold
from training.engine.losses import check_finite
from training.engine.outcomes import FINAL, Curve, Curves, Outcome, Workplace
from training.engine.questions import Question, choices, decide, numbers, width
from training.engine.saved import Manifest, RawOutputs
from training.engine.texts import Example
from training.engine.tuned import weights
from training.engine.tuned.framing import Framer, Window
from training.engine.tuned.reader import Reader
from training.engine.tuned.tuner import Tuner


def train(
    data: Data, folds: Sequence[Fold], settings: FineTuning, place: Workplace
) -> Iterator[Outcome]:
    tasks = _tasks(data.questions, settings)
    for position, fold in enumerate(folds):
        outputs = np.zeros_like(data.gold)
        curves: Curves = {}
        notices: list[str] = []
        for number, (task, questions) in enumerate(tasks.items()):
            rng = np.random.default_rng([settings.seed, fold.number, number])
            torch.manual_seed(int(rng.integers(2**31)))
            encoder = load_encoder(settings.encoder)
            framer, reader = start_reader(encoder, data.questions, settings, place.device)
            tuner = Tuner(reader, questions, data.targets, framer.windows(fold.train), settings)
            curves[task] = Curve(train=[], validation=[])
            for share in _tune(tuner, framer.windows(fold.validation), rng, curves[task]):
                of_fold = (number + share) / len(tasks)
                place.report((position + of_fold) / len(folds), {fold.number: curves})
            held_out = framer.windows(fold.test + fold.validation)
            _keep(outputs, reader.predict(held_out, len(outputs)), questions)
            if fold.number == FINAL:
                folder = weights.folder_of(task, list(tasks), place.model_folder)
                weights.save(reader, encoder, folder)
            notices += tuner.stepper.notices
            # Or the next model would be loaded while this one still takes its memory.
            del tuner, reader, encoder
        tested = outputs[rows_of(fold.test)]
        predictions = {
            "model": decide(data.questions, tested, settings.threshold),
            "outputs": tested,
            "validation": outputs[rows_of(fold.validation)],
        }
        yield Outcome(fold.number, predictions, curves, {"notices": notices})


def _tune(
    tuner: Tuner, validation: Sequence[Window], rng: np.random.Generator, curve: Curve
) -> Iterator[float]:
    """Train and fill in the curve, yielding after each step the share that is done."""
    total, losses = tuner.steps_per_epoch * tuner.settings.epochs, []
    for step, loss in enumerate(tuner.steps(rng), 1):
        losses.append(loss)
        if len(losses) == tuner.steps_per_epoch:
            curve["train"].append(check_finite(float(torch.stack(losses).mean())))
            if validation:
                curve["validation"].append(check_finite(tuner.loss_on(validation)))
            losses.clear()
        yield step / total


def load(model: Manifest, device: torch.device, cache: Path) -> RawOutputs:
    questions, settings = model.questions, model.settings
    assert isinstance(settings, FineTuning)
    tasks, readers = _tasks(questions, settings), {}
    for task in tasks:
        encoder, head = weights.load(task, list(tasks), model.folder)
        framer, readers[task] = start_reader(encoder, questions, settings, device)
        weights.put_head(readers[task], head)

    def raw_outputs(examples: list[Example]) -> np.ndarray:
        windows = framer.windows(examples)
        outputs = np.zeros((len(rows_of(examples)), width(questions)), dtype=np.float32)
        for task, asked in tasks.items():
            _keep(outputs, readers[task].predict(windows, len(outputs)), asked)
        return outputs

    return raw_outputs


def _tasks(questions: Sequence[Question], settings: FineTuning) -> dict[str, list[Question]]:
    """The models to train, by name, with the questions that each answers."""
    if not settings.has_two_models:
        return {"model": list(questions)}
    tasks = {"choices": choices(questions), "scales": numbers(questions)}
    return {task: asked for task, asked in tasks.items() if asked}


def start_reader(
    encoder: Encoder, questions: Sequence[Question], settings: FineTuning, device: torch.device
) -> tuple[Framer, Reader]:
    tokenizer, model = encoder
    if tokenizer.cls_token_id is None or tokenizer.sep_token_id is None:
        raise Refused(
            f"{settings.encoder!r} is not a text encoder. Use one of the BERT or RoBERTa family."
        )
    if device.type == "cpu":
        # In bfloat16, plain matrix products beat PyTorch's fused attention for CPUs.
        model.set_attn_implementation("eager")
    framer = settings.framer(tokenizer, min(settings.max_tokens, encoder.token_limit))
    reader = Reader(model, framer.pools, width(questions), settings.head_dropout).to(device)
    reader.check_masking(settings.encoder)
    return framer, reader


def _keep(outputs: np.ndarray, new: np.ndarray, questions: Sequence[Question]) -> None:
    for question in questions:
        outputs[:, question.columns] = new[:, question.columns]
