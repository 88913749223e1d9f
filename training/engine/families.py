"""The settings that every recipe has, and those of the three families. `recipes` builds on them."""

from typing import Annotated, ClassVar, Literal, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, JsonValue

from training.engine.scoring.records import GridPoint
from training.engine.tuned.framing import Framer

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
DISTILROBERTA = "distilbert/distilroberta-base"
ROBERTA_LARGE = "FacebookAI/roberta-large"
# The two places in a cue.
WHO, GAP = "{who}", "{gap}"


def _as_list(value: JsonValue) -> JsonValue:
    """A list may be typed with commas, or given as its only item."""
    if isinstance(value, str):
        items = value.strip("[] ").split(",")
        return [item.strip() for item in items if item.strip()]
    if isinstance(value, list | tuple):
        return value
    return [value]


def _as_cue(cue: str) -> str:
    if WHO not in cue or cue.count(GAP) != 1:
        raise ValueError(f"It needs {WHO}, and {GAP} once")
    return cue.strip()


def _as_naming(pair: str) -> str:
    if ":" not in pair:
        raise ValueError("It must be an experiencer and their name, such as writer:I")
    return pair


T = TypeVar("T")
Several = Annotated[list[T], BeforeValidator(_as_list)]
Name = Annotated[str, Field(min_length=1)]
Seed = Annotated[int, Field(ge=0, lt=2**31)]
Count = Annotated[int, Field(ge=1, le=1000)]
Folds = Annotated[int, Field(ge=2, le=50)]
FoldsPerJob = Annotated[int, Field(ge=1, le=50)]
Dropout = Annotated[float, Field(ge=0, le=0.9)]
LearningRate = Annotated[float, Field(gt=0, le=1)]
Strength = Annotated[float, Field(ge=0, le=1)]
Weight = Annotated[float, Field(gt=0, le=100)]
Threshold = Annotated[float, Field(gt=0, lt=1)]
MostTokens = Annotated[int, Field(ge=32, le=8192)]
Penalty = Annotated[float, Field(ge=0.01, le=1000)]
Schedule = Literal["linear", "constant"]


class Settings(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        str_max_length=1000,
    )

    # One sentence, for the form that starts a run.
    description: ClassVar[str]
    # The module that trains and predicts (see `running.Trainer`). It imports PyTorch, which the
    # web process must not, so it goes by its name.
    trainer: ClassVar[str]
    # Whether it gives one answer for each part: for the subject, or for whoever is speaking.
    follows_one_person: ClassVar[bool] = True
    # What is learnt unless `questions` says otherwise: the first choice alone, or everything.
    learns_one_choice: ClassVar[bool] = False

    recipe: str
    encoder: Name = DISTILROBERTA
    questions: Several[str] = []
    experiencer: str = ""
    # The arms of an experiment to learn from. By default, all.
    reveal: Several[Literal["so_far", "part", "whole"]] = []
    # Blank is the study's own.
    merge: str | dict[str, str | list[str]] = ""
    pick: Literal["consensus", "random", "confidence", "all"] = "consensus"
    folds: Folds = 5
    test_ids: Several[str] = []
    validation: float = Field(0, ge=0, le=0.5)
    # Apart from `seed`, so that runs with different seeds or recipes are tested on the same folds.
    fold_seed: Seed = 0
    seed: Seed = 0
    folds_per_job: FoldsPerJob = 1
    final_model: bool = True
    learning_curve: bool = False
    device: Literal["auto", "cpu", "cuda"] = "auto"
    precision: Literal["auto", "fp32", "bf16"] = "auto"
    cuda_graphs: bool = True


class Recurrent(Settings):
    """LSTMs over sentence embeddings."""

    trainer = "training.engine.recurrent.trainer"
    learns_one_choice = True
    # Whether each LSTM is also trained on shuffled texts, for comparison.
    compares_orders: ClassVar[bool] = False

    encoder: Name = MINILM
    folds: Folds = 10
    folds_per_job: FoldsPerJob = 5
    validation: float = Field(0.1, gt=0, le=0.5)
    embedding: Literal["auto", "avg", "concat"] = "auto"
    recurrent_dropout: Dropout = 0.2
    epochs: Count = 150
    learning_rate: LearningRate = 1e-3
    least_gain: float = Field(1e-4, ge=0)
    class_weights: Strength = 1

    def grid(self) -> list[GridPoint]:
        """Every LSTM to fit, in the order in which outcomes store their predictions."""
        raise NotImplementedError


class FineTuning(Settings):
    """A pretrained encoder with a small head."""

    trainer = "training.engine.tuned.trainer"
    # How a text becomes the encoder's input.
    framer: ClassVar[type[Framer]]
    # Whether the choices get one model and the scales another.
    has_two_models: ClassVar[bool] = False

    epochs: Count = 10
    batch: Count = 16
    learning_rate: LearningRate = 5e-5
    head_learning_rate: LearningRate = 5e-4
    schedule: Schedule = "linear"
    weight_decay: Strength = 0
    head_dropout: Dropout = 0.1
    class_weights: Strength = 0.5
    scale_weight: Weight = 1
    standardise: bool = True
    threshold: Threshold = 0.5
    max_tokens: MostTokens = 512
    freeze_embeddings: bool = True


class Frozen(Settings):
    """A pretrained encoder as it is, under kernel ridge regression."""

    trainer = "training.engine.frozen.trainer"

    encoder: Name = ROBERTA_LARGE
    # Nearly all the work is one pass over the texts, which the folds of a job share.
    folds_per_job: FoldsPerJob = 50
    cue: Annotated[str, AfterValidator(_as_cue)] = "{who} felt very {gap} about it."
    # What the cue calls an experiencer who is no marked span, if not by their own name.
    names: Several[Annotated[str, AfterValidator(_as_naming)]] = ["writer:I", "dreamer:I"]
    max_tokens: MostTokens = 256
    penalty: Annotated[Several[Penalty], Field(min_length=1, max_length=8)] = [0.2, 0.6, 2]
    landmarks: int = Field(3000, ge=10, le=20_000)
    class_weights: Strength = 0.25
    threshold: Threshold = 0.4
    keep_encoder: bool = True
