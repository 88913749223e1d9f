"""Screening filters by their labels. Prolific's choice ids differ between filters, so they come from its live list."""

import difflib
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from partwise.errors import Refused

RANGE = re.compile(r"(\d{1,9})?\s*%?\s*(?:-|–|to)\s*(\d{1,9})?\s*%?")


def parse(text: str) -> dict[str, str]:
    """Lines such as "First language: English; Welsh" and "Age: 18-55"."""
    wanted: dict[str, str] = {}
    for line in filter(str.strip, text.splitlines()):
        title, _, values = map(str.strip, line.partition(":"))
        if not title or not values:
            raise Refused(f"The filter '{line.strip()}' needs a name, a colon and its values, as in 'Age: 18-55'.")
        if title in wanted:
            raise Refused(f"The filter '{title}' is given twice. Put its values on one line, with semicolons between.")
        wanted[title] = values
    return wanted


def resolve(wanted: Mapping[str, str], offered: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    resolved = []
    for title, values in wanted.items():
        found = [each for each in offered if simple(each["filter_id"]) == simple(title)]
        found = found or [each for each in offered if simple(each.get("title") or "") == simple(title)]
        if not found:
            titles = (each.get("title") or each["filter_id"] for each in offered)
            raise Refused(f"Prolific has no filter named '{title}'.{nearest(title, titles)}")
        if len(found) > 1:
            ids = ", ".join(each["filter_id"] for each in found)
            raise Refused(f"Prolific has several filters named '{title}'. Use one of these names instead: {ids}.")
        select = select_range if found[0].get("type") == "range" else select_values
        resolved.append({"filter_id": found[0]["filter_id"], **select(title, values, found[0])})
    return resolved


def select_values(title: str, values: str, offer: Mapping[str, Any]) -> dict[str, Any]:
    choices = offer.get("choices") or {}
    if not choices:
        raise Refused(f"Prolific lists no choices for '{title}'. Add this filter to the draft on Prolific instead.")
    ids = {simple(label): str(key) for key, label in choices.items()}
    labels = [label.strip() for label in values.split(";") if label.strip()] or [values]
    for label in labels:
        if simple(label) not in ids:
            hint = " Put semicolons between choices." if "," in label else ""
            raise Refused(f"The filter '{title}' has no choice '{label}'.{nearest(label, choices.values())}{hint}")
    return {"selected_values": list(dict.fromkeys(ids[simple(label)] for label in labels))}


def select_range(title: str, values: str, offer: Mapping[str, Any]) -> dict[str, Any]:
    match = RANGE.fullmatch(values.strip())
    ends = zip(("lower", "upper"), match.groups() if match else (), strict=False)
    bounds = {name: int(value) for name, value in ends if value}
    if not bounds:
        raise Refused(f"The filter '{title}' takes a range, such as 18-55 or 90-, not '{values}'.")
    ordered = [end for end in (offer.get("min"), *bounds.values(), offer.get("max")) if isinstance(end, int | float)]
    if ordered != sorted(ordered):
        raise Refused(f"'{values}' is not a rising range for '{title}', from {offer.get('min')} to {offer.get('max')}.")
    return {"selected_range": bounds}


def simple(label: str) -> str:
    return " ".join(re.sub("[-_]", " ", label.casefold()).split())


def nearest(label: str, known: Iterable[str]) -> str:
    by_simple = {simple(each): each for each in known}
    close = [by_simple[each] for each in difflib.get_close_matches(simple(label), by_simple, cutoff=0.5)]
    return f" The nearest: {'; '.join(close)}." if close else ""
