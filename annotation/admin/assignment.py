"""One assignment: each progression beside its text, with the partners' answers under it."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from django.db.models import Min, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.safestring import SafeString, mark_safe

from annotation import history
from annotation.admin.deciding import decide
from annotation.admin.pages import page_of, study_page, study_view
from annotation.admin.review import described
from annotation.models import Answer, Assignment, Check, Study
from annotation.people import identities
from annotation.protocols.questions.base import Question, in_words
from annotation.protocols.schema import Protocol
from annotation.review import assessing, profiles, quality
from annotation.review.monitoring import UNDECIDED
from annotation.review.standing import raw_assignments
from annotation.work.pages.story import highlights, part_html
from annotation.work.script import main_experiencer
from annotation.work.spans import parse_span, span_text
from corpora.models import Text

TEXTS_PER_PAGE = 25


class Cell(NamedTuple):
    text: str
    style: str


class Partner(NamedTuple):
    name: str
    cells: list[Cell]


# By text, experiencer and part.
Partners = dict[tuple[int, str, int], list[Partner]]


class ShownPart(NamedTuple):
    html: SafeString
    answer: Answer | None
    # Another speaker's turn, where no answer is missing.
    is_anothers: bool
    cells: list[Cell]
    partners: list[Partner]


class Progression(NamedTuple):
    text: Text
    who: str
    confidence: float | None
    parts: list[ShownPart]


class Expectation(NamedTuple):
    key: str
    right: list[str]
    given: str


@study_view
def assignment_page(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    assignment = get_object_or_404(raw_assignments(study), pk=pk)
    later = raw_assignments(study).filter(UNDECIDED, pk__gt=pk).order_by("pk")
    following = later.values_list("pk", flat=True).first()
    if request.method == "POST":
        went_well = decide(request, [assignment])
        # After an exclusion the page stays, since reopening the seat usually follows.
        if went_well and request.POST["decision"] == "accept" and following:
            return redirect("study_assignment", study.slug, following)
        return redirect(request.get_full_path())

    peers = Assignment.objects.filter(round=assignment.round_id, arm=assignment.arm)
    itself = Assignment.objects.filter(pk=pk)
    state = assessing.refresh(study)
    [reviewed] = described(study, itself, profiles.flags(peers if assignment.round_id else itself))
    page = page_of(request, text_ids(assignment), TEXTS_PER_PAGE)
    graded = assignment.checks.exclude(passed=None).order_by("position")
    context = {
        "reviewed": reviewed,
        "state": state,
        "row": reviewed.assignment,
        "is_a_person": reviewed.assignment.annotator.pseudonym not in identities.NOT_PEOPLE,
        "following": following,
        "page": page,
        "questions": study.protocol.questions,
        "progressions": progressions(assignment, list(page), study.protocol),
        "checks": [(check, expectations(check)) for check in graded],
        "entries": history.of(assignment)[:20],
    }
    template = "annotation/admin/assignment.html"
    return study_page(request, study, template, str(assignment), "review", **context)


def text_ids(assignment: Assignment) -> QuerySet[Answer, int]:
    """In the order that they were shown. An import has none, and can be too large to sort."""
    texts = assignment.answers.values_list("text", flat=True).annotate(first=Min("pk"))
    return texts.order_by("first" if assignment.round_id else "text")


def expectations(check: Check) -> list[Expectation]:
    return [
        Expectation(key, right, in_words(check.values.get(key)))
        for key, right in check.expected.items()
    ]


def progressions(assignment: Assignment, ids: list[int], protocol: Protocol) -> list[Progression]:
    # By text, experiencer and part.
    own: dict[int, dict[str, dict[int, Answer]]] = {pk: {} for pk in ids}
    for answer in assignment.answers.filter(text__in=ids).order_by("pk"):
        own[answer.text_id].setdefault(answer.experiencer, {})[answer.part] = answer
    texts = Text.objects.only("key", "parts").in_bulk(ids)
    partners = partners_of(assignment, ids, protocol.questions)
    found = []
    for pk, by_experiencer in own.items():
        for experiencer, answers in by_experiencer.items():
            found.append(progression(texts[pk], experiencer, answers, partners, protocol))
    return found


def partners_of(assignment: Assignment, ids: list[int], questions: Sequence[Question]) -> Partners:
    given = Answer.objects.filter(text__in=ids).exclude(assignment=assignment)
    names = quality.partners(assignment.study_id, given)
    found: Partners = defaultdict(list)
    for answer in given.filter(assignment__in=names).order_by("assignment"):
        partner = Partner(names[answer.assignment_id], cells(answer, questions))
        found[answer.text_id, answer.experiencer, answer.part].append(partner)
    return found


def progression(
    text: Text, experiencer: str, answers: dict[int, Answer], partners: Partners, protocol: Protocol
) -> Progression:
    spans = [parse_span(experiencer)]
    parts = []
    for number, part in enumerate(text.parts, 1):
        answer = answers.get(number)
        shown = ShownPart(
            html=mark_safe(part_html(part, str.capitalize, highlights(spans, number))),
            answer=answer,
            is_anothers=protocol.is_by_turns and main_experiencer(protocol, part) != experiencer,
            cells=cells(answer, protocol.questions, answer.changed or ()) if answer else [],
            partners=partners[text.pk, experiencer, number] if answer else [],
        )
        parts.append(shown)
    first, *_ = answers.values()
    who = span_text(experiencer, text.parts) or experiencer
    return Progression(text, who, first.confidence, parts)


def cells(
    answer: Answer, questions: Sequence[Question], changed: Collection[str] = ()
) -> list[Cell]:
    found = []
    for question in questions:
        style = f"{question.shape.value}-answer"
        if question.key in changed:
            style += " changed"
        found.append(Cell(in_words(answer.values.get(question.key)), style))
    return found
