from collections import defaultdict

from django.db.models import Count, Exists, OuterRef, Subquery
from django.http import HttpRequest, HttpResponse

from annotation.admin.guidance import next_step
from annotation.admin.pages import admin_page, page_of
from annotation.models import COMPLETED, Assignment, Round, Study
from annotation.review import monitoring
from corpora.models import Corpus, Text
from partwise.jobs.models import UNFINISHED
from partwise.jobs.queue import visible_jobs, worker_is_running
from partwise.membership import researcher, visible

SHOWN = 10


def home(request: HttpRequest) -> HttpResponse:
    answered = Exists(Assignment.objects.filter(study=OuterRef("pk"), status__in=COMPLETED))
    studies = visible(Study.objects.select_related("corpus").defer("protocol_source"), request.user)
    page = page_of(request, studies.annotate(answered=answered).order_by("-pk"), 20)
    rounds = Round.objects.filter(study__in=list(page)).defer("protocol_source")
    tallies, by_study = monitoring.tallies(rounds), defaultdict(list)
    for round in rounds.order_by("number"):
        by_study[round.study_id].append((round, tallies[round.pk]))
    rows = [
        {
            "study": study,
            "next": next_step(study, by_study[study.pk], study.answered),
            "seats": sum(tally.seats for _, tally in by_study[study.pk]),
            "done": sum(tally.done for _, tally in by_study[study.pk]),
        }
        for study in page
    ]
    sizes = Text.objects.filter(corpus=OuterRef("pk")).values("corpus").annotate(size=Count("pk")).values("size")
    corpora = visible(Corpus.objects.all(), request.user).annotate(size=Subquery(sizes)).order_by("-pk")[:SHOWN]
    jobs = list(visible_jobs(researcher(request)).filter(state__in=UNFINISHED).order_by("pk")[:SHOWN])
    no_worker = not all(map(worker_is_running, {job.queue for job in jobs}))
    context = {"page": page, "rows": rows, "corpora": corpora, "jobs": jobs, "no_worker": no_worker}
    return admin_page(request, "annotation/admin/home.html", "Studies", **context)
