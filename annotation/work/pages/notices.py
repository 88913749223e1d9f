"""What a step's page says at its top about the page before."""

from html import escape

from django.utils import translation
from django.utils.translation import gettext_noop

from annotation.protocols import markdown
from annotation.protocols.schema import Protocol
from annotation.work.pages.frames import phrase
from annotation.work.pages.questions import problem_message
from annotation.work.steps.base import Moment


def notices_html(at: Moment, notice: str, problems: dict[str, str]) -> str:
    notices = []
    if notice:
        words = phrase(at.protocol.language, notice)
        notices.append(f'<p class="notice" role="status" data-not-stored>{words}</p>')
    if feedback := practice_feedback(at):
        notices.append(f'<p class="notice" role="status">{feedback}</p>')
    if problems:
        notices.append(error_summary(at.protocol, problems))
    return "".join(notices)


def practice_feedback(at: Moment) -> str:
    """On the practice part that was just answered, if there was one."""
    before = at.script.steps(at.place.marks)[at.place.position - 1]
    if before.kind != "practice":
        return ""
    verdict = gettext_noop("That was right.")
    if at.step.kind == "practice" and at.step.page == 1:
        verdict = gettext_noop("Not quite. You have one more try.")
    feedback = markdown.render(at.protocol.practice[before.part - 1].feedback, inline=True)
    return f"<strong>{phrase(at.protocol.language, verdict)}</strong> {feedback}"


def error_summary(protocol: Protocol, problems: dict[str, str]) -> str:
    with translation.override(protocol.language):
        items = []
        for key, problem in problems.items():
            if problem == "early" or key == "word":
                items.append(f"<li>{problem_message(problem)}</li>")
            else:
                label = escape(protocol.everything_asked[key].plain_label)
                items.append(f'<li><a href="#q-{key}">{label}</a></li>')
        title = translation.gettext("This page is not saved yet. Please look at:")
    summary = f"<h2>{title}</h2><ul>{''.join(items)}</ul>"
    return f'<div class="errors" role="alert" tabindex="-1" autofocus>{summary}</div>'
