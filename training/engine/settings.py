"""A recipe's settings, from what a researcher typed or from what a run has stored."""

from collections.abc import Iterable, Mapping

from pydantic import JsonValue, ValidationError

from partwise.errors import Refused
from training.engine.families import Settings
from training.engine.recipes import RECIPES


def settings_for(recipe: str, changes: Mapping[str, JsonValue]) -> Settings:
    """The recipe's defaults with `changes` applied, or a refusal that names the bad setting."""
    if recipe not in RECIPES:
        raise Refused(f"There is no recipe called {recipe!r}. Choose from {', '.join(RECIPES)}.")
    # PostgreSQL cannot store one.
    if "\\x00" in repr(changes):
        raise Refused("A setting holds a null character. Remove it.")
    meant = recipe_meant(recipe, changes)
    try:
        return RECIPES[meant].model_validate({**changes, "recipe": recipe})
    except ValidationError as error:
        raise Refused(_explained(error, meant)) from None


def recipe_meant(recipe: str, given: Iterable[str]) -> str:
    """Whoever gives `joint` a setting of fine-tuning, such as `epochs`, wants it fine-tuned."""
    of_tuning = set(setting_names("joint-tuned")) - set(setting_names("joint"))
    if recipe == "joint" and not of_tuning.isdisjoint(given):
        return "joint-tuned"
    return recipe


def _explained(error: ValidationError, recipe: str) -> str:
    problem = error.errors()[0]
    key = problem["loc"][0]
    if problem["type"] == "extra_forbidden":
        known = ", ".join(setting_names(recipe))
        return f"The {recipe} recipe has no setting {key!r}. Its settings are {known}."
    reason = problem["msg"].removeprefix("Value error, ")
    return f"The setting {key} cannot be {problem['input']!r:.80}. {reason}."


def setting_names(recipe: str) -> list[str]:
    return [name for name in RECIPES[recipe].model_fields if name != "recipe"]


def read_assignments(assignments: Iterable[str]) -> dict[str, JsonValue]:
    """Changes to the defaults, from lines such as `epochs=5` or `units=5,15`."""
    changes: dict[str, JsonValue] = {}
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not equals:
            raise Refused(
                f"The setting {assignment[:80]!r} must look like KEY=VALUE, such as epochs=5."
            )
        changes[key.strip()] = value.strip()
    return changes
