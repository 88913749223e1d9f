"""The tables that the experiments on pre-filling and on hindsight share."""

from collections.abc import Mapping

from analysis.contents import Contrast, Experiment
from analysis.sections.blocks import Block, Row
from analysis.sections.common import dots, name

ARM_NAMES = {
    "prefill": "Pre-filled",
    "blank": "Blank",
    "so_far": "So far",
    "part": "Part alone",
    "whole": "Whole text",
}
INTERVALS = "The 95% intervals allow for both annotators and texts."
BY_CHANCE = "Among many intervals, expect one in twenty to miss zero by chance."


def left_out(answers: int) -> str:
    if not answers:
        return ""
    return f" Rounds with one arm only are left out, with their {answers:,} answers."


def how_they_work(found: Experiment, prefix: str = "") -> list[Block]:
    """`prefix` tells the tables of one comparison from another's."""
    arm = f"“{ARM_NAMES[next(iter(found['annotators']))]}”"
    on_change = (
        "The share of steps at which the answer changed. "
        f"Below zero, it changed less often under {arm}. {BY_CHANCE}"
    )
    on_agreement = (
        "Alpha among the annotators of one arm, with the interval distance for ratings. "
        f"Above zero, they agreed more under {arm}."
    )
    on_time = "The mean, over n assignments, of each one's median time."
    seconds: Row = ["Seconds", *found["seconds"].values()]
    header = ["Measure", *_columns(found["seconds"])]
    return [
        *by_question(f"{prefix}Rate of change", on_change, found["change_rate"]),
        *by_question(f"{prefix}Agreement within each arm", on_agreement, found["alpha"]),
        Block(f"{prefix}Time per part", on_time, header, [seconds]),
    ]


def by_question(title: str, reading: str, found: Mapping[str, Contrast]) -> list[Block]:
    """One table, or none if there is no such question."""
    named = [(name(key), contrast) for key, contrast in found.items()]
    return [contrasts(title, reading, "Question", named)] if named else []


def contrasts(title: str, reading: str, what: str, found: list[tuple[str, Contrast]]) -> Block:
    columns = _columns(found[0][1])
    differences = [(shown, contrast["difference"]) for shown, contrast in found]
    chart = dots(title, differences, f"{columns[0]} minus {columns[1].lower()}", include=[0])
    rows: list[Row] = [[shown, *contrast.values()] for shown, contrast in found]
    return Block(title, reading, [what, *columns], rows, chart)


def _columns(contrast: Contrast) -> list[str]:
    return [ARM_NAMES.get(key, "Difference") for key in contrast]
