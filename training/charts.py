"""The sections of a run's page: each a chart with its table."""

from collections.abc import Mapping
from typing import NamedTuple

from analysis.charts.bars import bar_chart, dot_chart
from analysis.charts.lines import Series, line_chart
from training import tables
from training.engine.outcomes import Curves
from training.engine.scoring.records import IN_WORDS, MEASURES, Measure, Results
from training.tables import Table


class Section(NamedTuple):
    title: str
    chart: str
    table: Table
    note: str = ""


def sections(results: Results) -> list[Section]:
    found = [_by_class(results, key) for key in tables.choice_keys(results)]
    if tables.scale_keys(results):
        found.append(_by_scale(results))
    if len(results["by_part"]) > 1:
        found.append(_by_part(results))
    found += [_calibration(results, key) for key in tables.calibrated_keys(results)]
    return found


def _by_class(results: Results, key: str) -> Section:
    title, f1 = f"By class: {key}", tables.f1_by_class(results, key)
    chart = bar_chart(title, results["classes"][key], f1, x_label="F1", digits=2, include=[1])
    return Section(title, chart, tables.by_class(results, key))


def _by_scale(results: Results) -> Section:
    keys, dots = tables.scale_keys(results), {}
    for contender, rhos in tables.rho_by_scale(results).items():
        dots[contender] = [(rho, None, None) for rho in rhos]
    chart = dot_chart("Correlation by scale", keys, dots, x_label="Spearman's rho", include=[0, 1])
    return Section("By scale", chart, tables.by_scale(results))


def _by_part(results: Results) -> Section:
    measure, lines = results["measure"], []
    for name, parts in tables.part_scores(results).items():
        lines.append(Series(name, [(part["part"], part[measure]) for part in parts]))
    label = MEASURES[measure]
    chart = line_chart("Score by part", lines, x_label="Part", y_label=label, include=[0])
    return Section("By part", chart, tables.by_part(results))


def _calibration(results: Results, key: str) -> Section:
    title, found = f"Calibration: {key}", results["calibration"][key]
    lines = [
        Series("Model", [(each["predicted"], each["observed"]) for each in found["bins"]]),
        Series("Perfect", [(0, 0), (1, 1)]),
    ]
    chart = line_chart(title, lines, x_label="Predicted probability", y_label="Share that held")
    return Section(title, chart, tables.reliability(found), tables.calibration_note(results, key))


def learning_curve(results: Results) -> Section | None:
    if "learning_curve" not in results:
        return None
    curve, lines = results["learning_curve"], []
    for measure in tables.measures(results):
        if measure in IN_WORDS:
            points = [(point["texts"], point[measure]) for point in curve["points"]]
            lines.append(Series(MEASURES[measure], points))
    chart = line_chart(
        "Learning curve", lines, x_label="Training texts", y_label="Score", include=[0]
    )
    by_size = {f"{point['texts']:,}": point for point in curve["points"]}
    table = tables.headlines(results, "Training texts", by_size)
    return Section("Would more annotation help?", chart, table, curve["verdict"])


def loss_chart(title: str, curves: Curves) -> str:
    """Empty until an epoch has ended."""
    lines = []
    for name, curve in sorted(curves.items()):
        prefix = f"{name}, " if len(curves) > 1 else ""
        for kind, losses in [("train", curve["train"]), ("validation", curve["validation"])]:
            if losses:
                lines.append(Series(prefix + kind, list(enumerate(losses, 1))))
    if not lines:
        return ""
    return line_chart(f"Loss of {title}", lines, x_label="Epoch", y_label="Loss")


def comparison_chart(runs: Mapping[str, Results]) -> str:
    shown: dict[Measure, str] = {}
    series = {}
    for results in runs.values():
        shown |= {measure: MEASURES[measure] for measure in tables.measures(results)}
    for name, results in runs.items():
        series[name] = [results["metrics"][measure] for measure in shown]
    labels = list(shown.values())
    return bar_chart("Scores of the runs", labels, series, x_label="Score", digits=3, include=[1])
