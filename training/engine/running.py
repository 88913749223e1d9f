"""The one way into the recipes, for the workers, the command and the benchmarks alike."""

import logging
import pkgutil
import platform
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Protocol

import numpy as np
import torch

from partwise.errors import Refused
from training.engine import devices, saved
from training.engine.examples import Data
from training.engine.families import Settings
from training.engine.folds import SHARES, Fold, smaller, split
from training.engine.outcomes import FINAL, Outcome, Report, Workplace, share_name

logger = logging.getLogger(__name__)
LIBRARIES = ("torch", "transformers", "numpy")
OUT_OF_MEMORY = (
    "Training ran out of memory. Lower `batch`, `max_tokens` or `folds_per_job`, choose a smaller "
    "encoder, or use a machine with more memory."
)


class Trainer(Protocol):
    """The module that a recipe names as its `trainer`."""

    def train(
        self, data: Data, folds: Sequence[Fold], settings: Settings, place: Workplace
    ) -> Iterator[Outcome]:
        """Yield each fold's outcome, in order. The final fold also writes its weights."""

    def load(self, model: saved.Manifest, device: torch.device, cache: Path) -> saved.RawOutputs:
        """Read the weights into memory, so that the model's folder may go."""


def trainer_of(settings: Settings) -> Trainer:
    return pkgutil.resolve_name(settings.trainer)


def train_folds(
    data: Data,
    settings: Settings,
    numbers: Sequence[int],
    report: Report,
    model_folder: Path,
    cache: Path,
    tell: Callable[[str], None] = logger.warning,
) -> Iterator[Outcome]:
    """Train the given folds, yielding each as it finishes.

    `tell` is given what the user should know before the training starts.
    """
    folds = split(data.examples, settings)
    chosen = [folds[number] for number in numbers]
    place = Workplace(devices.pick_device(settings.device), report, model_folder, cache)
    notices = devices.fallback_notices(settings.device)
    for notice in notices:
        tell(notice)
    devices.keep_freed_memory()
    versions = {"python": platform.python_version()}
    versions |= {name: version(name) for name in LIBRARIES}
    started = time.monotonic()
    with out_of_memory_refused():
        for outcome in _outcomes(data, chosen, settings, place):
            now = time.monotonic()
            outcome.notes |= {
                "device": devices.describe(place.device, settings.precision),
                "notices": notices + outcome.notes["notices"],
                "versions": versions,
                "seconds": now - started,
            }
            started = now
            if outcome.fold == FINAL:
                saved.write_manifest(model_folder, data, settings, outcome.notes)
            yield outcome


def _outcomes(
    data: Data, folds: Sequence[Fold], settings: Settings, place: Workplace
) -> Iterator[Outcome]:
    """To the trainer, the learning curve's smaller models are folds like any other."""
    planned = []
    for fold in folds:
        if settings.learning_curve and fold.number != FINAL:
            planned += [smaller(fold, share, settings.seed) for share in SHARES]
        planned.append(fold)
    of_smaller: dict[str, np.ndarray] = {}
    outcomes = trainer_of(settings).train(data, planned, settings, place)
    for fold, outcome in zip(planned, outcomes, strict=True):
        if fold.share < 1:
            of_smaller[share_name(fold.share)] = outcome.predictions["model"]
        else:
            outcome.predictions |= of_smaller
            of_smaller = {}
            yield outcome


@contextmanager
def out_of_memory_refused() -> Iterator[None]:
    try:
        yield
    except (MemoryError, torch.OutOfMemoryError) as error:
        raise Refused(OUT_OF_MEMORY) from error
    except RuntimeError as error:
        # PyTorch's allocator for CPUs raises a plain RuntimeError.
        if "allocate memory" in str(error):
            raise Refused(OUT_OF_MEMORY) from error
        raise
