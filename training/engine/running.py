"""The one way into the recipes, for the workers, the command and the benchmarks alike."""

import logging
import platform
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from types import ModuleType

import torch

from partwise.errors import Refused
from training.engine import devices, saved
from training.engine.examples import Data
from training.engine.folds import FINAL, split
from training.engine.outcomes import Outcome, Report
from training.engine.settings import Recurrent, Settings

logger = logging.getLogger(__name__)
LIBRARIES = ("torch", "transformers", "numpy")
OUT_OF_MEMORY = (
    "Training ran out of memory. Lower `batch`, `max_tokens` or `folds_per_job`, choose a smaller encoder, "
    "or use a machine with more memory."
)


def train_folds(
    data: Data,
    settings: Settings,
    numbers: Sequence[int],
    report: Report,
    model_folder: Path,
    cache: Path,
    tell: Callable[[str], None] = logger.warning,
) -> Iterator[Outcome]:
    """Train the given folds, yielding each as it finishes. The final model is written into `model_folder`.

    `tell` is given what the user should know before the training starts.
    """
    folds = split(data.examples, settings)
    device = devices.pick_device(settings.device)
    notices = devices.fallback_notices(settings.device)
    for notice in notices:
        tell(notice)
    devices.keep_freed_memory()
    versions = {"python": platform.python_version(), **{name: version(name) for name in LIBRARIES}}
    started = time.monotonic()
    with out_of_memory_refused():
        chosen = [folds[number] for number in numbers]
        for outcome in recipe_module(settings).train(data, chosen, settings, device, report, model_folder, cache):
            now = time.monotonic()
            outcome.notes |= {
                "device": devices.describe(device, settings.precision),
                "notices": notices + outcome.notes["notices"],
                "versions": versions,
                "seconds": now - started,
            }
            started = now
            if outcome.fold == FINAL:
                saved.write_manifest(model_folder, data, settings, outcome.notes)
            yield outcome


def recipe_module(settings: Settings) -> ModuleType:
    from training.engine import lstm_recipes, transformer_recipes

    return lstm_recipes if isinstance(settings, Recurrent) else transformer_recipes


@contextmanager
def out_of_memory_refused() -> Iterator[None]:
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        # PyTorch's allocator for CPUs raises a plain RuntimeError.
        if isinstance(error, MemoryError | torch.OutOfMemoryError) or "allocate memory" in str(error):
            raise Refused(OUT_OF_MEMORY) from error
        raise
