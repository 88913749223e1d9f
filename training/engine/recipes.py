"""The recipes. Each is one class: what it is, how it reads a text, and its defaults.

To add one, extend a family and list it in RECIPES. The form, the API, the commands and the GPU
check all take it from there. This module is light enough for the web process to import.
"""

from itertools import product
from typing import Annotated, ClassVar

from pydantic import Field, JsonValue, model_validator

from training.engine.families import (
    Count,
    Dropout,
    FineTuning,
    Frozen,
    LearningRate,
    Recurrent,
    Schedule,
    Settings,
    Several,
    Strength,
    T,
    Threshold,
    Weight,
)
from training.engine.scoring.records import GridPoint
from training.engine.tuned import framing

Units = Annotated[int, Field(ge=1, le=512)]
Axis = Annotated[Several[T], Field(min_length=1, max_length=8)]


class Lstm(Recurrent):
    description = "An LSTM over sentence embeddings. The quickest way to a first figure."

    units: Units = 25
    dropout: Dropout = 0.2
    batch: Count = 20
    patience: Count = 20

    def grid(self) -> list[GridPoint]:
        return [_point(self.units, self.dropout, self.batch, self.patience)]


class OrderTest(Recurrent):
    description = (
        "Does the order of the parts help? A grid of LSTMs on intact and on shuffled texts."
    )
    compares_orders = True

    units: Axis[Units] = [5, 15, 25, 35, 45]
    dropout: Axis[Dropout] = [0.1, 0.2, 0.5]
    batch: Axis[Count] = [20, 32]
    patience: Axis[Count] = [7, 20]

    def grid(self) -> list[GridPoint]:
        combinations = product(
            sorted(set(self.units)),
            sorted(set(self.dropout)),
            sorted(set(self.batch)),
            sorted(set(self.patience)),
        )
        return [_point(*combination) for combination in combinations]


def _point(units: int, dropout: float, batch: int, patience: int) -> GridPoint:
    return {"units": units, "dropout": dropout, "batch": batch, "patience": patience}


class Prefix(FineTuning):
    description = (
        "A fine-tuned transformer that reads the text so far and answers every question at "
        "every part."
    )
    framer = framing.OnePass

    epochs: Count = 4
    batch: Count = 2
    class_weights: Strength = 1

    @model_validator(mode="before")
    @classmethod
    def hold_out_for_calibration(cls, given: dict[str, JsonValue]) -> dict[str, JsonValue]:
        """Folds are calibrated on one another. A fixed test set has no other fold."""
        return {"validation": 0.1, **given} if given.get("test_ids") else given


class Experiencer(FineTuning):
    """EXP of Wegge et al. (2022), with their head, optimiser and epochs."""

    description = (
        "A fine-tuned transformer that reads the text once for each experiencer, who is marked "
        "in it."
    )
    framer: ClassVar[type[framing.Framer]] = framing.Marked
    follows_one_person = False
    has_two_models = True

    learning_rate: LearningRate = 2e-5
    head_learning_rate: LearningRate = 2e-5
    standardise: bool = False
    schedule: Schedule = "constant"
    weight_decay: Strength = 0.001
    head_dropout: Dropout = 0.5
    class_weights: Strength = 0


class Text(Experiencer):
    """Their baseline TEXT."""

    description = (
        "The baseline for several experiencers: one prediction for the whole text, with nobody "
        "marked."
    )
    framer = framing.Unmarked


class Joint(Frozen):
    description = (
        "A large frozen transformer that answers every question for all of a text’s "
        "experiencers. The most accurate for several people in short texts."
    )
    follows_one_person = False


class TunedJoint(FineTuning):
    description = (
        "A small fine-tuned transformer that answers every question for all of a text’s "
        "experiencers in one pass. It is quicker to predict with."
    )
    framer = framing.OnePassWithWriter
    follows_one_person = False

    batch: Count = 8
    scale_weight: Weight = 1.5
    threshold: Threshold = 0.55


RECIPES: dict[str, type[Settings]] = {
    "lstm": Lstm,
    "order-test": OrderTest,
    "prefix": Prefix,
    "experiencer": Experiencer,
    "text": Text,
    "joint": Joint,
    "joint-tuned": TunedJoint,
}
