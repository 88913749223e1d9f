"""Setting up and starting each peer on loopback. Each function yields a Site."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import requests

from benchmarks.peers import material
from tests.services import ROOT, Process, free_port, listening, wait_until

HERE = Path(__file__).parent
PACKAGES = {"otree": ["otree==6.0.15", "psycopg2-binary"], "potato": ["potato-annotation==2.12.1", "gunicorn"]}


class Site(NamedTuple):
    port: int
    entry: str = ""
    load_seconds: float | None = None
    export: object = None


def environment(name):
    """A peer's own virtual environment, made on first use. Returns its folder of programs."""
    folder = Path(os.environ.get("PARTWISE_BENCH_PEERS", ROOT / "benchmarks/.work")) / name
    if not (folder / "ready").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "--quiet", *PACKAGES[name]], check=True)
        (folder / "ready").touch()
    return folder / "bin"


def timed(action):
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


@contextmanager
def otree(folder, database_url):
    programs, port, key = environment("otree"), free_port(), secrets.token_hex()
    shutil.copytree(HERE / "otree_site", folder)
    env = os.environ | {"OTREE_PRODUCTION": "1", "OTREE_AUTH_LEVEL": "STUDY", "OTREE_REST_KEY": key}
    env |= {"DATABASE_URL": database_url, "PYTHONPATH": str(HERE), "PATH": f"{programs}:{os.environ['PATH']}"}
    subprocess.run(["otree", "resetdb", "--noinput"], cwd=folder, env=env, check=True, capture_output=True)

    def api(method, path, **options):
        url = f"http://127.0.0.1:{port}/api/{path}"
        requests.request(method, url, headers={"otree-rest-key": key}, timeout=300, **options).raise_for_status()

    with Process(["otree", "prodserver", f"127.0.0.1:{port}"], lambda: listening(port), cwd=folder, env=env):
        session = {"session_config_name": "progress", "room_name": "lobby", "num_participants": len(material.batches())}
        seconds = timed(lambda: api("POST", "sessions", json=session))
        yield Site(port, "/room/lobby", seconds, lambda: api("GET", "export_app", params={"app": "progress"}))


def potato_files(folder):
    """Potato has no growing text, so each prefix is an item, and each batch a group of items."""
    groups, items = [], []
    for number, batch in enumerate(material.batches()):
        steps = [{"id": f"b{number}s{n}", "text": text} for n, (text, _) in enumerate(material.prefixes(batch))]
        groups.append({"name": f"batch{number}", "instances": [step["id"] for step in steps]})
        items += steps
    scale = {"annotation_type": "likert", "size": 5, "min_label": "not at all", "max_label": "extremely"}
    schemes = {"emotion": {"annotation_type": "radio", "labels": material.EMOTIONS}}
    schemes |= dict.fromkeys(material.APPRAISALS, scale)
    config = {
        "annotation_task_name": "Progress",
        "task_dir": ".",
        "output_annotation_dir": "answers",
        "data_files": ["items.jsonl"],
        "item_properties": {"id_key": "id", "text_key": "text"},
        "annotation_schemes": [{"name": key, "description": key, **scheme} for key, scheme in schemes.items()],
        "login": {"type": "url_direct", "url_argument": "PROLIFIC_PID"},
        "secret_key": secrets.token_hex(),
        "assignment_strategy": "batch",
        "num_annotators_per_item": 1,
        "batch_assignment": {"auto_assign_annotators": True, "groups": groups},
    }
    folder.mkdir()
    (folder / "items.jsonl").write_text("\n".join(map(json.dumps, items)))
    (folder / "config.yaml").write_text(json.dumps(config))


@contextmanager
def potato(folder):
    """It loads its texts as it starts, and allows one process only."""
    potato_files(folder)
    port, app = free_port(), "potato.flask_server:create_app('config.yaml')"
    command = [environment("potato") / "gunicorn", "-b", f"127.0.0.1:{port}", "--threads", 8, "--timeout", 300, app]
    with Process(command, lambda: listening(port), cwd=folder):
        yield Site(port, "/", timed(lambda: requests.get(f"http://127.0.0.1:{port}/", timeout=300)))


@contextmanager
def bare(database_url):
    port, env = free_port(), os.environ | {"DATABASE_URL": database_url}
    subprocess.run([sys.executable, "bare.py"], cwd=HERE, env=env, check=True)
    options = ["--interface", "wsgi", "--workers", 2, "--blocking-threads", 1, "--port", port, "bare:application"]
    with Process([sys.executable, "-m", "granian", *options], lambda: listening(port), cwd=HERE, env=env):
        wait_until(lambda: requests.get(f"http://127.0.0.1:{port}/1", timeout=60).ok)
        yield Site(port)
