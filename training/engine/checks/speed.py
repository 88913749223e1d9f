"""Training speed against plain PyTorch loops in float32, on invented dialogues."""

import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from pydantic import JsonValue

from training.engine.checks import invented
from training.engine.checks.plain_loops import PlainTuner, plain_fit
from training.engine.devices import pick_device
from training.engine.encoders import load_encoder
from training.engine.examples import Data, prepare
from training.engine.families import FineTuning, Recurrent
from training.engine.folds import fold_numbers, split
from training.engine.outcomes import Outcome
from training.engine.recurrent.trainer import embed, embedding_for, plan_fits
from training.engine.running import train_folds
from training.engine.scoring.summary import summarise
from training.engine.settings import settings_for
from training.engine.tuned.trainer import start_reader
from training.engine.tuned.tuner import Tuner

THESIS_DIALOGUES = 339
SAMPLED_EPOCHS = 15
ORDER_TARGET = "4 on two cores; 100, and under 60 s, on an H100"
TIMED_STEPS = {"cuda": 200, "cpu": 5}


@dataclass(frozen=True)
class Options:
    precision: str = "auto"
    folds: int = 10
    embedding: str = "concat"
    clock: Callable[[], float] = time.perf_counter


@dataclass
class Lap:
    seconds: float = 0


def time_order_test(encoder: str, options: Options) -> list[str]:
    """The whole job is timed, from loading the encoder to the statistics.

    The plain loop is charged for its fits alone. Those would take too long, so a sample of each
    size is timed, and multiplied by the epochs that the job needed.
    """
    changes = {"encoder": encoder, "precision": options.precision, "embedding": options.embedding}
    settings = settings_for("order-test", {**changes, "final_model": False})
    assert isinstance(settings, Recurrent)
    data = prepare(invented.dialogues(THESIS_DIALOGUES), [invented.EMOTION], settings)
    numbers = fold_numbers(settings)[: options.folds]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with _timed(options) as job:
            outcomes = list(train_folds(data, settings, numbers, lambda *_: None, folder, folder))
            results = summarise(data, settings, outcomes)
        per_epoch = _plain_seconds_per_epoch(data, settings, folder, options)
    fits = list(_epochs_of_fits(outcomes, settings))
    plain = sum(per_epoch[size] * epochs for size, epochs in fits)
    mean_epochs = np.mean([epochs for _, epochs in fits])
    return [
        f"Order test: {len(fits):,} fits of {mean_epochs:.0f} epochs on average",
        f"  one by one {plain:8.1f} s  (estimated from {len(per_epoch)} fits)",
        f"  stacked    {job.seconds:8.1f} s  (with embedding and statistics)",
        f"  ratio      {plain / job.seconds:8.1f}    (target: {ORDER_TARGET})",
        *results["notices"],
    ]


def _plain_seconds_per_epoch(
    data: Data, settings: Recurrent, cache: Path, options: Options
) -> dict[tuple[int, int], float]:
    """By units and batch size."""
    device = pick_device(settings.device)
    parts = embed(data, settings, embedding_for(data, settings), device, cache)
    fits = plan_fits(data, [split(data.examples, settings)[1]], settings, parts)
    seconds = {}
    for size, fit in {(fit.units, fit.batch): fit for fit in fits}.items():
        plain_fit(fit, parts.table, 1)
        with _timed(options) as lap:
            plain_fit(fit, parts.table, SAMPLED_EPOCHS)
        seconds[size] = lap.seconds / SAMPLED_EPOCHS
    return seconds


def _epochs_of_fits(
    outcomes: Sequence[Outcome], settings: Recurrent
) -> Iterator[tuple[tuple[int, int], int]]:
    for outcome in outcomes:
        for counts in outcome.notes["epochs"].values():
            for point, epochs in zip(settings.grid(), counts, strict=True):
                yield (point["units"], point["batch"]), epochs


def time_fine_tuning(encoder: str, options: Options) -> list[str]:
    """Steps of `joint-tuned` on texts of one part, after a warm-up. Both loops get the same batches."""
    plain, plain_line = _time_steps(
        PlainTuner, encoder, options, precision="fp32", cuda_graphs=False
    )
    ours, our_line = _time_steps(Tuner, encoder, options, precision=options.precision)
    return [
        "Fine-tuning:",
        f"  plain      {plain_line}",
        f"  Partwise   {our_line}",
        f"  ratio      {plain / ours:8.1f}    (target: 3 on a GPU)",
    ]


def _time_steps(
    kind: type[Tuner], encoder: str, options: Options, **changes: JsonValue
) -> tuple[float, str]:
    settings = settings_for("joint-tuned", {"encoder": encoder, "epochs": 100, **changes})
    assert isinstance(settings, FineTuning)
    device = pick_device(settings.device)
    first_parts = [row for row in invented.dialogues(invented.MOST_TEXTS) if row["part"] == 1]
    data = prepare(first_parts, [invented.EMOTION], settings)
    torch.manual_seed(0)
    framer, reader = start_reader(load_encoder(settings.encoder), data.questions, settings, device)
    tuner = kind(reader, data.questions, data.gold, framer.windows(data.examples), settings)
    running, steps = tuner.steps(np.random.default_rng(0)), TIMED_STEPS[device.type]
    list(islice(running, steps // 5 + 1))
    with _timed(options) as lap:
        losses = list(islice(running, steps))
    mean_loss = float(torch.stack(losses).mean())
    line = f"{1000 * lap.seconds / steps:8.2f} ms a step, mean loss {mean_loss:.3f}"
    return lap.seconds, "\n".join([line, *tuner.stepper.notices])


@contextmanager
def _timed(options: Options) -> Iterator[Lap]:
    lap = Lap()
    _wait_for_gpu()
    started = options.clock()
    yield lap
    _wait_for_gpu()
    lap.seconds = options.clock() - started


def _wait_for_gpu() -> None:
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
