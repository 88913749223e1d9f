"""The recipes and their settings. This module is light enough for the web process to import."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from partwise.errors import Refused

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
DISTILROBERTA = "distilbert/distilroberta-base"


def _as_list(value: Any) -> Any:
    if isinstance(value, str):
        return [item.strip() for item in value.strip("[] ").split(",") if item.strip()]
    return value if isinstance(value, list | tuple) else [value]


T = TypeVar("T")
Several = Annotated[list[T], BeforeValidator(_as_list)]
Axis = Annotated[Several[T], Field(min_length=1, max_length=8)]
Seed = Annotated[int, Field(ge=0, lt=2**31)]
Rate = Annotated[float, Field(ge=0, le=0.9)]
Units = Annotated[int, Field(ge=1, le=512)]
Count = Annotated[int, Field(ge=1, le=1000)]


class Settings(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True, str_max_length=1000
    )

    recipe: str
    encoder: str = Field(DISTILROBERTA, min_length=1)
    questions: Several[str] = []
    experiencer: str = ""
    merge: str | dict[str, str | list[str]] = "auto"
    pick: Literal["random", "confidence", "all"] = "random"
    folds: int = Field(5, ge=2, le=50)
    test_ids: Several[str] = []
    # Apart from `seed`, so that runs with different seeds or recipes are tested on the same folds.
    fold_seed: Seed = 0
    seed: Seed = 0
    folds_per_job: int = Field(1, ge=1, le=50)
    final_model: bool = True
    device: Literal["auto", "cpu", "cuda"] = "auto"
    precision: Literal["auto", "fp32", "bf16"] = "auto"
    cuda_graphs: bool = True

    @property
    def follows_one_person(self) -> bool:
        return self.recipe in ("lstm", "order-test", "prefix")


class Recurrent(Settings):
    encoder: str = Field(MINILM, min_length=1)
    folds: int = Field(10, ge=2, le=50)
    folds_per_job: int = Field(5, ge=1, le=50)
    embedding: Literal["auto", "avg", "concat"] = "auto"
    recurrent_dropout: Rate = 0.2
    epochs: Count = 150
    learning_rate: float = Field(1e-3, gt=0, le=1)
    validation: float = Field(0.1, gt=0, le=0.5)
    least_gain: float = Field(1e-4, ge=0)
    class_weights: float = Field(1, ge=0, le=1)


class Lstm(Recurrent):
    units: Units = 25
    dropout: Rate = 0.2
    batch: Count = 20
    patience: Count = 20


class OrderTest(Recurrent):
    units: Axis[Units] = [5, 15, 25, 35, 45]
    dropout: Axis[Rate] = [0.1, 0.2, 0.5]
    batch: Axis[Count] = [20, 32]
    patience: Axis[Count] = [7, 20]


class FineTuning(Settings):
    epochs: Count = 10
    batch: Count = 16
    learning_rate: float = Field(5e-5, gt=0, le=1)
    head_learning_rate: float = Field(5e-4, gt=0, le=1)
    schedule: Literal["linear", "constant"] = "linear"
    weight_decay: float = Field(0, ge=0, le=1)
    head_dropout: Rate = 0.1
    class_weights: float = Field(0.5, ge=0, le=1)
    scale_weight: float = Field(1, gt=0, le=100)
    standardise: bool = True
    threshold: float = Field(0.5, gt=0, lt=1)
    validation: float = Field(0, ge=0, le=0.5)
    max_tokens: int = Field(512, ge=32, le=8192)
    freeze_embeddings: bool = True


class Prefix(FineTuning):
    epochs: Count = 4
    batch: Count = 2
    class_weights: float = Field(1, ge=0, le=1)


class Joint(FineTuning):
    batch: Count = 8
    scale_weight: float = Field(1.5, gt=0, le=100)
    threshold: float = Field(0.55, gt=0, lt=1)


class Paper(FineTuning):
    learning_rate: float = Field(2e-5, gt=0, le=1)
    head_learning_rate: float = Field(2e-5, gt=0, le=1)
    standardise: bool = False
    schedule: Literal["linear", "constant"] = "constant"
    weight_decay: float = Field(0.001, ge=0, le=1)
    head_dropout: Rate = 0.5
    class_weights: float = Field(0, ge=0, le=1)


RECIPES: dict[str, type[Settings]] = {
    "lstm": Lstm,
    "order-test": OrderTest,
    "prefix": Prefix,
    "experiencer": Paper,
    "text": Paper,
    "joint": Joint,
}
DESCRIPTIONS = {
    "lstm": "An LSTM over sentence embeddings. The quickest way to a first figure.",
    "order-test": "Does the order of the parts help? A grid of LSTMs on intact and on shuffled texts.",
    "prefix": "A fine-tuned transformer that reads the text so far and answers every question at every part.",
    "experiencer": "A fine-tuned transformer that reads the text once for each experiencer, who is marked in it.",
    "text": "The baseline for several experiencers: one prediction for the whole text, with nobody marked.",
    "joint": "A fine-tuned transformer that answers every question for all of a text’s experiencers in one pass.",
}


def settings_for(recipe: str, changes: Mapping[str, Any]) -> Settings:
    """The recipe's defaults with `changes` applied, or a refusal that names the bad setting."""
    if recipe not in RECIPES:
        raise Refused(f"There is no recipe called {recipe!r}. Choose from {', '.join(RECIPES)}.")
    if "\\x00" in repr(changes):
        raise Refused("A setting holds a null character. Remove it.")
    try:
        return RECIPES[recipe].model_validate({**changes, "recipe": recipe})
    except ValidationError as error:
        problem = error.errors()[0]
        key = problem["loc"][0]
        if problem["type"] == "extra_forbidden":
            known = ", ".join(name for name in RECIPES[recipe].model_fields if name != "recipe")
            raise Refused(f"The {recipe} recipe has no setting {key!r}. Its settings are {known}.") from None
        raise Refused(f"The setting {key} cannot be {problem['input']!r:.80}. {problem['msg']}.") from None


def settings_from(recipe: str, assignments: Iterable[str], **more: Any) -> Settings:
    """Settings from lines such as `epochs=5` or `units=5,15`."""
    changes = {}
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not equals:
            raise Refused(f"The setting {assignment[:80]!r} must look like KEY=VALUE, such as epochs=5.")
        changes[key.strip()] = value.strip()
    return settings_for(recipe, changes | more)
