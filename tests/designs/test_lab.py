"""A lab of five labels a whole corpus, three to a text, over several sittings."""

from collections import Counter

import pytest

from tests.annotators import Annotator
from tests.designs.recipes import exported_csv, partwise, report_of, texts_file

pytestmark = pytest.mark.django_db
NAMES = ["Ada", "Ben", "Cleo", "Dev", "Emre"]


def test_from_the_file_to_the_report(tmp_path):
    partwise("import_texts --corpus stories --kind narrative", texts_file(tmp_path, [2] * 8))
    partwise("create_study lab --corpus stories --protocol dreams --set recruiting=team --set reading_seconds=0")
    partwise("plan lab --annotators 3 --capacity 4")
    partwise("open_round lab 1")
    links = dict(line.split("\t") for line in partwise("invite lab", *NAMES).splitlines())

    # Each sitting is in a new browser, and ends after a few pages, wherever that is.
    pages, working = Counter(), list(NAMES)
    while working:
        for name in list(working):
            sitting = Annotator.at(links[name])
            sitting.arrive()
            for _ in range(7):
                if sitting.page.kind == "end":
                    working.remove(name)
                    break
                pages[sitting.page.kind] += 1
                if sitting.page.kind == "rate":
                    text, _ = sitting.page.markers[0]
                    sitting.submit(emotion="joy" if text < 4 else "fear")
                else:
                    sitting.submit()
    assert (pages["consent"], pages["instructions"], pages["between"], pages["rate"]) == (5, 5, 12 - 5, 48)

    rows = exported_csv("lab", tmp_path)
    opinions = {(row["text_id"], row["annotator"]) for row in rows}
    assert len(rows) == 48 and Counter(text for text, _ in opinions) == {f"t{n}": 3 for n in range(8)}
    assert len({who for _, who in opinions}) == 5
    report = report_of("lab", tmp_path)
    assert report["agreement"]["emotion"]["alpha"] == 1 and report["label_counts"]["emotion"]["joy"] == 24
    assert not any(name in str([rows, report]) for name in NAMES)
