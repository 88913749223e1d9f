"""Store this version's busy installation, for later versions to carry on from.

    python -m tests.deployment.store_busy

The zip holds the data folder, a backup of it, and what this version made of them: its exports, its model's predictions,
and the pages that each unfinished annotator had still to see. Once its version is released, it must never change.
"""

import json
import sqlite3
import tempfile
import tomllib
import zipfile
from contextlib import closing
from pathlib import Path

from tests.services import ROOT, Installation

STORED_BUSY = Path(__file__).parent / "stored" / "busy"
STUDIES = ("moods", "people", "imported")
NEW_TEXTS = [{"id": "new", "parts": ["I lost my keys.", "Then my sister found them."]}]
SET_UP = """
from django.test.utils import setup_test_environment
setup_test_environment()
"""
FILL = f"""{SET_UP}
from tests.deployment.busy import populate
populate()
"""
CARRY_ON = f"""{SET_UP}
import json
from annotation.models import Assignment
from tests.annotators import Annotator
from tests.deployment.busy import trail
trails = dict()
for assignment in Assignment.objects.filter(status="active").order_by("pk"):
    person = Annotator("", prolific_id=str(assignment.pk))
    person.fetch(f"/a/{{assignment.token}}/")
    trails[assignment.pk] = trail(person)
print(json.dumps(trails))
"""


def exports(installation):
    commands = {slug: [slug, "--include", "all"] for slug in STUDIES}
    commands["adjudicated"] = ["imported", "--labels", "adjudicated"]
    printed = {name: installation.run("export", *words, "--format", "jsonl").stdout for name, words in commands.items()}
    return {name: list(map(json.loads, lines.splitlines())) for name, lines in printed.items()}


def predictions(installation):
    path = installation.home / "new.jsonl"
    path.write_text("\n".join(map(json.dumps, NEW_TEXTS)))
    return list(map(json.loads, installation.run("predict", 1, path).stdout.splitlines()))


def store(installation, archive):
    home = installation.home
    installation.python(FILL)
    installation.run("backup", home / "backup.zip")
    archive.write(home / "backup.zip", "backup.zip")
    with closing(sqlite3.connect(home / "partwise.sqlite3")) as database:
        database.execute("VACUUM INTO ?", [str(home / "copy.sqlite3")])
    archive.write(home / "copy.sqlite3", "home/partwise.sqlite3")
    for upload in filter(Path.is_file, (home / "uploads").rglob("*")):
        archive.write(upload, "home" / upload.relative_to(home))
    expected = {"exports": exports(installation), "predictions": predictions(installation)}
    expected["trails"] = json.loads(installation.python(CARRY_ON))
    archive.writestr("expected.json", json.dumps(expected))


if __name__ == "__main__":
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    STORED_BUSY.mkdir(exist_ok=True)
    path = STORED_BUSY / f"{version}.zip"
    with tempfile.TemporaryDirectory() as home, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        store(Installation(home), archive)
    print(path)
