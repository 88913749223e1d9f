"""The page that edits a study's protocol. Every button posts the whole form, and gets it back."""

import difflib
import hashlib
from typing import NamedTuple

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from annotation.admin.editor import TABS, YAML, Editor
from annotation.admin.pages import study_page, study_view
from annotation.admin.previewing import page_beside
from annotation.models import Study
from annotation.protocols.about import Topic
from annotation.protocols.editing.controls import Control, Effect
from annotation.protocols.editing.form import Form
from annotation.protocols.editing.mending import nearest_valid
from annotation.protocols.parsing import parse
from annotation.protocols.problems import Problem, blamed, line_of
from annotation.studies import frozen_keys, lock, new_terms, update_protocol
from partwise.errors import Refused
from partwise.membership import researcher

CHANGED = (
    "The protocol was changed meanwhile, by someone else or in another tab. "
    "Save again to replace that version."
)


class TabLink(NamedTuple):
    name: str
    title: str
    problems: int = 0


class Block(NamedTuple):
    """A topic's fields. A reason for which some are frozen is given once."""

    topic: Topic
    controls: list[Control]
    reasons: list[str]


class Stale(Refused):
    def __init__(self, stored: Study) -> None:
        super().__init__(CHANGED)
        self.stored = stored


@study_view
def edit(request: HttpRequest, study: Study) -> HttpResponse:
    editor = Editor(study, study.protocol_source)
    if request.method != "POST":
        editor.go_to(request.GET.get("tab", "welcome"))
        return editor_page(request, editor, version=version_of(study))
    version = request.POST.get("version", "")
    try:
        editor.read(request.POST)
        if "act" in request.POST:
            verb, _, name = request.POST["act"].partition(" ")
            editor.press(verb, name)
            return editor_page(request, editor, version_of(study) if verb == "discard" else version)
        save(request, editor, version)
    except Stale as stale:
        difference = difference_of(stale.stored.protocol_source, editor.source)
        return editor_page(request, editor, version_of(stale.stored), CHANGED, difference)
    except Refused as error:
        return editor_page(request, editor, version, str(error))
    if "preview" in request.POST:
        return redirect("study_preview", study.slug)
    messages.success(request, "The protocol is saved.")
    return redirect(f"{request.path}?tab={editor.tab}")


@transaction.atomic
def save(request: HttpRequest, editor: Editor, version: str) -> None:
    stored = lock(editor.study.pk)
    if editor.source == stored.protocol_source:
        return
    if version != version_of(stored):
        raise Stale(stored)
    editor.check_meaning()
    if repriced := update_protocol(stored, editor.source, researcher(request)):
        messages.warning(request, new_terms(repriced))


def version_of(study: Study) -> str:
    return hashlib.sha256(study.protocol_source.encode()).hexdigest()


def difference_of(stored: str, typed: str) -> str:
    old, new = stored.splitlines(), typed.splitlines()
    return "\n".join(difflib.unified_diff(old, new, "stored", "yours", n=1, lineterm=""))


def editor_page(
    request: HttpRequest, editor: Editor, version: str, refusal: str = "", difference: str = ""
) -> HttpResponse:
    study = editor.study
    is_saving = request.method == "POST" and "act" not in request.POST
    try:
        protocol, problems = nearest_valid(parse(editor.source))
    except Refused as error:
        protocol, problems = None, [blamed(str(error))]
    # Until someone has tried to save, a field that is still empty is no mistake.
    is_tried = is_saving or "tried" in request.POST
    form, effect = None, None
    if editor.draft:
        editor.freeze()
        form = editor.form()
        if is_saving and not problems and blamed(refusal).place:
            problems = [blamed(refusal)]
        problems = show_in_form(editor, form, problems, is_saving=is_saving, is_tried=is_tried)
        effect = effect_in_view(request, editor, form)
    chosen = request.POST.get("page", "rate")
    return study_page(
        request,
        study,
        "annotation/editor/page.html",
        "Protocol",
        "protocol",
        editor=editor,
        source=editor.source,
        version=version,
        is_unsaved=editor.source != study.protocol_source,
        is_saving=is_saving,
        is_tried=is_tried,
        problem=refusal,
        line=None if form else line_of(refusal, editor.source),
        difference=difference,
        unplaced=problems,
        is_marked=form and bool(form.wrong()),
        tabs=tab_links(form),
        blocks=blocks_of(form, editor.tab) if form else (),
        frozen=frozen_keys(study),
        beside=protocol and page_beside(request, study, protocol, effect, chosen),
        question=effect.question if effect else "",
    )


def show_in_form(
    editor: Editor, form: Form, problems: list[Problem], *, is_saving: bool, is_tried: bool
) -> list[Problem]:
    """Mark the fields, unfold them and set the focus. Returns the problems that have no field."""
    unplaced = form.attach(problems, with_blanks=is_tried)
    wrong_tabs = [name for name, tab in TABS.items() if form.wrong(tab)]
    if is_saving and wrong_tabs:
        if editor.tab not in wrong_tabs:
            editor.tab = wrong_tabs[0]
        editor.done = editor.done._replace(focus=form.wrong(TABS[editor.tab])[0].name)
    in_hand = list(editor.changed)
    if added := form.find(editor.done.added):
        editor.done = editor.done._replace(focus=added.first_field.name)
        in_hand.append(added.first_field.name)
    form.open(in_hand)
    return unplaced


def effect_in_view(request: HttpRequest, editor: Editor, form: Form) -> Effect | None:
    """Of the field that is being worked on. None if a page was chosen by hand since then."""
    if editor.tab != request.POST.get("tab"):
        return next(form.controls(TABS[editor.tab])).spot.effect
    in_hand = editor.done.added or request.POST.get("field") or next(iter(editor.changed), "")
    control = form.find(in_hand)
    return control.spot.effect if control else None


def tab_links(form: Form | None) -> list[TabLink]:
    links = []
    for name, tab in TABS.items():
        wrong = form.wrong(tab) if form else []
        links.append(TabLink(name, tab.value, len(wrong)))
    return [*links, TabLink(YAML, "YAML")]


def blocks_of(form: Form, tab: str) -> list[Block]:
    blocks = []
    for topic, controls in form.topics.items():
        if topic.tab is TABS[tab]:
            reasons = dict.fromkeys(control.spot.frozen for control in controls)
            blocks.append(Block(topic, controls, [reason for reason in reasons if reason]))
    return blocks
