"""The page for one step. It is given only the parts that have been reached."""

import math
from collections.abc import Sequence
from html import escape
from typing import NamedTuple

from django.utils import translation
from django.utils.translation import gettext_noop

from annotation import flow
from annotation.flow import Form, Place, Rejected
from annotation.marking import Marking
from annotation.pages import marking as marking_page
from annotation.pages import story
from annotation.pages.frames import fill_frame, phrase
from annotation.pages.questions import find_question, problem_message, questions_html
from annotation.protocols import markdown
from annotation.protocols.schema import Protocol
from annotation.spans import parse_span, span_text
from annotation.steps import Script, Step
from corpora.parts import Part

SPEAKERS = {"agent": gettext_noop("Agent"), "customer": gettext_noop("Customer")}
TEMPLATES = {"instructions": "annotation/instructions.html", "feedback": "annotation/feedback.html"}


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
    notices = [f'<p class="notice" role="status">{note}</p>' for note in practice_notes(script, place)]
    if frame.notice:
        words = phrase(protocol.language, frame.notice)
        notices.insert(0, f'<p class="notice" role="status" data-not-stored>{words}</p>')
    if problems:
        notices.append(error_summary(protocol, problems))
    gaps = {
        "address": frame.address,
        "csrf_token": escape(frame.csrf_token),
        "step": frame.step,
        "progress": str(100 if step.kind == "feedback" else min(99, 100 * step.work_done // script.most_work)),
        "error_title": f"{phrase(protocol.language, gettext_noop('Error:'))} " if problems else "",
        "notices": "".join(notices),
        "questions": questions_html(
            protocol, flow.questions_of(script, step), flow.prefill_of(script, place, step), form, problems
        ),
        "focus": "" if problems else " autofocus",
        "wait": str(max(0, math.ceil(protocol.reading_seconds - frame.seconds_shown))),
    }
    if step.kind not in TEMPLATES:
        gaps |= story_gaps(script, place, step, rejected.marking if rejected else None)
    # A check looks like any other step.
    kind = "rate" if step.kind == "check" else step.kind
    return fill_frame(TEMPLATES.get(kind, "annotation/step.html"), protocol, kind, frame.preview, gaps)


def parts_html(protocol: Protocol, parts: Sequence[Part], wraps: Sequence[Sequence[story.Wrap]] = ()) -> list[str]:
    def speaker_name(speaker: str) -> str:
        return phrase(protocol.language, SPEAKERS[speaker])

    return [story.part_html(part, speaker_name, wraps[n] if wraps else ()) for n, part in enumerate(parts)]


def story_gaps(script: Script, place: Place, step: Step, refused: Marking | None) -> dict[str, str]:
    protocol = script.protocol
    if step.kind == "practice":
        parts, present = [part.part for part in protocol.practice[: step.part]], []
    else:
        parts = list(script.texts[step.text].parts[: step.part])
        present = script.experiencers(step.text, step.part, place.marks)
    spans = list(map(parse_span, present if step.kind == "mark" else [step.experiencer]))
    wraps = [story.highlights(spans, number) for number in range(1, step.part + 1)]
    gaps = {"heading": phrase(protocol.language, heading(step))}
    gaps["direction"] = story.sides(parts)
    if step.kind == "mark":
        markable, marking = flow.markable(script, place, step), refused or flow.marking_of(place, step)
        wraps[-1] += marking_page.word_boxes(markable, marking)
        gaps["settled"] = settled_html(protocol, parts, present, marking)
        gaps["marked"] = marking_page.people_html(protocol.language, markable, marking)
    shown = parts_html(protocol, parts, wraps)
    if step.kind == "check":
        shown.append(check_instruction(script, place, step))
    gaps |= {"earlier": "".join(shown[:-1]), "newest": shown[-1]}
    if step.experiencer and protocol.experiencers != "subject":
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
    instruction = markdown.fill(script.protocol.wording.check, question=question.label, option=option)
    if question.type == "multiple":
        instruction += "\n\n" + phrase(script.protocol.language, gettext_noop("Do not add any other option."))
    return markdown.render(instruction)


def name_html(protocol: Protocol, experiencer: str, parts: Sequence[Part]) -> str:
    return escape(span_text(experiencer, parts)) or markdown.render(protocol.wording.subject, inline=True)


def settled_html(protocol: Protocol, parts: Sequence[Part], present: list[str], marking: Marking) -> str:
    items = [marking_page.settled_item(name_html(protocol, experiencer, parts)) for experiencer in present]
    if protocol.subject not in present:
        items.append(marking_page.subject_item(name_html(protocol, protocol.subject, parts), marking))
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
                label = find_question(protocol, key).plain_label
                items.append(f'<a href="#q-{key}">{escape(label)}</a>')
        title = translation.gettext("This page is not saved yet. Please look at:")
    listed = "".join(f"<li>{item}</li>" for item in items)
    return f'<div class="errors" role="alert" tabindex="-1" autofocus><h2>{title}</h2><ul>{listed}</ul></div>'
