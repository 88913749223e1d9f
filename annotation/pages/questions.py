"""Questions as markup. A page is put together from pieces that are each built once."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from html import escape

from django.utils import translation
from django.utils.translation import gettext as _

from annotation.protocols import markdown
from annotation.protocols.questions import Question, as_posted
from annotation.protocols.schema import Protocol

Posted = tuple[str, ...]


def problem_message(problem: str) -> str:
    return {
        "missing": _("Please answer this question."),
        "unknown": _("That is not one of the choices. Please choose again."),
        "long": _("This answer is too long. Please shorten it."),
        "exclusive": _("These choices do not go together. Please choose again."),
        "nobody": _("Mark at least one person or group."),
        "crowd": _("That is too many. Keep those who matter most."),
        "early": _("Please take a little longer to read the instructions."),
    }[problem]


def find_question(protocol: Protocol, key: str) -> Question:
    return protocol.by_key.get(key) or protocol.closing_questions[key]


def questions_html(
    protocol: Protocol,
    questions: Sequence[Question],
    prefill: Mapping,
    posted: Mapping[str, Sequence[str]] | None,
    problems: Mapping[str, str],
) -> str:
    """`posted` is what a rejected page held. Without it, the pre-fill is selected."""
    pieces, before = [], ""
    for question in questions:
        key = question.key
        was = tuple(as_posted(prefill[key])) if key in prefill else None
        chosen = (was or ()) if posted is None else tuple(posted.get(key, ()))
        # What people type is not worth caching, and must not be able to fill the cache.
        build = question_html if posted is None and question.type != "text" else question_html.__wrapped__
        pieces.append(build(protocol, key, before, chosen, was, problems.get(key, "")))
        before = key
    return "".join(pieces)


@lru_cache(maxsize=8192)
def question_html(protocol: Protocol, key: str, before: str, chosen: Posted, was: Posted | None, problem: str) -> str:
    """`before` is the question above this one, and `was` the pre-fill."""
    question = find_question(protocol, key)
    with translation.override(protocol.language):
        label = markdown.render(question.label, inline=True)
        if not question.required:
            label += f' <span class="quiet">{_("(optional)")}</span>'
        notes = {"hint": markdown.render(question.hint, inline=True), "error": problem and problem_message(problem)}
        ids = " ".join(f"{kind}-{key}" for kind, note in notes.items() if note)
        described = f' aria-describedby="{ids}"' if ids else ""
        below = "".join(f'<p class="{kind}" id="{kind}-{key}">{note}</p>' for kind, note in notes.items() if note)
        classes = f"question {question.type}" + " wrong" * bool(problem) + " prefilled" * (was is not None)
        if question.type == "text":
            body = (
                f'<div class="{classes}"><label for="q-{key}">{label}</label>{below}'
                f'<textarea id="q-{key}" name="{key}" rows="3" maxlength="{question.max_length}"{described}>'
                f"\n{escape(''.join(chosen))}</textarea></div>"
            )
        else:
            changed = f' <span class="changed">{_("changed")}</span>' * (was is not None)
            body = (
                f'<fieldset class="{classes}" id="q-{key}"{described}><legend>{label}{changed}</legend>{below}'
                f'<div class="choices">{choices_html(question, chosen, was or ())}</div></fieldset>'
            )
        return heading_html(protocol, question, find_question(protocol, before) if before else None) + body


def choices_html(question: Question, chosen: Posted, was: Posted) -> str:
    labels = {option.key: option_html(option.label) for option in question.options}
    if question.type == "scale":
        labels = {point: point for point in question.choices}
        for point, meaning in scale_ends(question):
            labels[str(point)] += f'<span class="unseen"> {escape(markdown.plain(meaning))}</span>'
    kind = "checkbox" if question.type == "multiple" else "radio"
    if kind == "radio" and not question.required:
        labels[""] = f'–<span class="unseen"> {_("no answer")}</span>'
    pieces = []
    for value, label in labels.items():
        states = {" checked": chosen, " data-was": was, " data-alone": question.exclusive}
        attributes = "".join(state for state, values in states.items() if value in values)
        control = f'<input type="{kind}" name="{question.key}" value="{escape(value)}"{attributes}>'
        pieces.append(f"<label>{control}<span>{label}</span></label>")
    return "".join(pieces)


def option_html(label: str) -> str:
    """Its box lays out each piece of markup by itself, which would drop the spaces between them."""
    html = markdown.render(label, inline=True)
    return f"<span>{html}</span>" if "<" in html else html


def scale_ends(question: Question | None) -> list[tuple[int, str]]:
    if question is None or question.type != "scale":
        return []
    ends = [(question.min, question.min_label), (question.max, question.max_label)]
    return [(point, meaning) for point, meaning in ends if meaning]


def heading_html(protocol: Protocol, question: Question, before: Question | None) -> str:
    """A group has its heading once on every page, and a run of like scales says once what its ends mean."""
    heading, ends = protocol.headings.get(question.key, ""), scale_ends(question)
    above = protocol.headings.get(before.key, "") if before else ""
    opens_group = bool(question.heading) or heading != above
    if not opens_group and (not ends or ends == scale_ends(before)):
        return ""
    title = ""
    if opens_group:
        # A rule ends the group above where this question belongs to none.
        title = f"<h2>{markdown.render(heading, inline=True)}</h2>" if heading else "<hr>"
    meanings = "".join(f"<span>{point} = {markdown.render(meaning, inline=True)}</span>" for point, meaning in ends)
    return f'<div class="heading">{title}<p class="ends">{meanings}</p></div>'
