"""One cell of an imported file as the value that we store. A wrong one raises Refused, and the caller adds the row."""

import re
from collections.abc import Callable, Collection
from functools import lru_cache
from typing import Any

from annotation.protocols.questions import Question, Value
from annotation.redacting import without_ids
from corpora.readers.fields import as_list, identifier, scalar
from partwise.errors import Refused

# As R, pandas and spreadsheets write a missing value.
MISSING = ("", "na", "n/a", "#n/a", "nan", "<na>", "null")
GROUPED = re.compile(r"[1-9]\d{0,2},\d{3}(\.\d+)?")
TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def is_missing(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and cell.strip().lower() in MISSING)


def number(cell: Any, what: str, low: float, high: float, *, whole: bool = True) -> Any:
    if is_missing(cell):
        return None
    written = scalar(cell, what)
    if high >= 1000 and GROUPED.fullmatch(written):
        raise Refused(f"{what} is {written}, where the comma may group thousands. Remove it, or use a decimal point.")
    try:
        value = float(written.replace(",", ".").replace("−", "-"))
    except ValueError:
        value = float("nan")
    if not low <= value <= high or (whole and not value.is_integer()):
        kind = "a whole number" if whole else "a number"
        raise Refused(f"{what} is {cell!s:.40}, but must be {kind} from {low:,} to {high:,}.")
    return int(value) if value.is_integer() else value


def word(cell: Any, what: str, allowed: Collection[str]) -> str:
    """One of `allowed`, or "" if the cell is empty."""
    found = "" if is_missing(cell) else identifier(cell).lower()
    if found and found not in allowed:
        raise Refused(f"{what} is {cell!s:.40}, but must be one of {', '.join(allowed)}.")
    return found


def several(cell: Any) -> list[Any]:
    listed = as_list(cell, expected=False)
    if listed is None:
        listed = [each.strip() for each in cell.split("|")] if isinstance(cell, str) else [cell]
    return [each for each in listed if each not in (None, "")]


def reader(question: Question, *, combined: bool) -> Callable[[Any], Value]:
    """A function from a cell to the question's answer. `combined` answers sum up several people's."""
    if question.type == "text":
        return lambda cell: _text(cell, question)
    spellings = _spellings(question)

    @lru_cache(maxsize=1000, typed=True)
    def one(cell: Any) -> Any:
        if question.type == "scale":
            return number(cell, question.key, question.min, question.max, whole=not combined)
        given = identifier(cell)
        key = given if given in question.choices else spellings.get(given.lower())
        if key is None and not is_missing(cell):
            raise Refused(f"{question.key} is '{given:.60}', but must be one of {', '.join(question.choices)}.")
        return key

    def plain(cell: Any) -> Any:
        return one(scalar(cell, question.key) if isinstance(cell, list | dict) else cell)

    def many(cell: Any) -> Value:
        chosen = set(map(plain, several(cell)))
        # An empty list says that no option applies, where that can be an answer. An empty cell says nothing.
        if as_list(cell, expected=False) == [] and (combined or not question.required):
            return []
        return [key for key in question.choices if key in chosen] or None

    return many if question.type == "multiple" else plain


def _spellings(question: Question) -> dict[str, str | None]:
    """Options by their key in any case, or by the label that annotators see, unless that could mean two."""
    found: dict[str, str | None] = {}
    for option in question.options:
        for spelling in {
            option.key.lower(),
            option.key.lower().replace("_", " "),
            question.option_names[option.key].lower(),
            option.label.lower(),
        }:
            found[spelling] = None if spelling in found else option.key
    return found


def _text(cell: Any, question: Question) -> Value:
    text = without_ids(scalar(cell, question.key))
    try:
        return question.read([text])
    except ValueError:
        raise Refused(f"{question.key} is longer than its limit of {question.max_length:,} characters.") from None
