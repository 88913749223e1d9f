"""Runs side by side. Each goes by its name."""

from collections.abc import Mapping

from pydantic import JsonValue

from training.engine.scoring.records import MEASURES, Results
from training.engine.settings import recipe_meant, setting_names, settings_for
from training.models import Run
from training.tables import Table, choice_keys, figure, measures, scale_keys

MOST_RUNS = 5
LONGEST_LIST = 8


def shown(recipe: str, settings: Mapping[str, JsonValue]) -> dict[str, str]:
    """Settings as a researcher would type them, in the recipe's order."""
    names = setting_names(recipe_meant(recipe, settings))
    return {key: _typed(settings[key]) for key in names if key in settings}


def shown_defaults(recipe: str) -> dict[str, str]:
    return shown(recipe, settings_for(recipe, {}).model_dump())


def _typed(value: JsonValue) -> str:
    if isinstance(value, list) and len(value) > LONGEST_LIST:
        return f"({len(value)} listed)"
    if isinstance(value, list):
        return ",".join(map(str, value))
    if isinstance(value, float):
        return f"{value:g}"
    if isinstance(value, bool):
        return str(value).lower()
    return str(value)


def changed_settings(run: Run) -> str:
    meant = recipe_meant(run.recipe, run.settings)
    own, defaults = shown(run.recipe, run.settings), shown_defaults(meant)
    changed = " ".join(f"{key}={value}" for key, value in own.items() if value != defaults[key])
    return changed if meant == run.recipe else f"(as {meant}) {changed}".strip()


def scores(runs: Mapping[str, Results]) -> Table:
    return _side_by_side("Score", {name: _figures(results) for name, results in runs.items()})


def _figures(results: Results) -> dict[str, str]:
    metrics, main = results["metrics"], results["measure"]
    column = {MEASURES[measure]: metrics[measure] for measure in measures(results)}
    column[f"{MEASURES[main]}: deviation over folds"] = results["fold_deviation"]
    column[f"{MEASURES[main]}: majority baseline"] = results["baseline"][main]
    if results["human"]:
        column[f"{MEASURES[main]}: between annotators"] = results["human"][main]
    for key in choice_keys(results):
        for name in results["classes"][key]:
            column[f"F1 of {key}: {name}"] = metrics["questions"][key]["classes"][name]["f1"]
    for key in scale_keys(results):
        column[f"Rho of {key}"] = metrics["questions"][key]["rho"]
    return {label: figure(value) for label, value in column.items()}


def differences(runs: Mapping[str, Results]) -> Table:
    columns = {}
    for name, results in runs.items():
        settings = shown(results["recipe"], results["settings"])
        columns[name] = {"dataset": results["dataset_hash"][:12], **settings}
    table = _side_by_side("Setting", columns)
    return Table(table.head, [row for row in table.rows if len(set(row[1:])) > 1])


def _side_by_side(first: str, columns: Mapping[str, Mapping[str, str]]) -> Table:
    table = Table([first, *columns], [])
    for label in dict.fromkeys(label for column in columns.values() for label in column):
        table.rows.append([label, *(column.get(label, "–") for column in columns.values())])
    return table
