"""The admin's pages for runs. Predictions appear on none of the annotators' pages."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect

from annotation.admin.pages import showing_refusals, study_page, study_view
from annotation.models import Study
from partwise.errors import Refused
from partwise.jobs.queue import visible_jobs, worker_is_running
from partwise.membership import researcher
from partwise.pages import number_in
from training import charts, comparison, disagreements, jobs, predictions, runs, storage, tables
from training.engine.installed import HOW_TO_INSTALL, torch_is_installed
from training.engine.recipes import RECIPES
from training.engine.scoring.records import MEASURES, Results
from training.forms import RunForm, TextForm
from training.models import Fold, Run
from training.status import notices, status, with_folds

RUNS_PER_PAGE = 30
TAB = "training"


@study_view
def run_list(request: HttpRequest, study: Study) -> HttpResponse:
    form = RunForm(study, request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            given = form.cleaned_data
            return redirect(
                runs.queue_start(study, given["settings"], researcher(request), given["dataset"])
            )
        except Refused as error:
            form.add_error(None, str(error))
    newest_first = with_folds(study.runs.order_by("-pk"))
    listed = Paginator(newest_first, RUNS_PER_PAGE).get_page(request.GET.get("page"))
    recipes = [
        (name, recipe.description, comparison.shown_defaults(name))
        for name, recipe in RECIPES.items()
    ]
    context = {
        "form": form,
        "listed": listed,
        "rows": [(run, status(run), comparison.changed_settings(run)) for run in listed],
        "recipes": recipes,
        "how_to_install": "" if torch_is_installed() else HOW_TO_INSTALL,
    }
    return study_page(request, study, "training/runs.html", "Training", TAB, **context)


@study_view
def run_detail(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    run = get_object_or_404(with_folds(study.runs.all()), pk=pk)
    if request.method == "POST":
        return _act(request, run)
    now = status(run)
    context = {
        "run": run,
        "status": now,
        "minutes_left": None if now.seconds_left is None else round(now.seconds_left / 60),
        "no_worker": now.state == "queued" and not worker_is_running(jobs.QUEUE),
        "notices": notices(run),
        "curves": _loss_charts(run),
        "settings": comparison.shown(run.recipe, run.settings),
    }
    results: Results | None = run.results
    if results:
        context |= {
            "results": results,
            "measure": MEASURES[results["measure"]],
            "overall": tables.overall(results),
            "on_test": tables.chosen_on_test(results) if "order" in results else None,
            "sections": charts.sections(results),
            "by_fold": tables.by_fold(results),
            "learning_curve": charts.learning_curve(results),
            "disagreements": disagreements.shown(study, results),
            "text_form": TextForm(run),
        }
    return study_page(request, study, "training/run.html", str(run), TAB, **context)


def _loss_charts(run: Run) -> list[tuple[Fold, str]]:
    folds = Fold.objects.filter(run=run).defer("predictions").order_by("pk")
    drawn = [(fold, charts.loss_chart(str(fold), fold.curves)) for fold in folds]
    return [(fold, chart) for fold, chart in drawn if chart]


def _act(request: HttpRequest, run: Run) -> HttpResponse:
    with showing_refusals(request):
        match request.POST.get("action"):
            case "cancel":
                if runs.cancel(run, researcher(request)):
                    messages.success(request, f"{run} was told to stop.")
                else:
                    messages.warning(request, "Nothing was cancelled: the run had ended already.")
            case "resume":
                runs.resume(run, researcher(request))
            case "learning_curve":
                return redirect(runs.repeat_with_learning_curve(run, researcher(request)))
            case "delete":
                name = str(run)
                runs.delete(run, researcher(request))
                messages.success(request, f"{name} has been deleted.")
                return redirect("training", run.study.slug)
    return redirect(run)


@study_view
def prediction(request: HttpRequest, study: Study, pk: int, job: int | None = None) -> HttpResponse:
    """Takes a pasted text, and with `job` shows what has become of one."""
    run = get_object_or_404(study.runs, pk=pk)
    form = TextForm(run, request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            asked = predictions.ask(run, [form.as_import()], researcher(request))
            return redirect("training-prediction", study.slug, run.pk, asked.pk)
        except Refused as error:
            form.add_error(None, str(error))
    context: dict[str, object] = {"run": run, "text_form": form}
    if job is not None:
        own = visible_jobs(researcher(request)).filter(function="predict", arguments__run=run.pk)
        found = get_object_or_404(own, pk=job)
        context |= {"job": found, "no_worker": not worker_is_running(jobs.QUEUE)}
        if found.result and run.results:
            wanted = request.GET.get("question", "")
            context["drawing"] = predictions.Drawing(study, run.results, found, wanted)
    return study_page(request, study, "training/prediction.html", f"Try {run}", TAB, **context)


@study_view
def download(request: HttpRequest, study: Study, pk: int) -> HttpResponseBase:
    run = get_object_or_404(study.runs, pk=pk)
    if not run.has_model:
        raise Http404
    name, file = storage.zipped(run)
    return FileResponse(file, as_attachment=True, filename=name)


@study_view
def compare(request: HttpRequest, study: Study) -> HttpResponse:
    wanted = [number_in(pk) for pk in request.GET.getlist("run")]
    ticked = study.runs.filter(pk__in=wanted[:RUNS_PER_PAGE]).order_by("pk")
    chosen: dict[str, Results] = {str(run): run.results for run in ticked if run.results}
    if not 2 <= len(chosen) <= comparison.MOST_RUNS:
        messages.error(request, f"Tick 2 to {comparison.MOST_RUNS} finished runs to compare them.")
        return redirect("training", study.slug)
    context = {
        "chart": charts.comparison_chart(chosen),
        "scores": comparison.scores(chosen),
        "differences": comparison.differences(chosen),
        "same_test": len({results["test_hash"] for results in chosen.values()}) == 1,
    }
    return study_page(request, study, "training/compare.html", "Compare runs", TAB, **context)
