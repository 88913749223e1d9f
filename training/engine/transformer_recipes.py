"""The prefix, joint, experiencer and text recipes: train a fold, save a model, predict with it."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file, save_file

from partwise.errors import Refused
from training.engine.encoders import load_encoder, load_tokenizer, token_limit
from training.engine.examples import Data, Example, rows_of
from training.engine.finetuning import Tuner
from training.engine.folds import FINAL, Fold
from training.engine.losses import check_finite
from training.engine.outcomes import Curves, Outcome, Report
from training.engine.questions import Question, decide, width
from training.engine.saved import Manifest
from training.engine.settings import FineTuning
from training.engine.transformer import Reader
from training.engine.windows import ONE_PASS_RECIPES, Framer


def train(
    data: Data,
    folds: Sequence[Fold],
    settings: FineTuning,
    device: torch.device,
    report: Report,
    model_folder: Path,
    cache: Path,
) -> Iterator[Outcome]:
    tasks = _tasks(data.questions, settings)
    for position, fold in enumerate(folds):
        outputs = np.zeros_like(data.gold)
        curves: Curves = {}
        notices: list[str] = []
        for number, (task, questions) in enumerate(tasks.items()):
            rng = np.random.default_rng([settings.seed, fold.number, number])
            torch.manual_seed(int(rng.integers(2**31)))
            framer, reader = start_reader(*load_encoder(settings.encoder), data.questions, settings, device)
            tuner = Tuner(reader, questions, data.gold, framer.windows(fold.train), settings)
            held = framer.windows(fold.validation)
            curve = curves[task] = {"train": [], "validation": []}
            losses = []
            for step, loss in enumerate(tuner.steps(rng), 1):
                losses.append(loss)
                if step % tuner.steps_per_epoch == 0:
                    curve["train"].append(check_finite(float(torch.stack(losses).mean())))
                    curve["validation"] += [check_finite(tuner.loss_on(held))] if held else []
                    losses.clear()
                done = (number + step / (tuner.steps_per_epoch * settings.epochs)) / len(tasks)
                report((position + done) / len(folds), {fold.number: curves})
            _keep(outputs, reader.predict(framer.windows(fold.test), len(outputs)), questions)
            if fold.number == FINAL:
                weights = {name: value.half().cpu().contiguous() for name, value in reader.state_dict().items()}
                save_file(weights, model_folder / f"{task}.safetensors")
                reader.encoder.config.save_pretrained(model_folder)
                framer.tokenizer.save_pretrained(model_folder)
            notices += tuner.stepper.notices
            del tuner, reader
        decided = decide(data.questions, outputs[rows_of(fold.test)], settings.threshold)
        yield Outcome(fold.number, {"model": decided}, curves, {"notices": notices})


def predict(folder: Path, model: Manifest, examples: list[Example], device: torch.device, cache: Path) -> np.ndarray:
    from transformers import AutoConfig, AutoModel

    questions, settings = model.questions, model.settings
    assert isinstance(settings, FineTuning)
    outputs = np.zeros((len(rows_of(examples)), width(questions)), dtype=np.float32)
    encoder = AutoModel.from_config(
        AutoConfig.from_pretrained(folder, trust_remote_code=False), trust_remote_code=False
    )
    framer, reader = start_reader(load_tokenizer(str(folder)), encoder, questions, settings, device)
    windows = framer.windows(examples)
    for task, asked in _tasks(questions, settings).items():
        reader.load_state_dict(load_file(folder / f"{task}.safetensors"))
        _keep(outputs, reader.predict(windows, len(outputs)), asked)
    return outputs


def _tasks(questions: Sequence[Question], settings: FineTuning) -> dict[str, list[Question]]:
    """The paper's recipes train one model for the choices and another for the scales."""
    if settings.recipe in ONE_PASS_RECIPES:
        return {"model": list(questions)}
    kinds = {"choices": [q for q in questions if q.classes], "scales": [q for q in questions if not q.classes]}
    return {task: asked for task, asked in kinds.items() if asked}


def start_reader(
    tokenizer: Any, encoder: Any, questions: Sequence[Question], settings: FineTuning, device: torch.device
) -> tuple[Framer, Reader]:
    if tokenizer.cls_token_id is None or tokenizer.sep_token_id is None:
        raise Refused(f"{settings.encoder!r} is not a text encoder. Use one of the BERT or RoBERTa family.")
    if device.type == "cpu":
        # In bfloat16, plain matrix products beat PyTorch's fused attention for CPUs.
        encoder.set_attn_implementation("eager")
    pools = 2 if settings.recipe in ONE_PASS_RECIPES else 1
    reader = Reader(encoder, pools, width(questions), settings.head_dropout).to(device)
    reader.check_masking(settings.encoder)
    return Framer(tokenizer, settings.recipe, min(settings.max_tokens, token_limit(tokenizer, encoder))), reader


def _keep(outputs: np.ndarray, new: np.ndarray, questions: Sequence[Question]) -> None:
    for question in questions:
        outputs[:, question.columns] = new[:, question.columns]
