"""A run's results as tables, for the admin and the terminal alike."""

from collections.abc import Mapping
from typing import NamedTuple

from training.engine.scoring.records import (
    MEASURES,
    ORDERS,
    CalibrationResults,
    GridPoint,
    Headline,
    Measure,
    PartScores,
    Results,
    Scores,
)

SIMULATED = "The answers are simulated, so these scores say nothing about real people."
BASELINE = "Majority baseline"
CELL_WIDTH = 11
# Of a calibration error.
CLEARLY_WORSE = 0.05


class Table(NamedTuple):
    head: list[str]
    rows: list[list[str]]


def figure(value: float | None) -> str:
    return "undefined" if value is None else f"{value:.3f}"


def choice_keys(results: Results) -> list[str]:
    return [key for key in results["questions"] if key in results["classes"]]


def scale_keys(results: Results) -> list[str]:
    return [key for key in results["questions"] if key not in results["classes"]]


def measures(results: Results) -> list[Measure]:
    """Those that the run's kinds of question have."""
    found: list[Measure] = []
    if choice_keys(results):
        found += ["macro_f1", "micro_f1", "accuracy"]
    if scale_keys(results):
        found.append("mean_rho")
    return found


def contenders(results: Results) -> dict[str, Scores]:
    """The model's scores, and everything that they stand beside."""
    everyone = {"Model": results["metrics"]}
    if "order" in results:
        everyone = {order.title(): results["order"][order]["metrics"] for order in ORDERS}
    everyone[BASELINE] = results["baseline"]
    if results["human"]:
        everyone["Between annotators"] = results["human"]
    return everyone


def part_scores(results: Results) -> dict[str, list[PartScores]]:
    if "order" in results:
        return {order.title(): results["order"][order]["by_part"] for order in ORDERS}
    return {"Model": results["by_part"]}


def headlines(results: Results, first: str, scores: Mapping[str, Headline]) -> Table:
    shown = measures(results)
    table = Table([first, *(MEASURES[measure] for measure in shown)], [])
    for name, own in scores.items():
        table.rows.append([name, *(figure(own[measure]) for measure in shown)])
    return table


def overall(results: Results) -> Table:
    return headlines(results, "Predictor", contenders(results))


def chosen_on_test(results: Results) -> Table:
    scores = {}
    for order in ORDERS:
        best = results["order"][order]["chosen_on_test"]
        scores[f"{order.title()}: {in_words(best['settings'])}"] = best
    return headlines(results, "Best setting", scores)


def by_fold(results: Results) -> Table:
    table = headlines(results, "Fold", {str(fold["fold"]): fold for fold in results["folds"]})
    if "order" in results:
        table.head.append("Chosen on validation data")
    for row, fold in zip(table.rows, results["folds"], strict=True):
        if fold["chosen"]:
            row.append(in_words(fold["chosen"]["intact"]))
    return table


def by_part(results: Results) -> Table:
    rows = [[str(part["part"]), str(part["n"])] for part in results["by_part"]]
    table = Table(["Part", "Answers"], rows)
    shown = [measure for measure in measures(results) if measure != "micro_f1"]
    for name, parts in part_scores(results).items():
        prefix = f"{name}: " if "order" in results else ""
        for measure in shown:
            _add_column(table, prefix + MEASURES[measure], [part[measure] for part in parts])
    return table


def by_class(results: Results, key: str) -> Table:
    classes, own = results["classes"][key], results["metrics"]["questions"][key]["classes"]
    table = Table(["Class", "Answers"], [[name, str(own[name]["n"])] for name in classes])
    _add_column(table, "Precision", [own[name]["precision"] for name in classes])
    _add_column(table, "Recall", [own[name]["recall"] for name in classes])
    for contender, f1 in f1_by_class(results, key).items():
        _add_column(table, f"F1: {contender.lower()}", f1)
    return table


def f1_by_class(results: Results, key: str) -> dict[str, list[float | None]]:
    f1 = {}
    for contender, scores in contenders(results).items():
        own = scores["questions"][key]["classes"]
        f1[contender] = [own[name]["f1"] for name in results["classes"][key]]
    return f1


def by_scale(results: Results) -> Table:
    keys = scale_keys(results)
    table = Table(["Scale"], [[key] for key in keys])
    for contender, rhos in rho_by_scale(results).items():
        _add_column(table, f"Rho: {contender.lower()}", rhos)
    for contender, scores in contenders(results).items():
        errors = [scores["questions"][key]["mae"] for key in keys]
        _add_column(table, f"Mean error: {contender.lower()}", errors)
    return table


def rho_by_scale(results: Results) -> dict[str, list[float | None]]:
    rhos = {}
    for contender, scores in contenders(results).items():
        if contender != BASELINE:
            rhos[contender] = [scores["questions"][key]["rho"] for key in scale_keys(results)]
    return rhos


def calibrated_keys(results: Results) -> list[str]:
    """The choices whose calibration could be checked."""
    found = results.get("calibration", {})
    return [key for key in choice_keys(results) if key in found and found[key]["bins"]]


def calibration_note(results: Results, key: str) -> str:
    found = results["calibration"][key]
    error, before = figure(found["error"]), figure(found["raw_error"])
    note = f"The expected calibration error of {key} is {error}, and {before} before calibrating."
    if (found["error"] or 0) > (found["raw_error"] or 0) + CLEARLY_WORSE:
        note += " Calibrating made it worse, as it can on few texts: distrust the probabilities."
    return note


def reliability(found: CalibrationResults) -> Table:
    table = Table(["Predicted probability", "Share that held", "Predictions"], [])
    for each in found["bins"]:
        table.rows.append([figure(each["predicted"]), figure(each["observed"]), str(each["n"])])
    return table


def _add_column(table: Table, name: str, values: list[float | None]) -> None:
    table.head.append(name)
    for row, value in zip(table.rows, values, strict=True):
        row.append(figure(value))


def in_words(point: GridPoint) -> str:
    return "units {units}, dropout {dropout}, batch {batch}, patience {patience}".format(**point)


def as_text(results: Results) -> str:
    name = f"Run {results['run']}: {results['recipe']}"
    blocks = [
        f"{name}, tested on {results['test_texts']} held-out texts",
        _aligned(overall(results)),
    ]
    if "order" in results:
        heading = "Chosen on the test folds, as in the thesis, which flatters:"
        blocks += [results["order"]["verdict"], f"{heading}\n{_aligned(chosen_on_test(results))}"]
    blocks += [calibration_note(results, key) for key in calibrated_keys(results)]
    if "learning_curve" in results:
        blocks.append(results["learning_curve"]["verdict"])
    blocks += results.get("notices", [])
    if results["simulated"]:
        blocks.append(SIMULATED)
    return "\n\n".join(blocks)


def _aligned(table: Table) -> str:
    rows = [table.head, *table.rows]
    width = max(len(row[0]) for row in rows)
    lines = []
    for name, *cells in rows:
        lines.append(name.ljust(width) + "".join(cell.rjust(CELL_WIDTH) for cell in cells))
    return "\n".join(lines)
