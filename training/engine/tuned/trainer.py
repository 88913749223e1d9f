"""The transformer recipes' trainer: train folds, save a model, predict with it."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from partwise.errors import Refused
from safetensors.torch import load_file, save_file

from training.engine.encoders import Encoder, load_encoder, load_tokenizer
from training.engine.examples import Data, rows_of
from training.engine.families import FineTuning
from training.engine.folds import Fold
from training.engine.losses import check_finite
from training.engine.outcomes import FINAL, Curve, Curves, Outcome, Workplace
from training.engine.questions import Question, choices, decide, numbers, width
from training.engine.saved import Manifest
from training.engine.texts import Example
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
            _keep(outputs, reader.predict(framer.windows(fold.test), len(outputs)), questions)
            if fold.number == FINAL:
                _save(reader, framer, task, place.model_folder)
            notices += tuner.stepper.notices
            # Or the next model would be loaded while this one still takes its memory.
            del tuner, reader, encoder
        decided = decide(data.questions, outputs[rows_of(fold.test)], settings.threshold)
        yield Outcome(fold.number, {"model": decided}, curves, {"notices": notices})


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


def _save(reader: Reader, framer: Framer, task: str, folder: Path) -> None:
    weights = {name: value.half().cpu().contiguous() for name, value in reader.state_dict().items()}
    save_file(weights, folder / f"{task}.safetensors")
    reader.encoder.config.save_pretrained(folder)
    framer.tokenizer.save_pretrained(folder)


def predict(
    model: Manifest, examples: list[Example], device: torch.device, cache: Path
) -> np.ndarray:
    from transformers import AutoConfig, AutoModel

    questions, settings = model.questions, model.settings
    assert isinstance(settings, FineTuning)
    config = AutoConfig.from_pretrained(model.folder, trust_remote_code=False)
    untrained = AutoModel.from_config(config, trust_remote_code=False)
    encoder = Encoder(load_tokenizer(str(model.folder)), untrained)
    framer, reader = start_reader(encoder, questions, settings, device)
    windows = framer.windows(examples)
    outputs = np.zeros((len(rows_of(examples)), width(questions)), dtype=np.float32)
    for task, asked in _tasks(questions, settings).items():
        reader.load_state_dict(load_file(model.folder / f"{task}.safetensors"))
        _keep(outputs, reader.predict(windows, len(outputs)), asked)
    return outputs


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
