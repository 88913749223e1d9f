"""One LSTM's training: what it is given, and when it stops."""

from dataclasses import dataclass, field

import numpy as np

from training.engine.losses import check_finite
from training.engine.outcomes import Curve
from training.engine.recurrent import lstm
from training.engine.scoring.records import GridPoint


@dataclass(eq=False)
class Fit:
    """One trajectory. Its patiences share it, since a shorter one only stops earlier."""

    units: int
    dropout: float
    batch: int
    patiences: list[int]
    # Texts are rows of indices into the table of parts, padded with -1.
    train: np.ndarray
    validation: np.ndarray
    class_weights: np.ndarray
    seed: list[int]
    curve: Curve = field(default_factory=lambda: Curve(train=[], validation=[]))


@dataclass(frozen=True)
class Stopped:
    """A fit where one of its patiences ran out, with the weights of its best epoch."""

    fit: Fit
    patience: int
    weights: lstm.Weights
    loss: float
    epochs: int

    @property
    def point(self) -> GridPoint:
        fit = self.fit
        return GridPoint(
            units=fit.units, dropout=fit.dropout, batch=fit.batch, patience=self.patience
        )


class EarlyStopping:
    """Follows one fit's validation loss."""

    def __init__(self, fit: Fit, least_gain: float, most_epochs: int) -> None:
        self.fit, self.least_gain, self.most_epochs = fit, least_gain, most_epochs
        self.patiences = sorted(fit.patiences)
        self.best_loss, self.best_epoch = np.inf, 0

    @property
    def is_running(self) -> bool:
        return bool(self.patiences)

    def record(self, epoch: int, training_loss: float, validation_loss: float) -> bool:
        """Returns whether this epoch is the best so far."""
        self.fit.curve["train"].append(training_loss)
        self.fit.curve["validation"].append(check_finite(validation_loss))
        is_best = validation_loss < self.best_loss - self.least_gain
        if is_best:
            self.best_loss, self.best_epoch = validation_loss, epoch
        return is_best

    def run_out(self, epoch: int) -> list[int]:
        """The patiences that end with this epoch. Each is returned once."""
        waited = np.inf if epoch == self.most_epochs else epoch - self.best_epoch
        ended = [patience for patience in self.patiences if patience <= waited]
        self.patiences = self.patiences[len(ended) :]
        return ended
