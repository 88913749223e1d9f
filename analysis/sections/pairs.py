"""The section on each pair of annotators."""

from analysis.contents import Contents, Pair
from analysis.sections.blocks import Block, Row, Section
from analysis.sections.common import name

WHO = ["Annotator", "With"]


def pairs(report: Contents) -> Section:
    listed, total = report["pairs"]["listed"], report["pairs"]["total"]
    blocks = []
    if listed and listed[0]["cohen_kappa"]:
        blocks.append(_kappas(listed))
    if listed and listed[0]["pearson"]:
        blocks.append(_correlations(listed))
    introduction = ""
    if total > len(listed):
        introduction = f"These are the {len(listed)} pairs that share the most parts, of {total:,}."
    return Section("Pairs of annotators", blocks, introduction)


def _kappas(listed: list[Pair]) -> Block:
    reading = (
        "Agreement beyond chance on the n parts that both answered: 1 is perfect, and 0 is chance."
    )
    header = [*WHO, *map(name, listed[0]["cohen_kappa"])]
    rows: list[Row] = [[*pair["annotators"], *pair["cohen_kappa"].values()] for pair in listed]
    return Block("Cohen's kappa by pair", reading, header, rows, names=2)


def _correlations(listed: list[Pair]) -> Block:
    reading = (
        "Whether two annotators' ratings rise and fall together. The p value treats ratings as "
        "independent, which flatters it when a text has several, so prefer the interval."
    )
    header = [*WHO, "All scales", *map(name, listed[0]["pearson"])]
    rows: list[Row] = [
        [*pair["annotators"], pair["pearson_overall"], *pair["pearson"].values()] for pair in listed
    ]
    return Block("Pearson's r by pair", reading, header, rows, names=2)
