"""Any one of the annotator's pages, as the real views make it, to show beside the editor."""

from typing import NamedTuple

from django.http import HttpRequest

from annotation.planning import pay
from annotation.protocols.editing.controls import Effect
from annotation.protocols.keys import keys_of
from annotation.protocols.schema import Protocol
from annotation.work import flow
from annotation.work.layout import Layout
from annotation.work.pages.steps import Frame, step_page
from annotation.work.script import Reading, Script, Step
from annotation.work.steps.base import Moment, Place
from annotation.work.views.common import ending_page, welcome_page

ENDINGS = {
    "finished": "Last page: finished",
    "declined": "Last page: no consent",
    "withdrawn": "Last page: withdrawn",
    "full": "Last page: no place left",
    "screened_out": "Last page: failed practice",
}
SINGLE_PAGES = {
    "before": "Questionnaire, before",
    "instructions": "Instructions",
    "mark": "Marking who is involved",
    "check": "Attention check",
    "confidence": "After a text",
    "after": "Questionnaire, after",
    "feedback": "Feedback",
}
# From the second part on, a page also shows what came before.
SHOWN_PART = 2


class Sample(NamedTuple):
    name: str
    title: str
    # None for the welcome and the last pages.
    at: Moment | None = None


def samples_of(protocol: Protocol, text: Reading) -> list[Sample]:
    samples = {"welcome": Sample("welcome", "Welcome")}
    for arm in protocol.reveal:
        for at in moments(protocol, text, arm):
            sample = sample_at(at)
            if sample and arm == protocol.reveal[0]:
                # A later step of the same name takes the place of the earlier one.
                if at.step.part <= SHOWN_PART or sample.name not in samples:
                    samples[sample.name] = sample
            elif sample and sample.name.startswith("rate") and at.step.part <= SHOWN_PART:
                name = f"{sample.name}-{arm}"
                samples[name] = Sample(name, f"{sample.title}: {arm_name(arm)}", at)
    return [*samples.values(), *(Sample(name, title) for name, title in ENDINGS.items())]


def moments(protocol: Protocol, text: Reading, arm: str) -> list[Moment]:
    """Of a batch of this text and the gold ones, in which the subject has been marked."""
    order = range(1 + len(protocol.gold))
    checks = [[0, min(SHOWN_PART, len(text.parts))]] if protocol.checks.count else []
    asked = [question.when for question in protocol.questionnaire]
    layout = Layout(order, checks, gold_is_marked=False, questionnaire=asked)
    script = Script(protocol, [text], layout, protocol.capacity, False, "preview", reveal=arm)
    marks = {}
    if protocol.experiencers == "marked" and not text.given:
        marks["0"] = [(1, protocol.subject)]
    found = []
    for position, step in enumerate(script.steps(marks)):
        found.append(
            Moment(script, Place(position, marks={} if step.kind == "mark" else marks), step)
        )
    return found


def sample_at(at: Moment) -> Sample | None:
    step = at.step
    if step.kind == "practice" and step.page:
        return Sample(f"retry-{step.part}", f"Practice {step.part}, after a wrong answer", at)
    if step.kind == "practice":
        return Sample(f"practice-{step.part}", f"Practice {step.part}", at)
    if step.kind == "rate" and step.text and not step.page:
        return Sample(
            f"gold-{step.text}-{step.part}", f"Gold text {step.text}, part {step.part}", at
        )
    if step.kind == "rate" and not step.text:
        return Sample(f"rate-{step.page + 1}", questions_title(at.protocol, step), at)
    is_in_gold = step.kind == "confidence" and step.text
    if step.kind in SINGLE_PAGES and not is_in_gold:
        return Sample(step.kind, SINGLE_PAGES[step.kind], at)
    return None


def questions_title(protocol: Protocol, step: Step) -> str:
    return f"Questions, page {step.page + 1}" if len(protocol.question_pages) > 1 else "Questions"


def arm_name(arm: str) -> str:
    name, _, _ = keys_of(Protocol)["reveal"].about.choices[arm].partition(". ")
    return name.lower()


def showing(effect: Effect, samples: list[Sample]) -> Sample | None:
    """The page that asks the effect's question, or else the first that its name fits."""
    for sample in samples:
        if sample.at and not sample.name.startswith(("practice", "retry", "gold", "check")):
            asked = flow.kind_of(sample.at).questions(sample.at)
            if any(question.key == effect.question for question in asked):
                return sample
    numbered = "-".join([effect.page, *map(str, effect.numbers)])
    for name in (numbered, effect.page):
        for sample in samples:
            if f"{sample.name}-".startswith(f"{name}-"):
                return sample
    return None


def markup_of(sample: Sample, request: HttpRequest, protocol: Protocol, work: int) -> str:
    """`work` is that of a batch, from which the welcome has its time and its reward."""
    if sample.at:
        page = step_page(sample.at, Frame("", "", "", preview=True))
        # It would take the keyboard away from the editor.
        return page.replace(" autofocus>", ">")
    if sample.name in ENDINGS:
        return ending_page(request, protocol, {}, sample.name).text
    terms = pay.terms_for(protocol, work)
    return welcome_page(request, protocol, terms.minutes, terms.reward, preview=True).text
