"""Store this version's database, filled with invented data, for later versions to migrate.

    python -m tests.deployment.store

The file is a backup with the study's export added. Once its version is released, it must never change.
"""

import tempfile
import tomllib
import zipfile
from pathlib import Path

from tests.services import ROOT, Installation

STORED = Path(__file__).parent / "stored"
EXPORT = ["export", "invented-study", "--format", "jsonl", "--include", "all"]
FILL = """
from django.test.utils import setup_test_environment
from tests.deployment.world import Annotator, Assignment, populate
setup_test_environment()
halfway = Annotator(populate("invented").round.entry_url).start()
halfway.submit()
Assignment.objects.filter(status="active").update(expires_at="2999-01-01 00:00Z")  # Or the export would change.
"""

if __name__ == "__main__":
    path = STORED / f"{tomllib.loads((ROOT / 'pyproject.toml').read_text())['project']['version']}.zip"
    with tempfile.TemporaryDirectory() as home:
        installation = Installation(home)
        installation.python(FILL)
        installation.run("backup", path)
        with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("export.jsonl", installation.run(*EXPORT).stdout)
    print(path)
