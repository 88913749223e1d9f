"""Partwise beside oTree, Potato and a bare Django view: one study, one driver, one run. `make bench` runs it.

python -m benchmarks.bench [--seconds 8] [--only otree potato bare sqlite postgresql] [--runs 3]
                           [--scenarios steps arrivals million heavy]
"""

import argparse
import json
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

import requests

from benchmarks import heavy
from benchmarks.peers import material, sites, visitors
from benchmarks.peers.driver import arrival_in_steps, drive, launch
from benchmarks.peers.sites import Site, timed
from tests.services import ROOT, Installation, postgres_server, wait_until

CROWDS = (20, 100)
RAMP = 20
SCENARIOS = ["steps", "arrivals", "million", "heavy"]
# Each figure's value in every run.
figures = defaultdict(list)


def report(name, figure, value, note=""):
    figures[name, figure].append(value)
    print(f"{name:<22}{figure:<48}{value:>10.3f}  {note}", flush=True)


def report_steps(name, kind, site, annotators, seconds, suffix=""):
    result = drive(kind, site, annotators, seconds)
    errors = f"ERRORS {dict(result.errors)}" if result.errors else ""
    report(name, f"steps/s, {annotators} annotators{suffix}", result.per_second, errors)
    report(name, f"p95 s, {annotators} annotators{suffix}", result.p95)


def measure_peer(name, kind, site, seconds):
    if site.load_seconds:
        report(name, "import s", site.load_seconds)
    for annotators in CROWDS:
        report_steps(name, kind, site, annotators, seconds)
    if site.export:
        report(name, "export s", statistics.median(timed(site.export) for _ in range(5)))


class Partwise:
    """A running `partwise serve`, driven through its API."""

    def __init__(self, installation):
        self.installation, self.count = installation, 0
        installation.python("from django.contrib.auth.models import User; User.objects.create_superuser('bench')")
        self.headers = {"Authorization": f"Token {installation.run('token', 'bench').stdout.split()[-1]}"}

    def api(self, path, method="POST", **options):
        url = f"{self.installation.url}/api/v1/{path}"
        response = requests.request(method, url, headers=self.headers, timeout=600, **options)
        assert response.ok, response.text
        return response

    def upload(self, corpus, parts, seed=0):
        """Returns the seconds from sending the file until its texts are stored."""
        texts = [text for batch in material.batches(parts, seed) for text in batch]
        lines = "\n".join(json.dumps({"id": f"t{number}", "parts": text}) for number, text in enumerate(texts))
        start = time.perf_counter()
        answer = self.api("imports/", data={"corpus": corpus, "kind": "narrative"}, files={"files": ("t.jsonl", lines)})
        if answer.status_code == 202:
            wait_until(lambda: self.api(f"jobs/{answer.json()['id']}/", "GET").json()["state"] == "done", 600)
        return time.perf_counter() - start

    def new_round(self, corpus="texts"):
        self.count += 1
        slug, run = f"study-{self.count}", self.installation.run
        run("create_study", slug, "--corpus", corpus, *heavy.QUICKLY)
        run("plan", slug)
        return Site(self.installation.port, urlsplit(run("open_round", slug, 1).stdout.split()[-1]).path)

    def seed(self, slug, answers):
        command = [sys.executable, ROOT / "benchmarks/seed.py", str(answers), "--slug", slug]
        subprocess.run(command, env=self.installation.env, check=True, capture_output=True)

    def export(self, slug):
        return sum(map(len, self.api(f"studies/{slug}/export.csv", "GET", stream=True).iter_content(1 << 20)))


def measure_partwise(name, installation, seconds, scenarios):
    with installation.serve():
        partwise = Partwise(installation)
        corpora = ["texts", "second", "third"]
        report(name, "import s", statistics.median(partwise.upload(corpus, material.PARTS) for corpus in corpora))
        if "steps" in scenarios:
            for annotators in CROWDS:
                report_steps(name, visitors.Partwise, partwise.new_round(), annotators, seconds)
            partwise.seed("small", material.PARTS)
            report(name, "export s", statistics.median(timed(lambda: partwise.export("small")) for _ in range(5)))
        partwise.upload("large", 60_000)
        if "arrivals" in scenarios:
            measure_arrivals(name, partwise)
        if "million" in scenarios or "heavy" in scenarios:
            partwise.seed("million", 1_000_000)
        if "million" in scenarios:
            for annotators in CROWDS:
                report_steps(name, visitors.Partwise, partwise.new_round(), annotators, seconds, ", a million stored")
            measure_human_pace(name, partwise)
        if "heavy" in scenarios:
            measure_heavy_work(name, partwise)


def measure_heavy_work(name, partwise):
    with tempfile.TemporaryDirectory() as folder:
        for each in heavy.measure(partwise.installation, partwise.new_round("large"), Path(folder)):
            report(name, f"{each.action}: longest wait s", each.longest_wait, f"errors: {each.errors or 'none'}")
            report(name, f"{each.action}: s", each.seconds)
            report(name, f"{each.action}: MB", each.megabytes)


def measure_arrivals(name, partwise):
    report(name, "an arrival in steps, 834 seats", arrival_in_steps(visitors.Partwise, partwise.new_round()))
    site = partwise.new_round("large")
    result = launch(visitors.Partwise, site, 1000, 5)
    seats = partwise.installation.python(
        "from annotation.models import Assignment;"
        f"print(len(set(Assignment.objects.filter(study__slug='study-{partwise.count}').values_list('seat'))))"
    )
    note = f"p50 {result.p50:.3f}, {seats} different seats, errors: {dict(result.errors) or 'none'}"
    report(name, "p99 s, 1,000 arrive within 5 s", result.p99, note)
    report(name, "an arrival in steps, 2,500 seats, 1,000 taken", arrival_in_steps(visitors.Partwise, site))


def later(task, *arguments):
    time.sleep(RAMP)
    task(*arguments)


def measure_human_pace(name, partwise):
    """Once all have arrived, a million rows are exported and a corpus of the thesis's raw size is imported."""
    site = partwise.new_round("large")
    with ProcessPoolExecutor(2) as researchers:
        tasks = [(partwise.export, "million"), (partwise.upload, f"during-{partwise.count}", 140_000, 1)]
        running = [researchers.submit(later, *task) for task in tasks]
        result = drive(visitors.Partwise, site, 2000, RAMP + 40, think=20, ramp=RAMP)
        for task in running:
            task.result()
    note = f"p50 {result.p50:.3f}, p95 {result.p95:.3f}, errors: {dict(result.errors) or 'none'}"
    report(name, "p99 s, 2,000 at a human pace, export and import", result.p99, note)


def print_summary():
    print("\nThe median and range over the runs, and Partwise against the best peer of each run (above 1 is better)")
    for (name, figure), values in figures.items():
        line = f"{name:<22}{figure:<48}{spread(values, '.3f'):>32}"
        peers = [figures[peer, figure] for peer in ("oTree", "Potato") if (peer, figure) in figures]
        if name.startswith("Partwise") and peers:
            runs = zip(values, *peers, strict=True)
            ratios = [own / max(others) if "steps/s" in figure else min(others) / own for own, *others in runs]
            line += f"   {spread(ratios, '.1f')} times"
        print(line)


def spread(values, format):
    return f"{statistics.median(values):{format}} ({min(values):{format}} to {max(values):{format}})"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=8)
    parser.add_argument("--only", nargs="+", default=["otree", "potato", "bare", "sqlite", "postgresql"])
    parser.add_argument("--scenarios", nargs="+", choices=SCENARIOS, default=SCENARIOS, help="for Partwise")
    parser.add_argument("--runs", type=int, default=1)
    options = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    for _ in range(options.runs):
        run_once(options)
    print_summary()


def run_once(options):
    with tempfile.TemporaryDirectory() as scratch, postgres_server(durable=True) as postgres:
        folder = Path(scratch)
        if "otree" in options.only:
            with sites.otree(folder / "otree", postgres.new_database()) as site:
                measure_peer("oTree", visitors.Otree, site, options.seconds)
        if "potato" in options.only:
            with sites.potato(folder / "potato") as site:
                measure_peer("Potato", visitors.Potato, site, options.seconds)
        for key, name in {"sqlite": "SQLite", "postgresql": "PostgreSQL"}.items():
            if key not in options.only:
                continue
            urls = [postgres.new_database() if key == "postgresql" else f"sqlite:///{folder}/{n}.db" for n in range(2)]
            if "bare" in options.only:
                with sites.bare(urls[0]) as site:
                    measure_peer(f"Bare, {name}", visitors.Bare, site, options.seconds)
            installation = Installation(folder / key, DATABASE_URL=urls[1])
            measure_partwise(f"Partwise, {name}", installation, options.seconds, options.scenarios)


if __name__ == "__main__":
    main()
