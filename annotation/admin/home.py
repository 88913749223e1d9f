"""The admin's first page: studies, corpora and running jobs."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TypedDict

from django.contrib.auth.models import User
from django.db.models import Count, Exists, OuterRef, QuerySet, Subquery
from django.http import HttpRequest, HttpResponse

from annotation.admin.guidance import NextStep, next_step
from annotation.admin.pages import page_of
from annotation.models import COMPLETED, Assignment, Round, Study
from annotation.review import monitoring
from corpora.models import Corpus, Text
from partwise.jobs.models import UNFINISHED
from partwise.jobs.queue import visible_jobs, worker_is_running
from partwise.membership import researcher, visible
from partwise.pages import admin_page

STUDIES_PER_PAGE = 20
# Of corpora, and of jobs.
SHOWN = 10


class Listed(TypedDict):
    study: Study
    next: NextStep
    seats: int
    done: int


def home(request: HttpRequest) -> HttpResponse:
    user = researcher(request)
    studies = visible(Study.objects.select_related("corpus").defer("protocol_source"), user)
    page = page_of(request, studies.order_by("-pk"), STUDIES_PER_PAGE)
    jobs = list(visible_jobs(user).filter(state__in=UNFINISHED).order_by("pk")[:SHOWN])
    context = {
        "page": page,
        "rows": listed(list(page)),
        "corpora": corpora_with_sizes(user)[:SHOWN],
        "jobs": jobs,
        "no_worker": not all(map(worker_is_running, {job.queue for job in jobs})),
    }
    return admin_page(request, "annotation/admin/home.html", "Studies", **context)


def listed(studies: Sequence[Study]) -> list[Listed]:
    """With the same few queries for any number of studies."""
    rounds = Round.objects.filter(study__in=studies).defer("protocol_source")
    tallies = monitoring.tallies(rounds)
    by_study = defaultdict(list)
    for round in rounds.order_by("number"):
        by_study[round.study_id].append((round, tallies[round.pk]))

    has_answers = Exists(Assignment.objects.filter(study=OuterRef("pk"), status__in=COMPLETED))
    answered = Study.objects.filter(has_answers, pk__in=[study.pk for study in studies])
    answered_ids = set(answered.values_list("pk", flat=True))
    return [
        Listed(
            study=study,
            next=next_step(study, by_study[study.pk], study.pk in answered_ids),
            seats=sum(tally.seats for _, tally in by_study[study.pk]),
            done=sum(tally.done for _, tally in by_study[study.pk]),
        )
        for study in studies
    ]


def corpora_with_sizes(user: User) -> QuerySet[Corpus]:
    # A subquery counts only the corpora that are shown.
    texts = Text.objects.filter(corpus=OuterRef("pk"))
    size = Subquery(texts.values("corpus").annotate(size=Count("pk")).values("size"))
    return visible(Corpus.objects.all(), user).annotate(size=size).order_by("-pk")
