"""Runs side by side."""

from collections.abc import Mapping, Sequence
from typing import Any

from training.engine.settings import RECIPES, settings_for
from training.models import Run
from training.tables import MEASURES, Table, figure, measures

MOST_RUNS = 5
LONGEST_LIST = 8


def shown(settings: Mapping[str, Any]) -> dict[str, str]:
    """Settings as a researcher would type them, in the recipe's order."""
    return {
        key: _typed(settings[key])
        for key in RECIPES[settings["recipe"]].model_fields
        if key in settings.keys() - {"recipe"}
    }


def _typed(value: Any) -> str:
    if isinstance(value, list):
        return ",".join(map(str, value)) if len(value) <= LONGEST_LIST else f"({len(value)} listed)"
    if isinstance(value, float):
        return f"{value:g}"
    return str(value).lower() if isinstance(value, bool) else str(value)


def changed_settings(run: Run) -> str:
    defaults = shown(settings_for(run.recipe, {}).model_dump())
    return " ".join(f"{key}={value}" for key, value in shown(run.settings).items() if value != defaults[key])


def scores(runs: Sequence[Run]) -> Table:
    columns = []
    for results in (run.results or {} for run in runs):
        main = results["measure"]
        column = {label: results["metrics"][key] for key, label in measures(results).items()}
        column[f"{MEASURES[main]}: deviation over folds"] = results["fold_deviation"]
        column[f"{MEASURES[main]}: majority baseline"] = results["baseline"][main]
        if results["human"]:
            column[f"{MEASURES[main]}: between annotators"] = results["human"][main]
        for key in results["questions"]:
            detail = results["metrics"]["questions"][key]
            column |= {f"F1 of {key}: {c}": detail["classes"][c]["f1"] for c in results["classes"].get(key, [])}
            column |= {f"Rho of {key}": detail["rho"]} if "rho" in detail else {}
        columns.append({label: figure(value) for label, value in column.items()})
    return _side_by_side("Score", runs, columns)


def differences(runs: Sequence[Run]) -> Table:
    table = _side_by_side("Setting", runs, [{"dataset": run.dataset_hash[:12], **shown(run.settings)} for run in runs])
    return Table(table.head, [row for row in table.rows if len(set(row[1:])) > 1])


def _side_by_side(first: str, runs: Sequence[Run], columns: Sequence[Mapping[str, str]]) -> Table:
    labels = dict.fromkeys(label for column in columns for label in column)
    return Table([first, *map(str, runs)], [[label, *(c.get(label, "–") for c in columns)] for label in labels])
