"""Screening filters by their labels.

Prolific's choice ids differ between filters, so they come from its live list.
"""

import difflib
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NotRequired, TypedDict

from partwise.errors import Refused

RANGE = re.compile(r"(?P<lower>\d{1,9})?\s*%?\s*(?:-|–|to)\s*(?P<upper>\d{1,9})?\s*%?")


class Filter(TypedDict):
    """As a study holds it."""

    filter_id: str
    selected_values: NotRequired[list[str]]
    selected_range: NotRequired[dict[str, int]]


def parse(text: str) -> dict[str, str]:
    """Lines such as "First language: English; Welsh" and "Age: 18-55"."""
    wanted: dict[str, str] = {}
    for line in text.splitlines():
        if not line.strip():
            continue
        title, _, values = (part.strip() for part in line.partition(":"))
        if not title or not values:
            raise Refused(
                f"The filter '{line.strip()}' needs a name, a colon and its values, "
                "as in 'Age: 18-55'."
            )
        if title in wanted:
            raise Refused(
                f"The filter '{title}' is given twice. "
                "Put its values on one line, with semicolons between."
            )
        wanted[title] = values
    return wanted


def resolve(wanted: Mapping[str, str], offered: Sequence[Mapping[str, Any]]) -> list[Filter]:
    """`offered` is Prolific's list of filters."""
    resolved = []
    for title, values in wanted.items():
        offer = find_offer(title, offered)
        chosen = Filter(filter_id=offer["filter_id"])
        if offer.get("type") == "range":
            chosen["selected_range"] = select_range(
                title, values, offer.get("min"), offer.get("max")
            )
        else:
            chosen["selected_values"] = select_values(title, values, offer.get("choices") or {})
        resolved.append(chosen)
    return resolved


def find_offer(title: str, offered: Sequence[Mapping[str, Any]]) -> Mapping[str, Any]:
    """An id leads, because several filters can share a title."""
    name = simple(title)
    found = [offer for offer in offered if simple(offer["filter_id"]) == name]
    if not found:
        found = [offer for offer in offered if simple(offer.get("title") or "") == name]
    if not found:
        titles = [offer.get("title") or offer["filter_id"] for offer in offered]
        raise Refused(f"Prolific has no filter named '{title}'.{nearest(title, titles)}")
    if len(found) > 1:
        ids = ", ".join(offer["filter_id"] for offer in found)
        raise Refused(
            f"Prolific has several filters named '{title}'. Use one of these names instead: {ids}."
        )
    return found[0]


def select_values(title: str, values: str, choices: Mapping[str, str]) -> list[str]:
    """The ids of the choices that `values` names, each once."""
    if not choices:
        raise Refused(
            f"Prolific lists no choices for '{title}'. "
            "Add this filter to the draft on Prolific instead."
        )
    ids = {simple(label): str(key) for key, label in choices.items()}
    labels = [label.strip() for label in values.split(";") if label.strip()]
    selected = []
    for label in labels or [values]:
        if simple(label) not in ids:
            hints = nearest(label, choices.values())
            if "," in label:
                hints += " Put semicolons between choices."
            raise Refused(f"The filter '{title}' has no choice '{label}'.{hints}")
        selected.append(ids[simple(label)])
    return list(dict.fromkeys(selected))


def select_range(
    title: str, values: str, least: float | None, most: float | None
) -> dict[str, int]:
    match = RANGE.fullmatch(values.strip())
    ends = match.groupdict() if match else {}
    bounds = {name: int(value) for name, value in ends.items() if value}
    if not bounds:
        raise Refused(f"The filter '{title}' takes a range, such as 18-55 or 90-, not '{values}'.")
    # The limits of a filter on dates are texts.
    in_order = [end for end in (least, *bounds.values(), most) if isinstance(end, int | float)]
    if in_order != sorted(in_order):
        raise Refused(f"'{values}' is not a rising range for '{title}', from {least} to {most}.")
    return bounds


def simple(label: str) -> str:
    return " ".join(re.sub("[-_]", " ", label.casefold()).split())


def nearest(label: str, known: Iterable[str]) -> str:
    by_simple = {simple(each): each for each in known}
    close = difflib.get_close_matches(simple(label), by_simple, cutoff=0.5)
    if not close:
        return ""
    names = "; ".join(by_simple[each] for each in close)
    return f" The nearest: {names}."
