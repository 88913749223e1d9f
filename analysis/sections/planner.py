"""The section on what more annotators and more paired texts would give, and cost."""

from analysis.contents import Contents, Cost, Costs
from analysis.sections.blocks import ABSENT, Block, Entry, Row, Section
from analysis.sections.common import choices, name
from annotation.planning.pay import money

TITLE = "Planning the next round"
INTRODUCTION = (
    "Forecasts from these answers, taken as a pilot. They hold for texts and annotators like "
    "these. Their intervals carry over the pilot's own, and are wide where agreement is low."
)


def planner(report: Contents) -> Section:
    if not report["sample"]["compared_parts"] or not report["planner"]:
        return Section(TITLE)
    blocks = [_annotators(report), _paired_texts(report)]
    if report["costs"]:
        blocks.insert(1, _costs(report["costs"], report))
    return Section(TITLE, blocks, INTRODUCTION)


def price(cost: Cost, report: Contents) -> str:
    """In money, or in working time where Partwise pays nobody."""
    return money(cost["amount"], report["study"]["currency"]) if cost["amount"] else _hours(cost)


def _hours(cost: Cost) -> str:
    return f"{cost['minutes'] / 60:,.1f} h"


def _annotators(report: Contents) -> Block:
    reading = (
        "How well the labels of two separate groups of this size would agree, beyond chance. A "
        "rating is the group's mean. A choice is the majority's label, which gains more slowly "
        "than the labels' shares do."
    )
    keys = [choice.key for choice in choices(report)]
    rows: list[Row] = []
    for key, forecast in report["planner"].items():
        if key in keys:
            rows.append([f"{name(key)}, majority", *forecast["reliability"].values()])
            rows.append([f"{name(key)}, shares", *forecast["reliability_of_mean"].values()])
        else:
            rows.append([name(key), *forecast["reliability"].values()])
    header = ["Annotators on each text", *forecast["reliability"]]
    return Block("Reliability by number of annotators", reading, header, rows)


def _costs(costs: Costs, report: Contents) -> Block:
    reading = (
        f"For all {costs['texts']:,} texts from the start, in full batches, at the protocol's pace "
        "and pay, and with any fee."
    )
    header = ["Annotators on each text", "Working time"]
    rows: list[list[Entry]] = [[size, _hours(cost)] for size, cost in costs["annotators"].items()]
    if costs["annotators"]["1"]["amount"]:
        header.append("Cost")
        for row, cost in zip(rows, costs["annotators"].values(), strict=True):
            row.append(price(cost, report))
    return Block("Cost by number of annotators", reading, header, rows)


def _paired_texts(report: Contents) -> Block:
    reading = (
        "How many texts, with two annotators each, would give alpha a 95% interval of this width "
        "from end to end. A forecast needs a pilot whose own alpha has an interval."
    )
    costs = report["costs"]
    rows = []
    for key, forecast in report["planner"].items():
        row: list[Entry] = [name(key)]
        for width, texts in forecast["paired_texts"].items():
            cost = costs["paired_texts"][key].get(width) if costs else None
            row += [texts, price(cost, report) if cost else ABSENT]
        rows.append(row)
    header = ["Question"]
    for width in forecast["paired_texts"]:
        header += [f"Texts for {width}", f"Cost for {width}"]
    return Block("Paired texts for an interval", reading, header, rows)
