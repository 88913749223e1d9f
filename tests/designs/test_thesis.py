"""The thesis's own study: screened and ranked dreams, single batches and pairs, through Prolific."""

import json
from collections import Counter

import pytest

from tests.annotators import Annotator
from tests.designs.recipes import exported_csv, partwise, report_of, texts_file

pytestmark = pytest.mark.django_db


def test_from_the_file_to_the_report(tmp_path):
    (tmp_path / "triggers.txt").write_text("T1P2X\n")
    (tmp_path / "nrc.txt").write_text("house\tjoy\t1\nsister\ttrust\t1\n")
    lists = ["--blocklist", tmp_path / "triggers.txt", "--lexicon", tmp_path / "nrc.txt"]
    dreams = texts_file(tmp_path, [3, 4, 11, *[8] * 13])
    partwise("import_texts --corpus dreams --kind narrative --min-parts 4 --max-parts 10 --top 12", dreams, *lists)
    partwise("create_study thesis --corpus dreams --protocol dreams --set reading_seconds=0")
    rounds = json.loads(partwise("plan thesis --paired 1 --rounds 2 --json"))["rounds"]
    batches = [batch for round in rounds for batch in round["batches"]]
    assert sorted((batch["parts"], batch["seats"]) for batch in batches) == [(24, 1), (24, 1), (48, 2)]
    for round in rounds:
        link = partwise(f"open_round thesis {round['number']}").split()[-1]
        for _ in range(sum(batch["seats"] for batch in round["batches"])):
            person = Annotator(link).start()
            while person.until("rate").kind == "rate":
                person.submit(emotion="fear" if person.page.markers[-1][1] > 4 else "neutral")
            assert person.page.code and [page.kind for page in person.seen].count("check") == 2

    rows = exported_csv("thesis", tmp_path)
    assert Counter(Counter(row["text_id"] for row in rows).values()) == {8: 6, 16: 6}
    assert all((row["prefilled"] == "True") == (row["part"] != "1") for row in rows)
    report = report_of("thesis", tmp_path)
    assert report["agreement"]["emotion"]["alpha"] == 1 and report["label_counts"]["emotion"]["fear"] == 72
