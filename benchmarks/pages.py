"""Time every admin page, API list and command on a study of each size.

    python benchmarks/pages.py [--answers 3600 36000 360000 1000000] [--no-commands] [--home FOLDER]

Pages are found by following the admin's links and the API's root, and go through Django's whole stack without a
socket. Each figure is the median of five requests, after one that warms up. Commands run once, in their own process.
With --home, the seeded data folders are kept there and used again. DATABASE_URL is ignored.
"""

import argparse
import html
import json
import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections import deque
from pathlib import Path
from statistics import median
from urllib.parse import parse_qsl, urljoin, urlsplit

from seed import ROOT, seed, start_django

TARGET_MS = 300
LINK = re.compile(r'<a [^>]*href="([^"#]+)')
DOWNLOAD = re.compile(r"download|\.\w+$")
COMMANDS = [
    "export_texts --corpus seeded",
    "create_study {fresh} --corpus seeded --protocol dreams",
    "plan {fresh}",
    "open_round {fresh} 1",
    "export seeded --format csv",
    "export seeded --format jsonl",
    "export seeded --format parquet",
    "report seeded --format json",
    "token researcher",
    "backup {scratch}/backup",
]


def prepare(answers):
    """A study in mid-use: the large round is open, and most of it is reviewed."""
    from django.contrib.auth.models import Permission, User

    from annotation.planning import rounds
    from annotation.review import assessing, decisions

    user = User.objects.filter(username="researcher").first()
    if user is None:
        user = User.objects.create_user("researcher", is_staff=True)
        user.user_permissions.add(Permission.objects.get(codename="pay"))
        study = seed(answers, user=user)
        last = study.rounds.latest("number")
        rounds.open_round(last, simulated=True)
        assessing.assess(study)
        decisions.accept_unremarkable(study, last, user)
    return user


def kind_of(url):
    """Links that differ only in which row they show are one page. Rounds and filters differ in size, and all count."""
    path, query = urlsplit(url).path, dict(parse_qsl(urlsplit(url).query))
    path = re.sub(r"(?<!rounds)/\d+", "/N", path)
    return path, query.get("show"), query.get("round"), bool(query)


def links_in(url, response):
    if "json" in response["Content-Type"]:
        data = json.loads(response.content)
        found = data.values() if url == "/api/v1/" else [data.get("next")]
    else:
        found = map(html.unescape, LINK.findall(response.text))
    for link in filter(None, found):
        parts = urlsplit(urljoin(url, link))
        inside = parts.netloc in ("", "localhost") and parts.path.startswith(("/admin/", "/api/v1/"))
        if inside and not DOWNLOAD.search(parts.path):
            yield parts._replace(scheme="", netloc="").geturl()


def make_results(client):
    """Freeze a dataset and compute the report, with no worker, so that their finished pages are timed."""
    from partwise.jobs.models import Job
    from partwise.jobs.runner import run
    from results.datasets.models import Dataset

    if not Dataset.objects.exists():
        client.post("/admin/studies/seeded/data/freeze/", {"labels": "raw"})
    client.get("/admin/studies/seeded/report/")
    for job in Job.objects.filter(state="queued"):
        wall, cpu = timed(run, job.pk)
        job.refresh_from_db()
        print(f"{wall / 1000:6.1f}s{cpu / 1000:6.1f}s{'':8}  job: {job}, {job.state}", flush=True)


def client_of(user):
    """With both a session and a token."""
    from django.core.management import call_command
    from django.test import Client

    with tempfile.TemporaryFile("w+") as printed:
        call_command("token", user.username, stdout=printed, stderr=printed)
        printed.seek(0)
        client = Client(headers={"host": "localhost", "authorization": f"Token {printed.read().split()[-1]}"})
    client.force_login(user)
    return client


def time_pages(user):
    from django.db import connection
    from django.test.utils import CaptureQueriesContext

    from annotation.models import Assignment

    client = client_of(user)
    make_results(client)
    last = Assignment.objects.latest("pk").pk  # In the large round.
    starts = [
        "/admin/",
        "/admin/studies/seeded/",
        f"/admin/studies/seeded/review/{last}/?round=2",
        "/api/v1/",
        "/api/v1/rounds/",
    ]
    waiting, seen = deque(starts), set()
    while waiting:
        url = waiting.popleft()
        if kind_of(url) in seen or "/fresh-" in url:
            continue
        seen.add(kind_of(url))
        response = client.get(url)
        if response.status_code == 302:
            waiting.append(response.url)
        elif response.status_code == 400 and "?" not in url:  # A list that must be told its study.
            waiting.append(f"{url}?study=seeded")
        elif response.status_code != 200:
            print(f"{'':>22}  {url} answers {response.status_code}")
        elif not response.streaming:
            waiting.extend(links_in(url, response))
            with CaptureQueriesContext(connection) as queries:
                client.get(url)
            count, runs = len(queries), [timed(client.get, url) for _ in range(5)]
            yield url, *map(median, zip(*runs, strict=True)), count


def timed(function, *arguments):
    """Wall-clock and CPU milliseconds."""
    wall, cpu = time.perf_counter(), time.process_time()
    function(*arguments)
    return (time.perf_counter() - wall) * 1000, (time.process_time() - cpu) * 1000


def time_commands():
    fresh = f"fresh-{time.time_ns()}"
    for command in COMMANDS:
        with tempfile.TemporaryDirectory() as scratch:
            arguments = [word.format(fresh=fresh, scratch=scratch) for word in command.split()]
            before, start = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.perf_counter()
            done = subprocess.run(
                [sys.executable, ROOT / "manage.py", *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
            )
            wall, cpu = time.perf_counter() - start, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
        failure = f"  FAILED: {done.stderr.decode()[-200:]}" * bool(done.returncode)
        print(f"{wall:6.1f}s{cpu:6.1f}s{'':8}  partwise {command}{failure}", flush=True)


def measure(answers, options):
    start_django()
    user, rows = prepare(answers), []
    print(f"\n{answers:,} answers\n{'wall ms':>7}{'CPU ms':>7}{'queries':>8}")
    for url, wall, cpu, queries in time_pages(user):
        print(f"{wall:7.0f}{cpu:7.0f}{queries:8}  {url[:100]}{'  OVER' * (wall > TARGET_MS)}", flush=True)
        rows.append((wall, url))
    slow = sum(wall > TARGET_MS for wall, _ in rows)
    print(f"{len(rows)} pages, {slow} over {TARGET_MS} ms. Slowest: {max(rows)[0]:.0f} ms, {max(rows)[1]}")
    if not options.no_commands:
        time_commands()


def parser_for(description, sizes):
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--answers", type=int, nargs="+", default=sizes)
    parser.add_argument("--home", type=Path)
    return parser


def at_each_size(measure, options):
    if len(options.answers) > 1:
        # Django's settings are read once in a process.
        for answers in options.answers:
            subprocess.run([sys.executable, *sys.argv, "--answers", str(answers)], check=True)
        return
    with tempfile.TemporaryDirectory() as scratch:
        for name in ("DATABASE_URL", "REDIS_URL", "PARTWISE_URL", "PROLIFIC_API_TOKEN"):
            os.environ.pop(name, None)
        os.environ["PARTWISE_HOME"] = str(Path(options.home or scratch, str(options.answers[0])))
        measure(options.answers[0], options)


if __name__ == "__main__":
    parser = parser_for(__doc__, [3600, 36_000, 360_000, 1_000_000])
    parser.add_argument("--no-commands", action="store_true")
    at_each_size(measure, parser.parse_args())
