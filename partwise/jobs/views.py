from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from partwise.jobs.queue import cancel, visible_jobs, worker_is_running
from partwise.membership import researcher
from partwise.pages import admin_page


def job_page(request: HttpRequest, pk: int) -> HttpResponse:
    """Shows progress. A finished job whose result has a `url` leads there."""
    job = get_object_or_404(visible_jobs(researcher(request)), pk=pk)
    if request.method == "POST":
        if cancel(job):
            messages.success(request, "The job was told to stop.")
        else:
            messages.warning(request, "Nothing was cancelled: the job had ended already.")
        return redirect(job)
    if job.finished and isinstance(job.result, dict) and "url" in job.result:
        return redirect(job.result["url"])
    no_worker = not job.finished and not worker_is_running(job.queue)
    return admin_page(request, "jobs/job.html", job.title, job=job, no_worker=no_worker)
