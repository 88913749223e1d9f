"""Exports, imports and API lists over HTTP, against `partwise serve` on a scratch data folder.

    python benchmarks/export.py [--answers 1000000] [--keep FOLDER | --postgresql]

Each figure is the median of five runs, or one run on the large study. Memory is read from /proc, so it needs Linux.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import requests

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))

from tests.services import Installation, postgres_server  # noqa: E402

SMALL = 20_000
RESEARCHER = """
from django.contrib.auth.models import User
from annotation.models import Study
user = User.objects.get_or_create(username="benchmark", is_staff=True)[0]
for study in Study.objects.all():
    study.members.add(user)
    study.corpus.members.add(user)
"""
LISTS = [
    *("corpora/", "texts/", "texts/?corpus=big", "texts/?corpus=small", "texts/?corpus=big&status=rejected"),
    *("texts/?text_id=t3000", "studies/", "rounds/", "rounds/?study=big", "annotators/?study=big", "assignments/"),
    *("assignments/?study=big&round=2", "assignments/?study=big&status=excluded", "assignments/?limit=500"),
    *("progressions/?study=big", "progressions/?study=big&limit=500", "progressions/?study=big&text_id=t3000"),
    *("datasets/", "jobs/", "corpora/1/", "rounds/2/", "assignments/5000/"),
]


class Client:
    def __init__(self, installation, server):
        self.session, self.url, self.pid = requests.Session(), f"{installation.url}/api/v1/", server.popen.pid
        self.session.headers["Authorization"] = f"Token {installation.run('token', 'benchmark').stdout.strip()}"

    def get(self, path, after_each=lambda: None):
        with self.session.get(self.url + path, stream=True) as response:
            response.raise_for_status()
            for _ in response.iter_content(1 << 20):
                after_each()

    def post(self, path, **arguments):
        self.session.post(self.url + path, **arguments).raise_for_status()

    def processes(self):
        """The server's processes, each as the fields of its /proc/PID/stat that follow the name."""
        found = subprocess.run(["ps", "-o", "pid=", "-s", str(self.pid)], capture_output=True, text=True).stdout
        return [Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split() for pid in found.split()]

    def megabytes(self):
        return max(int(fields[21]) for fields in self.processes()) * 4096 / 1e6

    def cpu_seconds(self):
        return sum(int(fields[11]) + int(fields[12]) for fields in self.processes()) / 100

    def measure(self, name, work, runs=5, rows=0):
        if runs > 1:
            work()
        seconds, cpu = [], self.cpu_seconds()
        for _ in range(runs):
            start = time.perf_counter()
            work()
            seconds.append(time.perf_counter() - start)
        wall, cpu = statistics.median(seconds), (self.cpu_seconds() - cpu) / runs
        rate = f"{rows / wall:>10,.0f} rows/s" if rows else ""
        print(f"{name:<52}{wall:>8.3f} s{cpu:>8.3f} s of server CPU{rate}", flush=True)


def import_parts(client):
    lines = (ROOT / "partwise/samples/dreams.jsonl").read_text(encoding="utf-8").splitlines()
    sentences = [part for line in lines for part in json.loads(line)["text"].split(". ")[:-1]]
    texts = [
        {"id": n, "text": " ".join(f"{sentences[(n * 7 + k) % len(sentences)]} on day {n}." for k in range(5))}
        for n in range(SMALL // 5)
    ]
    file = "\n".join(map(json.dumps, texts))

    def upload():
        form = {"corpus": f"import-{time.time_ns()}", "kind": "narrative"}
        client.post("imports/", data=form, files={"files": ("texts.jsonl", file)})

    client.measure(f"Split and import {SMALL:,} parts", upload)


def watch_memory(client, name, pause):
    seen = [client.megabytes()]

    def look():
        time.sleep(pause)
        seen.append(client.megabytes())

    client.get("studies/big/export.csv", look)
    print(f"Server memory, {name}: {seen[0]:.0f} MB before, {max(seen):.0f} MB at most", flush=True)


def main(home, answers, **settings):
    installation = Installation(home, **settings)
    if not (installation.home / "partwise.sqlite3").exists():
        for slug, size in [("big", answers), ("small", SMALL)]:
            seed = [sys.executable, ROOT / "benchmarks/seed.py", str(size), "--slug", slug]
            subprocess.run(seed, env=installation.env, check=True)
    installation.python(RESEARCHER)
    with installation.serve("--no-worker", "--processes", 1) as server:
        client = Client(installation, server)
        client.measure(f"Export {SMALL:,} rows as csv", lambda: client.get("studies/small/export.csv"), rows=SMALL)
        watch_memory(client, f"while a reader takes {answers:,} rows at 10 MB/s or less", 0.1)
        for form in ("jsonl", "xlsx", "parquet", "csv?labels=majority", "csv?labels=confident"):
            path = f"studies/small/export.{form}"
            client.measure(f"Export {SMALL:,} rows as {form}", lambda path=path: client.get(path), rows=SMALL)
        client.measure(f"Export {answers:,} rows as csv", lambda: client.get("studies/big/export.csv"), 1, answers)
        frozen = {"study": "big"}
        client.measure(f"Freeze {answers:,} rows", lambda: client.post("datasets/", json=frozen), 1, answers)
        import_parts(client)
        for path in LISTS:
            client.measure(path, lambda path=path: client.get(path))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--answers", type=int, default=1_000_000, help="in the large study; at least 200,000")
    parser.add_argument("--keep", metavar="FOLDER", help="seed this folder once, and use it again")
    parser.add_argument("--postgresql", action="store_true", help="on a server of its own, whose CPU is not counted")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if options.postgresql:
            with postgres_server() as database:
                main(scratch, options.answers, DATABASE_URL=database.url)
        else:
            main(options.keep or scratch, options.answers)
