"""The sections on agreement."""

from collections.abc import Mapping
from typing import Any

from analysis.charts import Series, heatmap, line_chart
from analysis.sections.blocks import (
    Block,
    Figure,
    Report,
    Section,
    axis_name,
    choices,
    dots,
    has_progressions,
    name,
    sizes,
)

METRICS = {"nominal": "nominal", "ordinal": "ordinal", "interval": "interval", "masi": "MASI", "jaccard": "Jaccard"}
ALPHA = "Krippendorff's alpha"


def agreement(report: Report) -> Section:
    sample, spans = report["sample"], [_spans(report["spans"])] if report["spans"] else []
    if not sample["compared_parts"]:
        return Section("Agreement", spans, "Agreement is undefined, because no part has answers from two annotators.")
    blocks = [_alphas(report)]
    for question in choices(report):
        found, key = report["agreement"][question["key"]], name(question["key"])
        blocks += [_coefficients(found, key), _f1(found, question["classes"], key)]
        blocks.append(_confusion(found, list(question["classes"].values()), key))
    if report["scales"]:
        blocks.append(_scales(report))
    introduction = (
        f"From the {sample['compared_parts']:,} parts, in {sample['compared_texts']:,} texts, that two or more "
        "annotators answered. A part counts once for each experiencer."
    )
    if resamples := report["options"]["resamples"]:
        introduction += f" Brackets and lines are 95% intervals from {resamples:,} resamples of whole texts."
    return Section("Agreement", blocks + spans, introduction)


def in_detail(report: Report) -> Section:
    """How agreement varies with the part and with confidence."""
    blocks = []
    if report["sample"]["compared_parts"] and has_progressions(report):
        reading = "Whether annotators converge or drift apart as they read on."
        blocks += [*_grouped(report, "by_part", "Part", reading), _change(report)]
    if report["sample"]["compared_parts"] and report["confidence"]["n"]:
        reading = "A part counts under the lowest confidence that any of its annotators gave the text."
        blocks += _grouped(report, "by_confidence", "Confidence", reading)
    return Section("Where annotators agree", blocks)


def pairs(report: Report) -> Section:
    listed, total = report["pairs"]["listed"], report["pairs"]["total"]
    blocks = []
    if listed and choices(report):
        header = ["Annotator", "With", *map(name, listed[0]["cohen_kappa"])]
        rows = [[*pair["annotators"], *pair["cohen_kappa"].values()] for pair in listed]
        reading = "Agreement beyond chance on the n parts that both answered: 1 is perfect, and 0 is chance."
        blocks.append(Block("Cohen's kappa by pair", reading, header, rows, names=2))
    if listed and report["scales"]:
        header = ["Annotator", "With", "All scales", *map(name, listed[0]["pearson"])]
        rows = [[*pair["annotators"], pair["pearson_overall"], *pair["pearson"].values()] for pair in listed]
        reading = (
            "Whether two annotators' ratings rise and fall together. The p value treats ratings as independent, which "
            "flatters it when a text has several, so prefer the interval."
        )
        blocks.append(Block("Pearson's r by pair", reading, header, rows, names=2))
    cut = f"These are the {len(listed)} pairs that share the most parts, of {total:,}." if total > len(listed) else ""
    return Section("Pairs of annotators", blocks, cut)


def _alphas(report: Report) -> Block:
    title, found = f"{ALPHA} by question", report["agreement"]
    rows: list[list[Any]] = [
        [name(key), METRICS[each["metric"]], each["alphas"][each["metric"]]] for key, each in found.items()
    ]
    reading = (
        "1 is perfect agreement and 0 is chance. Krippendorff relies on data from 0.80, and draws tentative "
        "conclusions from 0.67; judgements of emotion usually score lower. The distance is nominal for one "
        "choice, MASI for several, and ordinal for a scale."
    )
    chart = dots(title, [name(key) for key in found], [row[2] for row in rows], ALPHA)
    return Block(title, reading, ["Question", "Distance", "Alpha"], rows, chart, names=2)


def _coefficients(found: Mapping[str, Any], key: str) -> Block:
    rows = [[f"Alpha ({METRICS[metric]})", figure] for metric, figure in found["alphas"].items()]
    rows += [["Fleiss' kappa", found["fleiss_kappa"]], ["Same answer", found["same_answer"]]]
    rows += [["Micro-F1", found["f1"]["micro"]], ["Macro-F1", found["f1"]["macro"]]]
    reading = (
        "Alpha and kappa discount chance, and their n counts parts. The others do not, and their n counts pairs of "
        "answers. Macro-F1 leaves out the labels that nobody chose."
    )
    if found["metric"] == "masi":
        reading += " MASI, Jaccard and F1 give credit for sets that overlap; the others only for equal sets."
    return Block(f"Coefficients: {key}", reading, ["Coefficient", "Value"], rows)


def _f1(found: Mapping[str, Any], classes: Mapping[str, str], key: str) -> Block:
    title, figures = f"F1 by label: {key}", list(found["f1"]["classes"].values())
    reading = "When one annotator chose a label, how often another did too. n counts the pairs in which either did."
    rows = [list(row) for row in zip(classes.values(), figures, strict=True)]
    chart = dots(title, list(classes.values()), figures, "F1")
    return Block(title, reading, ["Label", "F1"], rows, chart)


def _confusion(found: Mapping[str, Any], shown: list[str], key: str) -> Block:
    title, matrix, columns = f"Confusion matrix: {key}", found["confusion"], shown
    reading = (
        "When one annotator chose the row's label, how often another chose the column's. Neither is the reference, so "
        f"each of the {found['same_answer']['n']:,} pairs of answers stands twice, once from each side. "
    )
    if found["metric"] == "masi":
        columns = [*shown, "Nothing instead"]
        matrix = [[*row, unmatched] for row, unmatched in zip(matrix, found["unmatched"], strict=True)]
        reading += (
            "A label that the other left out is divided among those that they chose instead. "
            "The diagonal's share of the whole is micro-F1."
        )
    else:
        reading += "The diagonal's share of the whole is the share of equal answers."
    rows = [[label, *row] for label, row in zip(shown, matrix, strict=True)]
    return Block(title, reading, ["Label", *columns], rows, heatmap(title, shown, columns, matrix))


def _scales(report: Report) -> Block:
    found = {key: report["agreement"][key] for key in report["scales"]}
    return Block(
        "Agreement on ratings",
        "Ordinal alpha uses only the order of the steps, and interval alpha their distance. The mean difference is how "
        "many steps apart two annotators' ratings of a part are.",
        ["Scale", "Ordinal alpha", "Interval alpha", "Mean difference"],
        [[name(k), f["alphas"]["ordinal"], f["alphas"]["interval"], f["mean_difference"]] for k, f in found.items()],
    )


def _spans(found: Mapping[str, Figure]) -> Block:
    return Block(
        "Agreement on marked experiencers",
        "When one annotator marked a span, how often another did too (F1). n counts the marked spans.",
        ["Spans match if they", "F1"],
        [["are identical", found["exact"]], ["overlap", found["overlap"]]],
    )


def _change(report: Report) -> Block:
    title, found = "Agreement on where the answer changes", {k: f["change"] for k, f in report["agreement"].items()}
    reading = (
        "Whether annotators change their answer at the same part, whatever they change it to. F1 is how often one "
        "annotator's change was matched by another's."
    )
    rows: list[list[Any]] = [[name(key), figures["alpha"], figures["f1"]] for key, figures in found.items()]
    chart = dots(title, [name(key) for key in found], [row[1] for row in rows], ALPHA)
    return Block(title, reading, ["Question", "Alpha", "F1"], rows, chart)


def _grouped(report: Report, grouping: str, axis: str, reading: str) -> list[Block]:
    blocks = []
    for question in choices(report):
        found = report["agreement"][question["key"]]
        title, groups = f"Agreement by {axis.lower()}: {name(question['key'])}", found[grouping]
        figures = [group["alpha"] for group in groups.values()]
        points = [(int(number.rstrip("+")), figure["value"]) for number, figure in zip(groups, figures, strict=True)]
        series = Series("", points, [(figure["low"], figure["high"]) for figure in figures])
        chart = line_chart(title, [series], x_label=axis_name(axis, groups), y_label=ALPHA, include=[0, 1])
        rows = [[number, group["alpha"], group["same_answer"]] for number, group in groups.items()]
        blocks.append(Block(title, f"{reading} The table has each n.", [axis, "Alpha", "Same answer"], rows, chart))
    if grouping == "by_confidence" and choices(report):
        rows = [[name(q["key"]), report["agreement"][q["key"]]["confidence_correlation"]] for q in choices(report)]
        about = (
            "Spearman's rho over n texts. It is positive if annotators agree more on the texts they feel sure about."
        )
        blocks.append(Block("Confidence against agreement", about, ["Question", "Rho"], rows))

    by_scale = {name(key): report["agreement"][key][grouping] for key in report["scales"]}
    measures = {"alpha": "Ordinal alpha", "mean_difference": "Mean difference"} if by_scale else {}
    for measure, shown in measures.items():
        title, columns = f"{shown} of ratings by {axis.lower()}", list(next(iter(by_scale.values())))
        rows = [[key, *(group[measure] for group in groups.values())] for key, groups in by_scale.items()]
        values = [[figure["value"] for figure in row[1:]] for row in rows]
        footer = sizes([row[1:] for row in rows])
        chart = heatmap(title, list(by_scale), columns, values, column_label=axis, digits=2, footer=footer)
        about = f"Darker cells mean {'more' if measure == 'alpha' else 'less'} agreement."
        blocks.append(Block(title, f"{reading} {about}", ["Scale", *(f"{axis} {c}" for c in columns)], rows, chart))
    return blocks
