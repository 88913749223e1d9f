"""CONTRIBUTING.md's recipe for a question type, followed to the letter."""

import re

import pytest

from analysis import question_types
from annotation.protocols.questions import types
from annotation.protocols.questions.base import Shape
from tests.annotators import Annotator
from tests.designs.recipes import exported_csv, partwise, report_of
from tests.factories import make_study, open_first_round
from tests.services import ROOT
from training.engine import questions

PROTOCOL = """
title: Stars
checks: {count: 0}
questions: [{key: liking, type: stars, label: "How do you like it?"}]
"""


@pytest.fixture
def stars(monkeypatch):
    guide = (ROOT / "CONTRIBUTING.md").read_text()
    code = re.search(r"   ```python\n(.*?)   ```", guide, re.DOTALL)[1]
    names = {"__name__": "stars", "Shape": Shape, "Treatment": question_types.Treatment, "Kind": questions.Kind}
    exec(re.sub(r"(?m)^   ", "", code), names)
    modules = {module.__name__.replace(".", "/") + ".py": module for module in (types, question_types, questions)}
    entries = re.findall(r'\| `(\S+)` \| `(\w+)` \| `"stars": (.*)` \|', guide)
    assert len(entries) == 3
    for path, table, entry in entries:
        monkeypatch.setitem(getattr(modules[path], table), "stars", eval(entry, names))


def test_it_is_asked_exported_imported_combined_and_reported(db, stars, tmp_path):
    study = make_study([2, 2], PROTOCOL)
    round = open_first_round(study, annotators=2)
    for _ in range(2):
        person = Annotator(round.entry_url).start()
        assert "★★★★★" in person.page.text
        for rating in "1245":
            person.until("rate")
            person.submit(liking=rating)
        person.finish()
    assert sorted(row["liking"] for row in exported_csv("study", tmp_path)) == list("11224455")
    make_study(protocol=PROTOCOL, slug="copy", corpus=study.corpus)
    partwise("import_annotations --study copy", tmp_path / "answers.csv")
    assert report_of("copy", tmp_path)["agreement"]["liking"]["metric"] == "ordinal"
    partwise("report copy --output", tmp_path / "report.html")
    assert "Agreement on ratings" in (tmp_path / "report.html").read_text()
    partwise("export copy --labels consensus --output", tmp_path / "consensus.csv")
    assert "liking.uncertainty" in (tmp_path / "consensus.csv").read_text()


def test_every_type_is_in_the_engines_table():
    assert questions.KINDS.keys() == types.TYPES.keys()
