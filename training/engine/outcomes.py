"""What training hands back: progress while it runs, and one outcome for each fold."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

# A curve is {"train": [loss by epoch], "validation": [...]}, kept under the name of what was trained.
Curves = dict[str, dict[str, list[float]]]
# Called often with the share of the work done and the curves so far, by fold. It may raise to stop the training.
Report = Callable[[float, dict[int, Curves]], None]


@dataclass
class Outcome:
    fold: int
    # Answers for the fold's test slots, in order. "model" is the result; the order test adds its whole grid.
    predictions: dict[str, np.ndarray]
    curves: Curves
    # What was chosen on validation data, and where and with what the fold was trained. Fit for JSON.
    notes: dict[str, Any] = field(default_factory=dict)
