"""A run's results as tables, for the admin and the terminal alike."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

MEASURES = {"macro_f1": "Macro-F1", "micro_f1": "Micro-F1", "accuracy": "Accuracy", "mean_rho": "Mean rho"}
SIMULATED = "The answers are simulated, so these scores say nothing about real people."
Results = Mapping[str, Any]


class Table(NamedTuple):
    head: list[str]
    rows: list[list[str]]


def figure(value: float | None) -> str:
    return "undefined" if value is None else f"{value:.3f}"


def measures(results: Results) -> dict[str, str]:
    """Those that the run's kinds of question have."""
    kinds = {"classes" in detail for detail in results["metrics"]["questions"].values()}
    return {key: label for key, label in MEASURES.items() if (key != "mean_rho") in kinds}


def contenders(results: Results) -> dict[str, Results]:
    """The model's scores, and everything that they stand beside."""
    order = results.get("order")
    models = {"Intact": order["intact"]["metrics"], "Shuffled": order["shuffled"]["metrics"]} if order else {}
    human = {"Between annotators": results["human"]} if results["human"] else {}
    return {**(models or {"Model": results["metrics"]}), "Majority baseline": results["baseline"], **human}


def _scores(results: Results, first: str, rows: Mapping[str, Results]) -> Table:
    shown = measures(results)
    return Table([first, *shown.values()], [[name, *(figure(row[key]) for key in shown)] for name, row in rows.items()])


def overall(results: Results) -> Table:
    return _scores(results, "Predictor", contenders(results))


def chosen_on_test(results: Results) -> Table:
    best = {arm: results["order"][arm]["chosen_on_test"] for arm in ("intact", "shuffled")}
    return _scores(results, "Best setting", {f"{a.title()}: {in_words(b['settings'])}": b for a, b in best.items()})


def by_fold(results: Results) -> Table:
    table = _scores(results, "Fold", {str(fold["fold"]): fold for fold in results["folds"]})
    if "order" in results:
        table.head.append("Chosen on validation data")
        for row, fold in zip(table.rows, results["folds"], strict=True):
            row.append(in_words(fold["chosen"]["intact"]))
    return table


def by_part(results: Results) -> Table:
    order, shown = results.get("order"), {key: label for key, label in measures(results).items() if key != "micro_f1"}
    arms = {f"{arm.title()}: ": order[arm]["by_part"] for arm in ("intact", "shuffled")} if order else {}
    arms = arms or {"": results["by_part"]}
    head = ["Part", "Answers", *(arm + label for arm in arms for label in shown.values())]
    rows = [
        [str(parts[0]["part"]), str(parts[0]["n"]), *(figure(part[key]) for part in parts for key in shown)]
        for parts in zip(*arms.values(), strict=True)
    ]
    return Table(head, rows)


def by_class(results: Results, key: str) -> Table:
    own = results["metrics"]["questions"][key]["classes"]
    others = {name: scores["questions"][key]["classes"] for name, scores in contenders(results).items()}
    rows = [
        [name, str(own[name]["n"]), figure(own[name]["precision"]), figure(own[name]["recall"])]
        + [figure(classes[name]["f1"]) for classes in others.values()]
        for name in results["classes"][key]
    ]
    return Table(["Class", "Answers", "Precision", "Recall", *(f"F1: {name.lower()}" for name in others)], rows)


def by_scale(results: Results, keys: Sequence[str]) -> Table:
    everyone = contenders(results)
    columns = [(name, "rho", "Rho") for name in everyone if name != "Majority baseline"]
    columns += [(name, "mae", "Mean error") for name in everyone]
    rows = [[key, *(figure(everyone[name]["questions"][key][kind]) for name, kind, _ in columns)] for key in keys]
    return Table(["Scale", *(f"{label}: {name.lower()}" for name, _, label in columns)], rows)


def in_words(settings: Mapping[str, Any]) -> str:
    return ", ".join(f"{key} {settings[key]}" for key in ("units", "dropout", "batch", "patience"))


def as_text(results: Results) -> str:
    lines = [f"Run {results['run']}: {results['recipe']}, tested on {results['test_texts']} held-out texts", ""]
    lines += _aligned(overall(results))
    if "order" in results:
        lines += ["", results["order"]["verdict"], "", "Chosen on the test folds, as in the thesis, which flatters:"]
        lines += _aligned(chosen_on_test(results))
    for notice in results.get("notices", []):
        lines += ["", notice]
    return "\n".join([*lines, "", SIMULATED] if results["simulated"] else lines)


def _aligned(table: Table) -> list[str]:
    width = max(len(row[0]) for row in [table.head, *table.rows])
    return [row[0].ljust(width) + "".join(cell.rjust(11) for cell in row[1:]) for row in [table.head, *table.rows]]
