"""The code in docs/api.md, run as it stands against a real server and worker."""

import hashlib
import re
import zipfile
from pathlib import Path

import pandas as pd
import requests

from tests.annotators import Annotator
from tests.services import wait_until

DOCS = Path(__file__).parents[2] / "docs"
TEXTS = {"007": ["=1+1 was on the wall.", "Zoë said “no, never”."], "1e3": ["NA"], "2020": ["-1"]}


def examples(page):
    return re.findall(r"```python\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.S)


def parts_of(answers):
    return answers.sort_values("part").groupby("text_id").text.agg(list).to_dict()


def test_from_an_empty_installation_to_a_dataset_through_the_api(installation, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = "".join(f'{key},"{" ".join(parts)}"\n' for key, parts in TEXTS.items())
    Path("dreams.csv").write_text(f"id,text\n{lines}", encoding="utf-8")
    installation.run("createsuperuser", "--noinput", "--username", "researcher", "--email", "researcher@example.org")
    token = installation.run("token", "researcher").stdout.split()[-1]
    notebook = {"url": installation.url, "token": token, "slug": "pilot", "path": "answers.csv"}
    three_lines, start, finish = examples("api.md")
    assert len(three_lines.splitlines()) == 3

    with installation.serve("--processes", 1):
        exec(start.replace('"checks.count=1"', '"checks.count=1", "reading_seconds=0"'), notebook)
        with requests.Session() as browser:
            assert Annotator(notebook["link"], browser).start().finish().code == notebook["first"]["codes"]["done"]
        exec(finish, notebook)
        exec(three_lines, notebook)
        call = notebook["call"]
        job = call("POST", "datasets/", json={"study": "pilot", "labels": "majority", "background": True}).json()
        wait_until(lambda: call("GET", f"jobs/{job['id']}/").json()["finished"])
        frozen = call("GET", f"jobs/{job['id']}/").json()["result"]["dataset"]
        assert call("GET", f"datasets/{frozen}/").json()["rows"] == 4
        exported = call("GET", "studies/pilot/export.csv").content
        notebook["session"].close()

    assert parts_of(notebook["answers"]) == TEXTS
    assert exported.decode().splitlines() == installation.run("export", "pilot").stdout.splitlines()
    with zipfile.ZipFile("pilot.zip") as archive:
        archive.extractall()
    assert hashlib.sha256(Path("answers.jsonl").read_bytes()).hexdigest() == notebook["dataset"]["sha256"]
    assert "4 answers were given by annotators" in Path("README.md").read_text(encoding="utf-8")
    exec(*examples("exports.md"), notebook | {"pd": pd}, read := {})
    assert parts_of(read["answers"]) == TEXTS | {"007": [f"'{TEXTS['007'][0]}", TEXTS["007"][1]], "2020": ["'-1"]}
