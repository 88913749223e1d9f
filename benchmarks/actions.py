"""Time what researchers do, through the page, the API and the command, on a study of each size.

    python benchmarks/actions.py [--answers 3600 36000 360000] [--only NAME...] [--home FOLDER]

A time includes the jobs that the action queues, and a command's its start-up. In brackets is the longest request,
which is how long a browser or a client hangs. Requests go through Django's whole stack without a socket, on SQLite.
"""

import csv
import json
import os
import subprocess
import sys
import time
from itertools import count
from pathlib import Path

import pages
from seed import ROOT, start_django

STUDY, API = "/admin/studies/seeded", "/api/v1/studies/seeded"
RUN = {"epochs": 2, "folds": 2}


class Researcher:
    """The ways in. Each action takes one, and yields a name and a function for each way that it has."""

    def __init__(self, answers):
        self.answers, self.folder, self.longest = answers, Path(os.environ["PARTWISE_HOME"]), 0
        self.user = pages.prepare(answers)
        self.client, self.names = pages.client_of(self.user), (f"fresh-{time.time_ns()}-{n}" for n in count())
        request = self.client.request
        self.client.request = lambda **options: self.timed(request, options)

    def timed(self, request, options):
        start = time.perf_counter()
        response = request(**options)
        if response.streaming:
            assert sum(map(len, response))
        self.longest = max(self.longest, time.perf_counter() - start)
        assert response.status_code < 400, response.text[:500]
        return response

    def get(self, address):
        return self.client.get(address, follow=True)

    def press(self, page, label, **typed):
        """`page` is an address or a response."""
        from tests.forms import Form

        response = self.get(page) if isinstance(page, str) else page
        response = Form(self.client, response, label).send(origin="http://localhost", **typed)
        is_done = response.redirect_chain and '<li class="error"' not in response.text
        assert is_done or "preview" in label.lower(), f"{label} did nothing"
        return response

    def api(self, address, method="post", **body):
        return getattr(self.client, method)(address, body, content_type="application/json")

    def command(self, *arguments):
        done = subprocess.run([sys.executable, ROOT / "manage.py", *map(str, arguments)], capture_output=True)
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout

    def new_study(self, *settings):
        slug = next(self.names)
        self.api("/api/v1/studies/", slug=slug, corpus="seeded", protocol="dreams", set=settings)
        return slug


def edit_a_protocol(me):
    slug = me.new_study()
    page = me.get(f"/admin/studies/{slug}/protocol/")
    yield "page", lambda: me.press(me.press(page, "Update the preview", title="Nights"), "Save")
    yield "API", lambda: me.api(f"/api/v1/studies/{slug}/", "patch", set=["title=Days"])


def import_texts(me):
    path = me.folder / "texts.csv"
    texts = map(json.loads, me.command("export_texts", "--corpus", "seeded").splitlines())
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([("id", "text"), *((each["id"], " ".join(each["parts"])) for each in texts)])

    def fields():
        return {"corpus": next(me.names), "kind": "narrative", "files": path.open("rb")}

    yield "page", lambda: me.press(me.press("/admin/corpora/corpus/add/", "Preview", **fields()), "Import")
    yield "API", lambda: me.client.post("/api/v1/imports/", fields())
    yield "command", lambda: me.command("import_texts", path, "--corpus", next(me.names), "--kind", "narrative")


def import_answers(me):
    path, slugs = me.folder / "answers.csv", [me.new_study() for _ in range(3)]
    me.command("export", "seeded", "--output", path)
    yield "page", lambda: me.press("/admin/answers/import/", "Import", study=slugs[0], file=path.open("rb"))
    yield "API", lambda: me.client.post(f"/api/v1/studies/{slugs[1]}/annotations/", {"file": path.open("rb")})
    yield "command", lambda: me.command("import_annotations", path, "--study", slugs[2])


def plan_five_opinions(me):
    slugs = [me.new_study() for _ in range(3)]
    yield "page", lambda: me.press(me.press(f"/admin/studies/{slugs[0]}/plan/", "Preview", annotators=5), "Save this")
    yield "API", lambda: me.api(f"/api/v1/studies/{slugs[1]}/plan/", annotators=5)
    yield "command", lambda: me.command("plan", slugs[2], "--annotators", 5)


def plan_more_opinions(me):
    yield "page", lambda: me.press(me.press(f"{STUDY}/plan/more/", "Preview", more=100), "Save this")
    yield "API", lambda: me.api(f"{API}/plan/", more=100)
    yield "command", lambda: me.command("plan", "seeded", "--more", 100)
    me.api(f"{API}/plan/", "delete")


def invite_a_team(me):
    names = [f"Member {number}" for number in range(me.answers // 720)]
    slugs = [me.new_study("recruiting=team") for _ in range(3)]
    yield "page", lambda: me.press(f"/admin/studies/{slugs[0]}/team/", "Invite", names="\n".join(names))
    yield "API", lambda: me.api(f"/api/v1/studies/{slugs[1]}/team/", names=names)
    yield "command", lambda: me.command("invite", slugs[2], *names)


def export_the_consensus(me):
    yield "page", lambda: me.get(f"{STUDY}/data/download/?labels=consensus")
    yield "API", lambda: me.get(f"{API}/export.csv?labels=consensus")
    yield "command", lambda: me.command("export", "seeded", "--labels", "consensus")


def export_a_workbook(me):
    yield "page", lambda: me.get(f"{STUDY}/data/download/?format=xlsx")
    yield "API", lambda: me.get(f"{API}/export.xlsx")
    yield "command", lambda: me.command("export", "seeded", "--format", "xlsx", "--output", me.folder / "all.xlsx")


def assess_the_annotators(me):
    from annotation.models import Assessment

    for way, address in {"page": f"{STUDY}/annotators/", "API": f"{API}/annotators/"}.items():
        Assessment.objects.all().delete()
        yield way, lambda address=address: me.get(address)


def erase_someone(me):
    """A dataset holds their answers, and is rewritten."""
    from annotation.models import Annotator

    me.api("/api/v1/datasets/", study="seeded")
    first, second = Annotator.objects.filter(study__slug="seeded", erased="").order_by("-pk")[:2]
    yield "page", lambda: me.press(f"{STUDY}/annotators/{first.pk}/", "Erase", scope="answers", sure="on")
    yield "API", lambda: me.api(f"/api/v1/annotators/{second.pk}/erase/", answers=True)


def train_an_lstm(me):
    settings = [f"{key}={value}" for key, value in RUN.items()]
    yield "page", lambda: me.press(f"{STUDY}/training/", "Start training", settings="\n".join(settings))
    yield "API", lambda: me.api("/api/v1/runs/", study="seeded", recipe="lstm", settings=RUN)
    yield "command", lambda: me.command("train", "seeded", "--recipe=lstm", *(f"--set={each}" for each in settings))


def read_and_compare_runs(me):
    first, second = (run["id"] for run in me.get("/api/v1/runs/").json()["results"][:2])
    pages = ["", f"{first}/", f"compare/?run={first}&run={second}"]
    yield "page", lambda: [me.get(f"{STUDY}/training/{page}") for page in pages]
    yield "API", lambda: me.get("/api/v1/runs/")


def predict_a_text(me):
    run, text = me.get("/api/v1/runs/").json()["results"][0]["id"], "A door opened. I was glad."
    (me.folder / "text.jsonl").write_text(json.dumps({"id": "new", "text": text}))
    yield "page", lambda: me.client.post(f"{STUDY}/training/{run}/predictions/", {"text": text})
    yield "API", lambda: me.api(f"/api/v1/runs/{run}/predict/", texts=[{"text": text}])
    yield "command", lambda: me.command("predict", run, me.folder / "text.jsonl")


ACTIONS = [
    *(edit_a_protocol, import_texts, import_answers, plan_five_opinions, plan_more_opinions, invite_a_team),
    *(export_the_consensus, export_a_workbook, assess_the_annotators, erase_someone),
    *(train_an_lstm, read_and_compare_runs, predict_a_text),
]


def finish_jobs():
    from partwise.jobs.models import Job
    from partwise.jobs.runner import run

    while job := Job.objects.filter(state="queued").order_by("pk").first():
        run(job.pk)
        job.refresh_from_db()
        assert job.state == "done", job.error


def measure(answers, options):
    start_django()
    me = Researcher(answers)
    print(f"\n{answers:,} answers")
    for action in ACTIONS:
        if options.only and action.__name__ not in options.only:
            continue
        cells = []
        for way, do in action(me):
            me.longest, start = 0, time.perf_counter()
            do()
            finish_jobs()
            hangs = f" ({me.longest:.2f})" if me.longest else ""
            cells.append(f"{way} {time.perf_counter() - start:.2f} s{hangs}".ljust(26))
        print(f"{action.__name__:<24}", *cells, flush=True)


if __name__ == "__main__":
    parser = pages.parser_for(__doc__, [3600, 36_000, 360_000])
    parser.add_argument("--only", nargs="+", choices=[action.__name__ for action in ACTIONS])
    pages.at_each_size(measure, parser.parse_args())
