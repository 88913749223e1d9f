"""What a trainer is given, and what it hands back: progress, and one outcome for each fold."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict

from training.engine.scoring.records import GridPoint, Order

if TYPE_CHECKING:
    import numpy as np
    import torch

# The final model is the fold that tests nothing. The others count from 1.
FINAL = 0


class Curve(TypedDict):
    """The loss after each epoch."""

    train: list[float]
    validation: list[float]


# Under the name of what was trained.
Curves = dict[str, Curve]
# Called often with the share of the work done and the curves so far, by fold.
# It may raise to stop the training.
Report = Callable[[float, dict[int, Curves]], None]


@dataclass(frozen=True)
class Workplace:
    device: "torch.device"
    report: Report
    # Where the final model is written.
    model_folder: Path
    # What is worth keeping from run to run, such as sentence embeddings.
    cache: Path


class Notes(TypedDict, total=False):
    """Where and with what a fold was trained, and what was chosen on its validation texts."""

    device: str
    notices: list[str]
    versions: dict[str, str]
    seconds: float
    # Of an LSTM: avg or concat.
    embedding: str
    # Of the order test: its best point, and the epochs that each point took.
    chosen: dict[Order, GridPoint]
    epochs: dict[Order, list[int]]


@dataclass
class Outcome:
    fold: int
    # A row for each of the fold's test slots, in order:
    #   "model"                the answers, which are the result
    #   "outputs"              the raw outputs behind them
    #   "intact", "shuffled"   the order test's answers at every point of its grid
    #   by `share_name`        the answers of the learning curve's smaller models
    # "validation" holds the raw outputs for the validation slots. "left_out", if a trainer
    # cross-validates by itself, holds those for the training slots.
    predictions: dict[str, "np.ndarray"]
    curves: Curves
    notes: Notes


def share_name(share: float) -> str:
    """For the predictions of a model that saw this share of its fold's training texts."""
    return "model" if share == 1 else f"share_{share:g}"
