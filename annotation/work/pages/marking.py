"""The list of who is marked, with the buttons that join, split and remove."""

from html import escape
from itertools import pairwise

from django.utils import translation
from django.utils.translation import gettext as _

from annotation.work.marking import Markable, Marking
from annotation.work.pages.story import Wrap


def word_boxes(markable: Markable, marking: Marking) -> list[Wrap]:
    """Every free word as a checkbox, which needs no script for mouse, touch or keyboard."""
    ticked, boxes = set(marking.words), []
    for start, end in markable.ends.items():
        box = checkbox("word", start, start in ticked)
        boxes.append((start, end, f'<label class="word">{box}<span>', "</span></label>"))
    return boxes


def settled_item(name: str) -> str:
    """Someone from an earlier part, who has been rated already."""
    return f"<li><mark>{name}</mark></li>"


def subject_item(name: str, marking: Marking) -> str:
    box = checkbox("subject", 1, marking.subject)
    return f"<li><label>{box} <span>{name}</span></label></li>"


def people_html(language: str, markable: Markable, marking: Marking) -> str:
    people, items = markable.people(marking), ""
    with translation.override(language):
        for before, person in pairwise([[], *people]):
            items += person_item(markable, person, before)
    choices = [hidden("joined", start) for start in marking.joined]
    choices += [hidden("parted", start) for start in marking.parted]
    return f'<ul class="marked">{items}</ul>{"".join(choices)}'


def person_item(markable: Markable, person: list[int], before: list[int]) -> str:
    name, buttons = name_of(markable, person), ""
    if before and markable.bridge(before, person):
        label = _("Join to %(name)s") % {"name": name_of(markable, before)}
        buttons += button(f"join:{person[0]}", label)
    if len(person) > 1:
        buttons += split_buttons(markable, person)
    buttons += button(f"remove:{person[0]}", _("Remove") + f'<span class="unseen"> {name}</span>')
    return f'<li class="person"><mark>{name}</mark><div>{buttons}</div></li>'


def split_buttons(markable: Markable, person: list[int]) -> str:
    if len(person) == 2:
        return button(f"split:{person[1]}", _("Split in two"))
    buttons = []
    for start in person[1:]:
        label = _("Split before %(word)s") % {"word": name_of(markable, [start])}
        buttons.append(button(f"split:{start}", label))
    summary = _("Split…")
    return f"<details><summary>{summary}</summary>{''.join(buttons)}</details>"


def name_of(markable: Markable, person: list[int]) -> str:
    span = markable.span(person)
    return f"<bdi>{escape(markable.text[span.start : span.end])}</bdi>"


def button(command: str, label: str) -> str:
    return f'<button name="edit" value="{command}"><span>{label}</span></button>'


def checkbox(name: str, value: int, is_ticked: bool) -> str:
    checked = " checked" if is_ticked else ""
    return f'<input type="checkbox" name="{name}" value="{value}"{checked}>'


def hidden(name: str, start: int) -> str:
    return f'<input type="hidden" name="{name}" value="{start}">'
