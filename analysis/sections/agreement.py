"""The section on how well annotators agree."""

from analysis.charts import heatmap
from analysis.contents import Agreement, Contents, SpanAgreement
from analysis.sections.blocks import ABSENT, Block, Row, Section
from analysis.sections.common import Choice, choices, dots, headline, name
from analysis.sections.experiments import ARM_NAMES

TITLE = "Agreement"
ALPHA = "Krippendorff's alpha"
METRIC_NAMES = {"masi": "MASI", "jaccard": "Jaccard"}


def agreement(report: Contents) -> Section:
    sample = report["sample"]
    spans = [_spans(report["spans"])] if report["spans"] else []
    if not sample["compared_parts"]:
        why = "Agreement is undefined, because no part has answers from two annotators."
        return Section(TITLE, spans, why)

    blocks = [_alphas(report)]
    for choice in choices(report):
        found = report["agreement"][choice.key]
        blocks += [_coefficients(found, choice), _f1(found, choice), _confusion(found, choice)]
    if report["scales"]:
        blocks += [_ratings(report), _intraclass(report)]
    introduction = (
        f"From the {sample['compared_parts']:,} parts, in {sample['compared_texts']:,} texts, "
        "that two or more annotators answered. A part counts once for each experiencer."
    )
    if resamples := report["options"]["resamples"]:
        introduction += (
            f" Brackets and lines are 95% intervals from {resamples:,} resamples of whole texts."
        )
    if warning := pooled_arms(report):
        introduction += f" {warning}"
    return Section(TITLE, blocks + spans, introduction)


def pooled_arms(report: Contents) -> str:
    """What to say if the annotators who are compared did not all work in the same way."""
    ways = []
    for arms in report["compared_arms"].values():
        if len(arms) > 1:
            ways.append(", ".join(ARM_NAMES.get(arm, arm).lower() for arm in arms))
    if not ways:
        return ""
    return (
        f"Agreement is pooled over different arms ({'; '.join(ways)}), "
        "so it may not be that of any one of them."
    )


def metric_name(metric: str) -> str:
    return METRIC_NAMES.get(metric, metric)


def _alphas(report: Contents) -> Block:
    title = f"{ALPHA} by question"
    reading = (
        "1 is perfect agreement and 0 is chance. Krippendorff relies on data from 0.80, and draws "
        "tentative conclusions from 0.67; judgements of emotion usually score lower. The distance "
        "is nominal for one choice, MASI for several, ordinal for a scale and interval for a "
        "slider."
    )
    rows = [
        (name(key), metric_name(found["metric"]), headline(found))
        for key, found in report["agreement"].items()
    ]
    chart = dots(title, [(shown, figure) for shown, _, figure in rows], ALPHA)
    return Block(title, reading, ["Question", "Distance", "Alpha"], rows, chart, names=2)


def _coefficients(found: Agreement, choice: Choice) -> Block:
    rows = [
        *((f"Alpha ({metric_name(metric)})", alpha) for metric, alpha in found["alphas"].items()),
        ("Fleiss' kappa", found["fleiss_kappa"]),
        ("Same answer", found["same_answer"]),
        ("Micro-F1", found["f1"]["micro"]),
        ("Macro-F1", found["f1"]["macro"]),
    ]
    reading = (
        "Alpha and kappa discount chance, and their n counts parts. The others do not, and their n "
        "counts pairs of answers. Macro-F1 leaves out the labels that nobody chose."
    )
    if _is_on_sets(found):
        reading += (
            " MASI, Jaccard and F1 give credit for sets that overlap; "
            "the others only for equal sets."
        )
    return Block(f"Coefficients: {name(choice.key)}", reading, ["Coefficient", "Value"], rows)


def _f1(found: Agreement, choice: Choice) -> Block:
    title = f"F1 by label: {name(choice.key)}"
    reading = (
        "When one annotator chose a label, how often another did too. "
        "n counts the pairs in which either did."
    )
    rows = [(shown, found["f1"]["classes"][label]) for label, shown in choice.classes.items()]
    return Block(title, reading, ["Label", "F1"], rows, dots(title, rows, "F1"))


def _confusion(found: Agreement, choice: Choice) -> Block:
    title = f"Confusion matrix: {name(choice.key)}"
    labels = list(choice.classes.values())
    columns, matrix = labels, found["confusion"]
    reading = (
        "When one annotator chose the row's label, how often another chose the column's. Neither "
        f"is the reference, so each of the {found['same_answer']['n']:,} pairs of answers stands "
        "twice, once from each side. "
    )
    if _is_on_sets(found):
        columns = [*labels, "Nothing instead"]
        matrix = [[*row, rest] for row, rest in zip(matrix, found["unmatched"], strict=True)]
        reading += (
            "A label that the other left out is divided among those that they chose instead. "
            "The diagonal's share of the whole is micro-F1."
        )
    else:
        reading += "The diagonal's share of the whole is the share of equal answers."
    rows: list[Row] = [[label, *row] for label, row in zip(labels, matrix, strict=True)]
    return Block(title, reading, ["Label", *columns], rows, heatmap(title, labels, columns, matrix))


def _is_on_sets(found: Agreement) -> bool:
    return found["metric"] == "masi"


def _ratings(report: Contents) -> Block:
    reading = (
        "Ordinal alpha uses only the order of the steps, and interval alpha their distance. The "
        "mean difference is how many steps apart two annotators' ratings of a part are."
    )
    rows = []
    for key in report["scales"]:
        found = report["agreement"][key]
        ordinal = found["alphas"].get("ordinal", ABSENT)
        interval = found["alphas"].get("interval", ABSENT)
        rows.append((name(key), ordinal, interval, found["mean_difference"]))
    header = ["Scale", "Ordinal alpha", "Interval alpha", "Mean difference"]
    return Block("Agreement on ratings", reading, header, rows)


def _intraclass(report: Contents) -> Block:
    by_scale = {key: report["agreement"][key]["icc"] for key in report["scales"]}
    reading = (
        "How reliable one annotator's rating is, ICC(1,1), and the mean of the k who rated each "
        "part, ICC(1,k)."
    )
    forms = sorted(set().union(*(found["forms"] for found in by_scale.values())))
    if len(forms) > 2:
        reading += (
            " The same annotators rated every part, so the two-way forms apply too: ICC(2) for "
            "absolute agreement, and ICC(3) for consistency."
        )
    rows: list[Row] = []
    for key, found in by_scale.items():
        figures = [found["forms"].get(form, ABSENT) for form in forms]
        rows.append([name(key), found["raters"], *figures])
    header = ["Scale", "k", *(f"ICC({form})" for form in forms)]
    return Block("Intraclass correlation", reading, header, rows)


def _spans(found: SpanAgreement) -> Block:
    reading = (
        "When one annotator marked a span, how often another did too (F1). "
        "n counts the marked spans."
    )
    rows = [("are identical", found["exact"]), ("overlap", found["overlap"])]
    return Block("Agreement on marked experiencers", reading, ["Spans match if they", "F1"], rows)
