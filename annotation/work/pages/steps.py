"""The page for one step."""

import math
from html import escape
from typing import NamedTuple

from django.utils.translation import gettext_noop

from annotation.work import flow
from annotation.work.pages.frames import fill_frame, phrase
from annotation.work.pages.notices import notices_html
from annotation.work.pages.questions import questions_html
from annotation.work.pages.scenes import scene_of, story_gaps
from annotation.work.steps.base import Form, Moment, Rejected
from annotation.work.steps.opening import reading_time_left


class Frame(NamedTuple):
    """What the view knows: where the form posts, its hidden fields, and an untranslated notice."""

    address: str
    csrf_token: str
    step: str
    notice: str = ""
    seconds_shown: float | None = None
    preview: bool = False


def step_page(
    at: Moment, frame: Frame, rejected: Rejected | None = None, form: Form | None = None
) -> str:
    protocol, kind = at.protocol, flow.kind_of(at)
    problems = rejected.problems if rejected else {}
    error_title = phrase(protocol.language, gettext_noop("Error:")) + " "
    gaps = {
        "address": frame.address,
        "csrf_token": escape(frame.csrf_token),
        "step": frame.step,
        "progress": str(progress(at)),
        "error_title": error_title if problems else "",
        "notices": notices_html(at, frame.notice, problems),
        "questions": questions_html(protocol, kind.questions(at), kind.prefill(at), form, problems),
        "focus": "" if problems else " autofocus",
        "wait": str(math.ceil(reading_time_left(at, frame.seconds_shown))),
    }
    look: str = at.step.kind
    if kind.template == "step":
        scene = scene_of(at, rejected)
        gaps, look = gaps | story_gaps(at, scene), scene.look
    template = f"annotation/work/{kind.template}.html"
    return fill_frame(template, protocol, gaps, kind=look, preview=frame.preview)


def progress(at: Moment) -> int:
    if at.step.kind in ("after", "feedback"):
        return 100
    return min(99, 100 * at.step.work_done // at.script.most_work)
