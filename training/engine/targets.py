"""Which questions a run learns, and which of their options count as one class."""

from collections.abc import Mapping, Sequence
from typing import Any

from analysis import merges
from partwise.errors import Refused
from training.engine.questions import Question, lay_out
from training.engine.settings import Recurrent, Settings


def choose_questions(
    codebook: Sequence[Mapping[str, Any]], rows: Sequence[Mapping[str, Any]], settings: Settings
) -> list[Question]:
    """By default every answered choice and scale; for the LSTM, the first choice alone, as in the thesis."""
    usable = {
        entry["key"]: entry
        for entry in codebook
        if entry["type"] != "text" and any(row.get(entry["key"]) is not None for row in rows)
    }
    if not usable:
        raise Refused("No choice or scale question has been answered, so there is nothing to learn.")
    if unknown := [key for key in settings.questions if key not in usable]:
        raise Refused(f"{unknown[0]!r} is not a choice or scale with answers. Choose from {', '.join(usable)}.")
    asked = [usable[key] for key in dict.fromkeys(settings.questions or usable)]
    choices = [entry for entry in asked if entry["type"] != "scale"]
    scales = [entry for entry in asked if entry["type"] == "scale"]
    if isinstance(settings, Recurrent) and choices and not settings.questions:
        choices, scales = choices[:1], []
    mappings = {}
    for entry in choices:
        options = [option["key"] for option in entry["options"]]
        # A merge that is spelled out names one question's options, so it applies to the first choice question.
        if settings.merge == "auto":
            mappings[entry["key"]] = merges.resolve(merges.suggest(options), options)
        elif entry is choices[0]:
            mappings[entry["key"]] = merges.resolve(settings.merge, options)
    return lay_out(choices + scales, mappings)
