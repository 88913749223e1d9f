import json
import zipfile

import pytest

from tests.deployment.store import EXPORT, STORED

CARRY_ON = """
from django.test.utils import setup_test_environment
from annotation.models import Assignment
from tests.annotators import Annotator
setup_test_environment()
halfway, person = Assignment.objects.get(status="active"), Annotator("")
person.fetch(f"/a/{halfway.token}/")
print(person.finish().code == halfway.round.codes["done"], halfway.answers.count())
"""


@pytest.mark.parametrize("path", sorted(STORED.glob("*.zip")) or [STORED / "missing"], ids=lambda path: path.stem)
def test_a_stored_database_migrates_with_its_export_unchanged(path, installation):
    """If this fails for a version that is not released yet, store it again: python -m tests.deployment.store"""
    installation.run("restore", path)
    with zipfile.ZipFile(path) as archive:
        before = list(map(json.loads, archive.read("export.jsonl").splitlines()))
    after = list(map(json.loads, installation.run(*EXPORT).stdout.splitlines()))
    # A later version may add columns.
    assert len(before) == 13 and [{key: row[key] for key in before[0]} for row in after] == before
    assert installation.python(CARRY_ON) == "True 6"
