"""A hindsight experiment with three arms."""

import random
from collections import Counter

import pytest

from tests.annotators import Annotator
from tests.designs.recipes import exported_csv, partwise, report_of, texts_file

pytestmark = pytest.mark.django_db


def test_from_the_file_to_the_report(tmp_path):
    partwise("import_texts --corpus stories --kind narrative", texts_file(tmp_path, [2] * 6))
    settings = "--set reveal=[so_far,part,whole] --set reading_seconds=0"
    partwise(f"create_study hindsight --corpus stories --protocol dreams {settings}")
    partwise("plan hindsight --annotators 6 --capacity 4")
    link = partwise("open_round hindsight 1").split()[-1]
    rng = random.Random(0)
    for _ in range(18):
        person = Annotator(link).start()
        # Whoever can see the sad ending from the start is less pleased all along.
        has_hindsight = len(person.page.markers) == 2
        while person.page.kind != "end":
            if person.page.kind == "rate":
                person.submit(pleasantness=str(rng.choice([1, 2]) + (0 if has_hindsight else 3)))
            else:
                person.submit()

    rows = exported_csv("hindsight", tmp_path)
    assert set(Counter((row["text_id"], row["part"], row["reveal"]) for row in rows).values()) == {2}
    assert len({(row["annotator"], row["reveal"]) for row in rows}) == 18
    comparisons = report_of("hindsight", tmp_path)["reveal"]["comparisons"]
    found = {(each["arm"], each["against"]): each["ratings"]["pleasantness"]["difference"] for each in comparisons}
    hindsight, context = found["whole", "so_far"], found["part", "so_far"]
    assert hindsight["value"] == pytest.approx(-3, abs=0.5) and hindsight["high"] < 0
    assert context["value"] == pytest.approx(0, abs=0.5) and context["low"] < context["high"]
