"""The admin's pages for runs. Predictions appear on none of the annotators' pages."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect

from annotation.admin.pages import showing_refusals, study_page, study_view
from annotation.models import Study
from partwise.errors import Refused
from partwise.jobs.queue import worker_is_running
from training import charts, comparison, runs, storage, tables
from training.engine.installed import HOW_TO_INSTALL, torch_is_installed
from training.engine.settings import DESCRIPTIONS, settings_for
from training.forms import RunForm
from training.models import Fold, Run
from training.status import status, with_folds

RUNS_PER_PAGE = 30


def page(request: HttpRequest, study: Study, template: str, title: str, **context: Any) -> HttpResponse:
    return study_page(request, study, f"training/{template}.html", title, "training", **context)


@study_view
def run_list(request: HttpRequest, study: Study) -> HttpResponse:
    form = RunForm(study, request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            given = form.cleaned_data
            return redirect(runs.start(study, given["settings"], request.user, given["dataset"]))
        except Refused as error:
            form.add_error(None, str(error))
    listed = Paginator(with_folds(study.runs.order_by("-pk")), RUNS_PER_PAGE).get_page(request.GET.get("page"))
    rows = [(run, status(run), comparison.changed_settings(run)) for run in listed]
    return page(
        request,
        study,
        "runs",
        "Training",
        form=form,
        listed=listed,
        rows=rows,
        recipes=[
            (name, about, comparison.shown(settings_for(name, {}).model_dump())) for name, about in DESCRIPTIONS.items()
        ],
        how_to_install="" if torch_is_installed() else HOW_TO_INSTALL,
    )


@study_view
def run_detail(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    run = get_object_or_404(with_folds(study.runs.all()), pk=pk)
    if request.method == "POST":
        return _act(request, run)
    now = status(run)
    folds = Fold.objects.filter(run=run).defer("predictions").order_by("pk")
    context: dict[str, Any] = {
        "run": run,
        "status": now,
        "minutes_left": None if now.seconds_left is None else round(now.seconds_left / 60),
        "no_worker": now.state == "queued" and not worker_is_running(runs.QUEUE),
        "curves": [(fold, chart) for fold in folds if (chart := charts.loss_chart(str(fold), fold.curves))],
        "settings": comparison.shown(run.settings),
    }
    if results := run.results:
        context |= {
            "results": results,
            "measure": tables.MEASURES[results["measure"]],
            "overall": tables.overall(results),
            "on_test": tables.chosen_on_test(results) if "order" in results else None,
            "sections": list(charts.sections(results)),
            "by_fold": tables.by_fold(results),
        }
    return page(request, study, "run", str(run), **context)


def _act(request: HttpRequest, run: Run) -> HttpResponse:
    with showing_refusals(request):
        match request.POST.get("action"):
            case "cancel":
                runs.cancel(run)
            case "resume":
                runs.resume(run, request.user)
            case "delete":
                name = str(run)
                runs.delete(run)
                messages.success(request, f"{name} has been deleted.")
                return redirect("training", run.study.slug)
    return redirect(run)


@study_view
def download(request: HttpRequest, study: Study, pk: int) -> HttpResponseBase:
    run = get_object_or_404(study.runs, pk=pk)
    if not run.has_model:
        raise Http404
    name, file = storage.zipped(run)
    return FileResponse(file, as_attachment=True, filename=name)


@study_view
def compare(request: HttpRequest, study: Study) -> HttpResponse:
    wanted = [pk for pk in request.GET.getlist("run") if pk.isdecimal() and len(pk) < 18]
    chosen = list(study.runs.filter(pk__in=wanted[:RUNS_PER_PAGE], results__isnull=False).order_by("pk"))
    if not 2 <= len(chosen) <= comparison.MOST_RUNS:
        messages.error(request, f"Tick 2 to {comparison.MOST_RUNS} finished runs to compare them.")
        return redirect("training", study.slug)
    return page(
        request,
        study,
        "compare",
        "Compare runs",
        chart=charts.comparison_chart({str(run): run.results or {} for run in chosen}),
        scores=comparison.scores(chosen),
        differences=comparison.differences(chosen),
        same_test=len({(run.results or {})["test_hash"] for run in chosen}) == 1,
    )
