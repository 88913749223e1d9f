"""Which questions a run learns, and which of their options count as one class."""

from collections.abc import Sequence

from annotation.protocols import merges
from annotation.protocols.questions.base import CodebookEntry
from partwise.errors import Refused
from training.engine.families import Settings
from training.engine.questions import KINDS, Kind, Question, lay_out
from training.engine.rows import Row


def choose_questions(
    codebook: Sequence[CodebookEntry], rows: Sequence[Row], settings: Settings
) -> list[Question]:
    """The choices come first, and the numbers last."""
    asked = _asked(codebook, rows, settings.questions)
    choices = [entry for entry in asked if KINDS[entry["type"]] is not Kind.NUMBER]
    numbers = [entry for entry in asked if KINDS[entry["type"]] is Kind.NUMBER]
    if settings.learns_one_choice and choices and not settings.questions:
        choices, numbers = choices[:1], []
    return lay_out(choices + numbers, merges.for_codebook(settings.merge, codebook))


def _asked(
    codebook: Sequence[CodebookEntry], rows: Sequence[Row], wanted: Sequence[str]
) -> list[CodebookEntry]:
    """The wanted questions, or all that can be learnt."""
    usable = {}
    # The first choice gives the headline scores, so those about whole texts stand back.
    for entry in sorted(codebook, key=lambda entry: entry.get("per") == "text"):
        is_answered = any(entry["key"] in row.answers for row in rows)
        if is_answered and KINDS[entry["type"]] is not Kind.NOT_LEARNT:
            usable[entry["key"]] = entry
    if not usable:
        raise Refused(
            "No choice or scale question has been answered, so there is nothing to learn."
        )
    for key in wanted:
        if key not in usable:
            known = ", ".join(usable)
            raise Refused(f"{key!r} is not a choice or scale with answers. Choose from {known}.")
    return [usable[key] for key in dict.fromkeys(wanted or usable)]
