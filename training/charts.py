"""The sections of a run's page: each a chart with its table."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from analysis.charts.bars import bar_chart, dot_chart
from analysis.charts.lines import Series, line_chart
from training import tables
from training.tables import MEASURES, Results, Table


class Section(NamedTuple):
    title: str
    chart: str
    table: Table


def sections(results: Results) -> Iterator[Section]:
    details = results["metrics"]["questions"]
    everyone = {name: scores["questions"] for name, scores in tables.contenders(results).items()}
    # PostgreSQL does not keep the order of a JSON object's keys, so the results list it.
    for key in (key for key in results["questions"] if key in results["classes"]):
        table, classes = tables.by_class(results, key), results["classes"][key]
        f1 = {name: [scores[key]["classes"][c]["f1"] for c in classes] for name, scores in everyone.items()}
        title = f"By class: {key}"
        yield Section(title, bar_chart(title, classes, f1, x_label="F1", digits=2, include=[1]), table)
    if scales := [key for key in results["questions"] if "rho" in details[key]]:
        everyone.pop("Majority baseline")
        rho = {name: [(scores[key]["rho"], None, None) for key in scales] for name, scores in everyone.items()}
        chart = dot_chart("Correlation by scale", scales, rho, x_label="Spearman's rho", include=[0, 1])
        yield Section("By scale", chart, tables.by_scale(results, scales))
    if len(results["by_part"]) > 1:
        measure, order = results["measure"], results.get("order")
        arms = {"Intact": order["intact"], "Shuffled": order["shuffled"]} if order else {"Model": results}
        lines = [Series(name, [(part["part"], part[measure]) for part in arm["by_part"]]) for name, arm in arms.items()]
        chart = line_chart("Score by part", lines, x_label="Part", y_label=MEASURES[measure], include=[0])
        yield Section("By part", chart, tables.by_part(results))


def loss_chart(title: str, curves: Mapping[str, Mapping[str, list[float]]]) -> str:
    """Empty until an epoch has ended."""
    lines = [
        Series(f"{name}, {kind}" if len(curves) > 1 else kind, list(enumerate(curves[name][kind], 1)))
        for name in sorted(curves)
        for kind in ("train", "validation")
        if curves[name][kind]
    ]
    return line_chart(f"Loss of {title}", lines, x_label="Epoch", y_label="Loss") if lines else ""


def comparison_chart(runs: Mapping[str, Results]) -> str:
    shown = {key: label for results in runs.values() for key, label in tables.measures(results).items()}
    series = {name: [results["metrics"][key] for key in shown] for name, results in runs.items()}
    return bar_chart("Scores of the runs", list(shown.values()), series, x_label="Score", digits=3, include=[1])
