"""Questions as markup. A page is put together from pieces that are each built once."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from django.utils import translation
from django.utils.translation import gettext as _

from annotation.protocols import markdown
from annotation.protocols.questions.base import Question, Shape, Shown, as_posted
from annotation.protocols.schema import Protocol
from annotation.work.steps.base import Form, Values


class Asked(NamedTuple):
    """A question as it stands on one page."""

    key: str
    # The key of the question above it, if there is one.
    above: str
    chosen: tuple[str, ...]
    prefill: tuple[str, ...] | None
    problem: str


def problem_message(problem: str) -> str:
    return {
        "missing": _("Please answer this question."),
        "unknown": _("That is not one of the choices. Please choose again."),
        "range": _("Please give a whole number between the two ends."),
        "long": _("This answer is too long. Please shorten it."),
        "exclusive": _("These choices do not go together. Please choose again."),
        "nobody": _("Mark at least one person or group."),
        "crowd": _("That is too many. Keep those who matter most."),
        "early": _("Please take a little longer to read the instructions."),
    }[problem]


def questions_html(
    protocol: Protocol,
    questions: Sequence[Question],
    prefills: Values,
    posted: Form | None,
    problems: Mapping[str, str],
) -> str:
    """`posted` is what a rejected page held. Without it, the pre-fill is selected."""
    pieces, above = [], ""
    for question in questions:
        key = question.key
        prefill = tuple(as_posted(prefills[key])) if key in prefills else None
        chosen = (prefill or ()) if posted is None else tuple(posted.get(key, ()))
        asked = Asked(key, above, chosen, prefill, problems.get(key, ""))
        # What people type is not worth caching, and must not be able to fill the cache.
        is_ours = posted is None and question.shape is not Shape.WORDS
        pieces.append((cached_html if is_ours else question_html)(protocol, asked))
        above = key
    return "".join(pieces)


def question_html(protocol: Protocol, asked: Asked) -> str:
    question, key = protocol.everything_asked[asked.key], asked.key
    with translation.override(protocol.language):
        label = markdown.render(question.label, inline=True)
        if not question.required:
            label += aside("quiet", _("(optional)"))
        notes, described_by = notes_html(question, asked.problem)
        shown = Shown(asked.chosen, asked.prefill or (), described_by, _("no answer"))
        controls = question.controls(shown)
        classes = f"question {question.type}"
        if asked.problem:
            classes += " wrong"
        if asked.prefill is not None:
            classes += " prefilled"
            if question.is_group:
                label += aside("changed", _("changed"))
    if question.is_group:
        opening = f'<fieldset class="{classes}" id="q-{key}"{described_by}>'
        body = f"{opening}<legend>{label}</legend>{notes}{controls}</fieldset>"
    else:
        body = f'<div class="{classes}"><label for="q-{key}">{label}</label>{notes}{controls}</div>'
    above = protocol.everything_asked.get(asked.above)
    return heading_html(protocol, question, above) + body


cached_html = lru_cache(maxsize=8192)(question_html)


def aside(style: str, words: str) -> str:
    return f' <span class="{style}">{words}</span>'


def notes_html(question: Question, problem: str) -> tuple[str, str]:
    """The hint and the error, and the attribute that ties them to the controls."""
    notes = {}
    if question.hint:
        notes["hint"] = markdown.render(question.hint, inline=True)
    if problem:
        notes["error"] = problem_message(problem)
    if not notes:
        return "", ""
    ids = {kind: f"{kind}-{question.key}" for kind in notes}
    html = "".join(f'<p class="{kind}" id="{ids[kind]}">{note}</p>' for kind, note in notes.items())
    return html, f' aria-describedby="{" ".join(ids.values())}"'


def heading_html(protocol: Protocol, question: Question, above: Question | None) -> str:
    """A group has its heading once on every page, and like scales say once what their ends mean."""
    heading = protocol.headings.get(question.key, "")
    heading_above = protocol.headings.get(above.key, "") if above else ""
    opens_group = bool(question.heading) or heading != heading_above
    has_new_ends = bool(question.ends) and (above is None or question.ends != above.ends)
    if not opens_group and not has_new_ends:
        return ""
    title = ""
    if opens_group and heading:
        title = f"<h2>{markdown.render(heading, inline=True)}</h2>"
    elif above and not heading:
        # Without a rule, this would seem to belong to the group or the question above.
        title = "<hr>"
    meanings = ""
    for point, meaning in question.ends:
        meanings += f"<span>{point} = {markdown.render(meaning, inline=True)}</span>"
    return f'<div class="heading">{title}<p class="ends">{meanings}</p></div>'
