"""The section on each pair of annotators."""

from typing import Literal

from analysis.contents import Contents, Pair
from analysis.sections.blocks import Block, Row, Section
from analysis.sections.common import name

WHO = ["Annotator", "With"]
KAPPAS: dict[Literal["cohen_kappa", "quadratic_kappa", "linear_kappa"], tuple[str, str]] = {
    "cohen_kappa": (
        "Cohen's kappa by pair",
        "Agreement beyond chance on the n parts that both answered: 1 is perfect, and 0 is chance.",
    ),
    "quadratic_kappa": (
        "Weighted kappa by pair (quadratic)",
        "Kappa for ratings, where being two steps apart weighs four times as much as one step.",
    ),
    "linear_kappa": (
        "Weighted kappa by pair (linear)",
        "Kappa for ratings, where being two steps apart weighs twice as much as one step.",
    ),
}


def pairs(report: Contents) -> Section:
    listed, total = report["pairs"]["listed"], report["pairs"]["total"]
    blocks = []
    for coefficient, (title, reading) in KAPPAS.items():
        if listed and listed[0][coefficient]:
            header = [*WHO, *map(name, listed[0][coefficient])]
            rows: list[Row] = [
                [*pair["annotators"], *pair[coefficient].values()] for pair in listed
            ]
            blocks.append(Block(title, reading, header, rows, names=2))
    if listed and listed[0]["pearson"]:
        blocks.append(_correlations(listed))
    introduction = ""
    if total > len(listed):
        introduction = f"These are the {len(listed)} pairs that share the most parts, of {total:,}."
    return Section("Pairs of annotators", blocks, introduction)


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
