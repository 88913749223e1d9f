"""The page for one step. It is given only the parts that have been reached."""

import math
from collections.abc import Sequence
from html import escape
from typing import NamedTuple

from django.utils import translation
from django.utils.translation import gettext_noop

from annotation import flow
from annotation.flow import Form, Place, Rejected
from annotation.pages import story
from annotation.pages.frames import fill_frame, phrase
from annotation.pages.questions import find_question, problem_message, questions_html
from annotation.protocols import markdown
from annotation.protocols.schema import Protocol
from annotation.spans import Span, parse_span, span_text, words
from annotation.steps import Script, Step
from corpora.parts import Part

SPEAKERS = {"agent": gettext_noop("Agent"), "customer": gettext_noop("Customer")}
TEMPLATES = {"instructions": "annotation/instructions.html", "feedback": "annotation/feedback.html"}
STALE = gettext_noop("That page was already saved. This is where you are now.")


class Frame(NamedTuple):
    """What the view knows: where the form posts, its hidden fields, and a notice from gettext_noop."""

    address: str
    csrf_token: str
    step: str
    notice: str = ""
    seconds_shown: float = 0
    preview: bool = False


def step_page(
    script: Script, place: Place, frame: Frame, rejected: Rejected | None = None, form: Form | None = None
) -> str:
    protocol, step = script.protocol, flow.current_step(script, place)
    problems = rejected.problems if rejected else {}
    notices = [phrase(protocol.language, frame.notice)] if frame.notice else []
    gaps = {
        "address": frame.address,
        "csrf_token": escape(frame.csrf_token),
        "step": frame.step,
        # Against the capacity, since the batch's own size could give away the length of a text.
        "progress": str(100 if step.kind == "feedback" else min(99, 100 * step.work_done // script.capacity)),
        "error_title": f"{phrase(protocol.language, gettext_noop('Error:'))} " if problems else "",
        "notices": "".join(f'<p class="notice" role="status">{n}</p>' for n in notices + practice_notes(script, place))
        + (error_summary(protocol, problems) if problems else ""),
        "questions": questions_html(
            protocol, flow.questions_of(script, step), flow.prefill_of(script, place, step), form, problems
        ),
        "focus": "" if problems else " autofocus",
        "wait": str(max(0, math.ceil(protocol.reading_seconds - frame.seconds_shown))),
    }
    if step.kind not in TEMPLATES:
        gaps |= story_gaps(script, place, step, rejected.kept if rejected else (), form)
    # A check looks like any other step.
    kind = "rate" if step.kind == "check" else step.kind
    return fill_frame(TEMPLATES.get(kind, "annotation/step.html"), protocol, kind, frame.preview, gaps)


def parts_html(protocol: Protocol, parts: Sequence[Part], wraps: Sequence[Sequence[story.Wrap]] = ()) -> list[str]:
    def speaker_name(speaker: str) -> str:
        return phrase(protocol.language, SPEAKERS[speaker])

    return [story.part_html(part, speaker_name, wraps[n] if wraps else ()) for n, part in enumerate(parts)]


def story_gaps(script: Script, place: Place, step: Step, kept: Sequence[Span], form: Form | None) -> dict[str, str]:
    protocol = script.protocol
    if step.kind == "practice":
        parts, present = [part.part for part in protocol.practice[: step.part]], []
    else:
        parts = list(script.texts[step.text].parts[: step.part])
        present = script.experiencers(step.text, step.part, place.marks)
    spans = [*map(parse_span, present), *kept] if step.kind == "mark" else [parse_span(step.experiencer)]
    wraps = [story.highlights(spans, number) for number in range(1, step.part + 1)]
    if step.kind == "mark":
        wraps[-1] = story.word_boxes(parts[-1], wraps[-1])
    shown = parts_html(protocol, parts, wraps)
    if step.kind == "check":
        shown.append(check_instruction(script, place, step))
    gaps = {"earlier": "".join(shown[:-1]), "newest": shown[-1]}
    gaps["heading"] = phrase(protocol.language, heading(step))
    if step.kind == "mark":
        gaps["marked"] = marked_html(protocol, parts, present, kept, form)
    elif step.experiencer and protocol.experiencers != "subject":
        about = phrase(protocol.language, gettext_noop("Answer for"))
        gaps["newest"] += f'<p class="who">{about} <mark>{name_html(protocol, step.experiencer, parts)}</mark></p>'
    return gaps


def heading(step: Step) -> str:
    if step.kind == "practice":
        return gettext_noop("Practice")
    if step.kind == "confidence":
        return gettext_noop("The whole text")
    return gettext_noop("A new text") if step.part == 1 and step.kind != "check" else gettext_noop("The text so far")


def check_instruction(script: Script, place: Place, step: Step) -> str:
    question, wanted = script.protocol.checked_question, flow.check_answer(script, place, step)
    option = next((option.label for option in question.options if option.key == wanted), wanted)
    return markdown.render(markdown.fill(script.protocol.wording.check, question=question.label, option=option))


def name_html(protocol: Protocol, experiencer: str, parts: Sequence[Part]) -> str:
    return escape(span_text(experiencer, parts) or protocol.wording.subject)


def marked_html(
    protocol: Protocol, parts: Sequence[Part], present: list[str], kept: Sequence[Span], form: Form | None
) -> str:
    """Those from earlier parts are settled. The subject and spans kept on this page can still be unticked."""

    def box(name: str, value: str, experiencer: str, checked: bool) -> str:
        field = f'<input type="checkbox" name="{name}" value="{value}"{" checked" * checked}>'
        return f"<li><label>{field} {name_html(protocol, experiencer, parts)}</label></li>"

    items = [f"<li><mark>{name_html(protocol, experiencer, parts)}</mark></li>" for experiencer in present]
    if protocol.subject not in present:
        items.append(box("subject", "1", protocol.subject, len(parts) == 1 if form is None else "subject" in form))
    for span in kept:
        starts = " ".join(str(start) for start, _ in words(parts[-1]) if span.start <= start < span.end)
        items.append(box("kept", starts, span.key, True))
    return "".join(items)


def practice_notes(script: Script, place: Place) -> list[str]:
    """Feedback on the practice part that was just answered."""
    steps = script.steps(place.marks)
    before, step = steps[place.position - 1], steps[place.position]
    if before.kind != "practice":
        return []
    retry = step.kind == "practice" and step.page == 1
    verdict = gettext_noop("Not quite. You have one more try.") if retry else gettext_noop("That was right.")
    feedback = markdown.render(script.protocol.practice[before.part - 1].feedback, inline=True)
    return [f"<strong>{phrase(script.protocol.language, verdict)}</strong> {feedback}"]


def error_summary(protocol: Protocol, problems: dict[str, str]) -> str:
    with translation.override(protocol.language):
        items = []
        for key, problem in problems.items():
            if problem == "early" or key == "word":
                items.append(problem_message(problem))
            else:
                items.append(f'<a href="#q-{key}">{escape(find_question(protocol, key).label.replace("*", ""))}</a>')
        title = translation.gettext("This page is not saved yet. Please look at:")
    listed = "".join(f"<li>{item}</li>" for item in items)
    return f'<div class="errors" role="alert" tabindex="-1" autofocus><h2>{title}</h2><ul>{listed}</ul></div>'
