"""The commands as a researcher runs them, each in its own process."""

import csv
import io
import json
import re
import stat
import subprocess
import sys
import zipfile
from collections import defaultdict

import pytest
import requests

from tests.annotators import Annotator
from tests.services import ROOT, Installation, Process, listening


def run_study(installation, file, kind, protocol):
    """Import, plan, annotate one paired batch over HTTP, and compare the export with the imported texts."""
    installation.run("import_texts", file, "--corpus", kind, "--kind", kind, "--min-parts", 4, "--max-parts", 10)
    texts = map(json.loads, installation.run("export_texts", "--corpus", kind).stdout.splitlines())
    kept = {text["id"]: text["parts"] for text in texts if text["status"] == "kept"}
    installation.run("create_study", kind, "--corpus", kind, "--protocol", protocol, "--set", "reading_seconds=0")
    rounds = json.loads(installation.run("plan", kind, "--paired", 2, "--rounds", 3, "--json").stdout)["rounds"]
    assert sorted(key for round in rounds for batch in round["batches"] for key in batch["texts"]) == sorted(kept)
    link = installation.run("open_round", kind, 1).stdout.split()[-1]

    with requests.Session() as browser:
        people = [Annotator(link, browser).start() for _ in range(3)]
        assert all(person.finish().code for person in people[:2])
        people[2].submit()
    export = installation.run("export", kind)
    assert "Left out: 1" in export.stderr
    assert not any(person.prolific_id in export.stdout or person.session_id in export.stdout for person in people)
    progressions = defaultdict(list)
    for row in csv.DictReader(io.StringIO(export.stdout.removeprefix("\ufeff"))):
        progressions[row["annotator"], row["text_id"]].append(row["text"].removeprefix("'"))
    assert sorted(key for _, key in progressions) == sorted(rounds[0]["batches"][0]["texts"] * 2)
    assert all(parts == [part.removeprefix("'") for part in kept[key]] for (_, key), parts in progressions.items())
    return kept


def test_real_dreams_and_chats_go_through_a_whole_study(installation, reference_data, tmp_path):
    subprocess.run([sys.executable, reference_data / "maia/convert.py", tmp_path], check=True)
    with installation.serve("--no-worker") as server:
        assert len(run_study(installation, reference_data / "dreambank/norms-f.tsv", "narrative", "dreams")) > 250
        assert len(run_study(installation, tmp_path / "texts.jsonl", "dialogue", "dialogues")) == 72
        assert "PROLIFIC_PID" not in server.output() and "Traceback" not in server.output()


@pytest.mark.parametrize(
    ("arguments", "settings", "reason"),
    [
        (["export", "nothing"], {}, "There is no study 'nothing'"),
        (["create_study", "s", "--corpus", "c", "--protocol", "dream"], {}, "neither a file nor one of dreams"),
        (["plan", "s"], {"PARTWISE_URL": "example.org"}, "PARTWISE_URL is 'example.org'"),
        (["plan", "s"], {"DATABASE_URL": "mysql://localhost/db"}, "DATABASE_URL must look like"),
    ],
)
def test_bad_input_exits_with_one_paragraph(arguments, settings, reason, installation):
    installation.env |= settings
    result = installation.run(*arguments, check=False)
    assert result.returncode and not result.stdout and reason in result.stderr and result.stderr.count("\n") == 1


def test_the_web_process_loads_no_heavy_library(installation):
    code = "import sys, partwise.wsgi, partwise.urls; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], env=installation.env, cwd=ROOT, capture_output=True, text=True
    )
    assert "annotation.work.views.work" in loaded.stdout.split()
    assert not {"torch", "transformers", "pandas", "scipy", "sklearn", "numpy"} & set(loaded.stdout.split())


def test_the_demo_runs_from_a_wheel_outside_the_checkout_and_again(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    assert (tmp_path / "site/partwise/locale/de/LC_MESSAGES/django.mo").exists()
    site = Installation(tmp_path / "home", PYTHONPATH=str(tmp_path / "site"), DATABASE_URL="postgres://unused/none")
    command, passwords = [sys.executable, "-m", "partwise", "demo", "--port", site.port], set()
    for _ in range(2):
        demo = Process(command, env=site.env, cwd=tmp_path)
        demo.ready = lambda demo=demo: "Password" in demo.output()
        with demo, requests.Session() as browser:
            links = re.findall(r"http\S+PROLIFIC_PID\S+", demo.output())
            titles = [re.search("<h1>(.*)</h1>", browser.get(link).text)[1] for link in links]
            assert titles[:2] == ["How does the dreamer feel?", "How does the customer feel?"]
            assert titles[2:] == ["Who feels what?", "How does each speaker feel?"]
            assert "personal link brings" in browser.get(re.search(r"In a team +(\S+)", demo.output())[1]).text
            assert browser.get(f"{site.url}/static/annotation/pages.css").ok
            password = re.search(r"Password: +(\S+)", demo.output())[1]
            login = {"username": "admin", "password": password, "csrfmiddlewaretoken": browser.cookies["csrftoken"]}
            assert "simulated-dreams" in browser.post(f"{site.url}/admin/login/?next=/admin/", login).text
            passwords.add(password)
            taken = subprocess.run(list(map(str, command)), env=site.env, cwd=tmp_path, capture_output=True, text=True)
            assert taken.returncode and "Cannot listen" in taken.stderr
        assert not listening(site.port)
    assert len(passwords) == 2 and [path.name for path in site.home.iterdir()] == ["demo"]
    assert stat.S_IMODE((site.home / "demo/secret-key").stat().st_mode) == 0o600
