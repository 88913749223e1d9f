"""The text's side of a step's page."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from html import escape

from django.utils.translation import gettext_noop

from annotation.protocols import markdown
from annotation.protocols.questions.base import Shape
from annotation.protocols.schema import Protocol
from annotation.work import flow
from annotation.work.pages import marking as marking_page
from annotation.work.pages import story
from annotation.work.pages.frames import phrase
from annotation.work.spans import parse_span, span_text
from annotation.work.steps import checking, naming
from annotation.work.steps.base import Moment, Rejected
from corpora.parts import Part

SIDES = {"agent": gettext_noop("Agent"), "customer": gettext_noop("Customer")}
HEADINGS = {
    "so_far": gettext_noop("The text so far"),
    "part": gettext_noop("The newest part"),
    "whole": gettext_noop("The whole text, with the current part marked"),
}


@dataclass
class Scene:
    """The text's side of a page, as a kind of step can change it before it becomes markup."""

    heading: str
    # The kind of step that the template is told it is.
    look: str
    highlighted: Sequence[str]
    word_boxes: list[story.Wrap] = field(default_factory=list)
    # Markup that stands where a new part would.
    instead_of_a_part: str = ""
    gaps: dict[str, str] = field(default_factory=dict)


def scene_of(at: Moment, rejected: Rejected | None) -> Scene:
    heading = gettext_noop("A new text") if at.step.part == 1 else HEADINGS[at.script.reveal]
    scene = Scene(heading, at.step.kind, [at.step.experiencer])
    if at.step.kind in STAGINGS:
        STAGINGS[at.step.kind](scene, at, rejected)
    return scene


def stage_practice(scene: Scene, at: Moment, rejected: Rejected | None) -> None:
    scene.heading = gettext_noop("Practice")


def stage_confidence(scene: Scene, at: Moment, rejected: Rejected | None) -> None:
    if at.script.reveal == "part":
        scene.heading = gettext_noop("That was the last part")
    else:
        scene.heading = gettext_noop("The whole text")


def stage_check(scene: Scene, at: Moment, rejected: Rejected | None) -> None:
    """A check looks like any other step."""
    question, wanted = at.protocol.checked_question, checking.wanted_answer(at)
    option = next((option.label for option in question.options if option.key == wanted), wanted)
    words = markdown.fill(at.protocol.wording.check, question=question.label, option=option)
    if question.shape is Shape.OPTIONS:
        only_that = gettext_noop("Do not add any other option.")
        words += f"\n\n{phrase(at.protocol.language, only_that)}"
    scene.look, scene.heading = "rate", HEADINGS[at.script.reveal]
    scene.instead_of_a_part = markdown.render(words)


def stage_marking(scene: Scene, at: Moment, rejected: Rejected | None) -> None:
    protocol, markable = at.protocol, naming.markable(at)
    marking = (rejected and rejected.marking) or naming.marking_of(at)
    settled = [marking_page.settled_item(name_html(at, who)) for who in at.present]
    if protocol.subject not in at.present:
        settled.append(marking_page.subject_item(name_html(at, protocol.subject), marking))
    scene.highlighted = at.present
    scene.word_boxes = marking_page.word_boxes(markable, marking)
    scene.gaps["settled"] = "".join(settled)
    scene.gaps["marked"] = marking_page.people_html(protocol.language, markable, marking)


# The kinds of step whose page shows the text differently from a step that collects labels.
STAGINGS: dict[str, Callable[[Scene, Moment, Rejected | None], None]] = {
    "practice": stage_practice,
    "confidence": stage_confidence,
    "check": stage_check,
    "mark": stage_marking,
}


def story_gaps(at: Moment, scene: Scene) -> dict[str, str]:
    """This alone decides what an annotator sees of a text."""
    protocol, reveal, reached = at.protocol, at.script.reveal, at.step.part
    parts = flow.kind_of(at).parts(at)
    first = reached if reveal == "part" else 1
    last = len(parts) if reveal == "whole" else reached
    spans = list(map(parse_span, scene.highlighted))

    shown = []
    for number in range(first, last + 1):
        wraps = story.highlights(spans, number)
        if number == reached:
            wraps += scene.word_boxes
        shown.append(part_html(protocol, parts[number - 1], wraps))
    earlier, later = shown[: reached - first + 1], shown[reached - first + 1 :]
    newest = scene.instead_of_a_part or earlier.pop()
    if at.step.experiencer and protocol.experiencers != "subject":
        about = phrase(protocol.language, gettext_noop("Answer for"))
        newest += f'<p class="who">{about} <mark>{name_html(at, at.step.experiencer)}</mark></p>'
    return scene.gaps | {
        "heading": phrase(protocol.language, scene.heading),
        "direction": story.sides(parts),
        "earlier": "" if reveal == "part" else "".join(earlier),
        "newest": newest,
        "later": f'<div class="later">{"".join(later)}</div>' if later else "",
    }


def part_html(protocol: Protocol, part: Part, wraps: Sequence[story.Wrap] = ()) -> str:
    return story.part_html(part, lambda side: phrase(protocol.language, SIDES[side]), wraps)


def name_html(at: Moment, experiencer: str) -> str:
    if experiencer == at.protocol.subject:
        return markdown.render(at.protocol.wording.subject, inline=True)
    if experiencer in SIDES:
        return phrase(at.protocol.language, SIDES[experiencer])
    return escape(span_text(experiencer, at.text.parts) or experiencer)
