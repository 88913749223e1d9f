"""The list of who is marked, with the buttons that join, split and remove."""

from html import escape

from django.utils import translation
from django.utils.translation import gettext as _

from annotation.work.marking import Markable, Marking
from annotation.work.pages.story import Wrap


def word_boxes(markable: Markable, marking: Marking) -> list[Wrap]:
    """Every free word as a checkbox, which works by mouse, touch and keyboard with no script."""
    ticked, boxes = set(marking.words), []
    for start, end in markable.ends.items():
        checked = " checked" if start in ticked else ""
        box = f'<label class="word"><input type="checkbox" name="word" value="{start}"{checked}><span>'
        boxes.append((start, end, box, "</span></label>"))
    return boxes


def settled_item(name: str) -> str:
    """Someone from an earlier part, who has been rated already."""
    return f"<li><mark>{name}</mark></li>"


def subject_item(name: str, marking: Marking) -> str:
    checked = " checked" if marking.subject else ""
    return f'<li><label><input type="checkbox" name="subject" value="1"{checked}> <span>{name}</span></label></li>'


def people_html(language: str, markable: Markable, marking: Marking) -> str:
    people, items = markable.people(marking), []
    with translation.override(language):
        for index, person in enumerate(people):
            name = name_of(markable, person)
            buttons = []
            if index > 0 and markable.bridge(people[index - 1], person):
                label = _("Join to %(name)s") % {"name": name_of(markable, people[index - 1])}
                buttons.append(button(f"join:{person[0]}", label))
            if len(person) > 1:
                buttons.append(split_buttons(markable, person))
            buttons.append(button(f"remove:{person[0]}", f'{_("Remove")}<span class="unseen"> {name}</span>'))
            items.append(f'<li class="person"><mark>{name}</mark><div>{"".join(buttons)}</div></li>')
    choices = [hidden("joined", start) for start in marking.joined]
    choices += [hidden("parted", start) for start in marking.parted]
    return f'<ul class="marked">{"".join(items)}</ul>{"".join(choices)}'


def split_buttons(markable: Markable, person: list[int]) -> str:
    if len(person) == 2:
        return button(f"split:{person[1]}", _("Split in two"))
    buttons = []
    for start in person[1:]:
        label = _("Split before %(word)s") % {"word": name_of(markable, [start])}
        buttons.append(button(f"split:{start}", label))
    return f"<details><summary>{_('Split…')}</summary>{''.join(buttons)}</details>"


def name_of(markable: Markable, person: list[int]) -> str:
    span = markable.span(person)
    return f"<bdi>{escape(markable.text[span.start : span.end])}</bdi>"


def button(command: str, label: str) -> str:
    return f'<button name="edit" value="{command}"><span>{label}</span></button>'


def hidden(name: str, start: int) -> str:
    return f'<input type="hidden" name="{name}" value="{start}">'
