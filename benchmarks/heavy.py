"""How long annotators wait while a researcher does each large action, and how much memory that takes.

It is a scenario of `benchmarks.bench`. Annotators work in the study that is acted on, once it is open, and in another.
"""

import csv
import json
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from typing import NamedTuple
from urllib.parse import urlsplit

from benchmarks.peers import material, visitors
from benchmarks.peers.driver import waits_during
from benchmarks.peers.sites import Site
from tests.services import program

LARGEST_FILE = 299_000_000
QUICKLY = ["--protocol=dreams", "--set=reading_seconds=0", "--set=checks.count=0"]
# What has no command. The admin and the API call the same functions.
RULES = """
from annotation.models import Study
from annotation.people.erasure import delete_study, erase
from annotation.review import assessing, decisions
from corpora.deleting import delete_corpus
from corpora.models import Corpus
from results.datasets.freezing import freeze
busy = Study.objects.get(slug="busy")
"""


class Measured(NamedTuple):
    action: str
    seconds: float
    megabytes: float
    longest_wait: float
    errors: dict


def rule(code):
    return ["shell", "--no-imports", "-c", RULES + code]


def write_texts(path):
    """As large as a file may be."""
    sentences = [sentence for batch in material.batches() for text in batch for sentence in text]
    size = 0
    with path.open("w") as file:
        for number in count():
            start = number * 7 % (len(sentences) - 7)
            text = " ".join([*sentences[start : start + 7], f"That was night {number}."])
            size += file.write(json.dumps({"id": number, "text": text}) + "\n")
            if size > LARGEST_FILE:
                return


def write_answers(path, exported):
    """As many rows as a file may have: each of the million, and a copy of it that does not count."""
    columns = ["text_id", "part", "emotion", *material.APPRAISALS, "confidence", "seconds"]
    with exported.open(encoding="utf-8-sig", newline="") as source, path.open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["annotator", "status", *columns])
        for row, _ in zip(csv.DictReader(source), range(1_000_000), strict=False):
            cells = [row[column] for column in columns]
            table.writerow([row["annotator"], "finished", *cells])
            table.writerow([f"{row['annotator']}-twin", "excluded", *cells])


def measure(installation, elsewhere, folder):
    """The installation is being served, and holds the study `million`. `elsewhere` is an open round."""
    sites = [elsewhere]

    def act(action, *arguments):
        # A child's peak starts from its parent's, so a small parent reports it.
        command = [program("time"), "--format=%M", f"--output={folder / 'peak'}", *installation.command(*arguments)]
        start = time.perf_counter()
        with ThreadPoolExecutor(1) as thread, open(folder / "printed", "w") as printed:
            options = {"env": installation.env, "stdout": printed, "stderr": subprocess.PIPE, "text": True}
            running = thread.submit(subprocess.run, command, **options)
            waits, errors = waits_during(visitors.Partwise, sites, running.done)
        assert running.result().returncode == 0, running.result().stderr
        megabytes = int((folder / "peak").read_text()) * 1024 / 1e6
        return Measured(action, time.perf_counter() - start, megabytes, max(waits), dict(errors))

    for slug in ("busy", "spare"):
        installation.run("create_study", slug, "--corpus", "million", *QUICKLY)
    installation.run("plan", "spare")
    installation.run("create_study", "team", "--corpus", "million", *QUICKLY, "--set=recruiting=team")
    yield act("invite 1,000 people", "invite", "team", *(f"Member {number}" for number in range(1000)))
    yield act("delete a planned study", *rule("delete_study(Study.objects.get(slug='spare'))"))
    yield act("plan", "plan", "busy", "--rounds", 2)
    yield act("open a round", "open_round", "busy", 1)
    sites.append(Site(installation.port, urlsplit((folder / "printed").read_text().split()[-1]).path))
    yield act("discard a plan", "plan", "busy", "--discard")
    yield act("export", "export", "million", "--output", folder / "million.csv")
    write_answers(folder / "answers.csv", folder / "million.csv")
    yield act("import 2,000,000 answers", "import_annotations", folder / "answers.csv", "--study", "busy")
    yield act("freeze a dataset", *rule("freeze(busy)"))
    yield act("erase someone", *rule("erase(busy.annotators.filter(outside_id='').first(), answers=True)"))
    yield act("report", "report", "busy", "--format", "json")
    yield act("plan --more", "plan", "busy", "--more", 1000)
    yield act(
        "assess, and accept all", *rule("assessing.assess(busy); decisions.accept_unremarkable(busy, None, None)")
    )
    yield act("backup", "backup", folder / "backup.zip")
    write_texts(folder / "texts.jsonl")
    yield act("import 300 MB of texts", "import_texts", folder / "texts.jsonl", "--corpus=huge", "--kind=narrative")
    yield act("delete a corpus", *rule("delete_corpus(Corpus.objects.get(name='huge'))"))
