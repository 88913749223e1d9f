"""A crowd gives five opinions on every text, and a later round adds more where wanted."""

from collections import Counter

import pytest

from annotation.models import Assignment
from tests.annotators import Annotator
from tests.designs.recipes import exported_csv, partwise, report_of, texts_file

pytestmark = pytest.mark.django_db


def test_from_the_file_to_the_report(tmp_path, admin_client):
    partwise("import_texts --corpus stories --kind narrative", texts_file(tmp_path, [2] * 4))
    partwise("create_study crowd --corpus stories --protocol dreams --set reading_seconds=0")
    partwise("plan crowd --annotators 5 --capacity 4")
    link = partwise("open_round crowd 1").split()[-1]
    crowd = [Annotator(link).start() for _ in range(10)]
    assert "no place left" in Annotator(link).arrive().text
    assert len({person.finish().code for person in crowd}) == 1

    # The first batch's texts, which the first five have had.
    wanted = sorted({f"t{text}" for page in crowd[0].seen for text, _ in page.markers})
    (tmp_path / "ids.txt").write_text("\n".join(wanted))
    partwise("plan crowd --more 2 --texts", tmp_path / "ids.txt")
    link = partwise("open_round crowd 2").split()[-1]
    assert "no new texts for you" in Annotator(link, prolific_id=crowd[0].prolific_id).arrive().text
    Annotator(link, prolific_id=crowd[-1].prolific_id).start().finish()

    opinions = {(row["text_id"], row["annotator"]) for row in exported_csv("crowd", tmp_path)}
    assert Counter(text for text, _ in opinions) == {f"t{n}": 5 + (f"t{n}" in wanted) for n in range(4)}
    report = report_of("crowd", tmp_path)
    assert sum(report["label_counts"]["emotion"].values()) == 44 and abs(report["agreement"]["emotion"]["alpha"]) < 0.5
    assert (
        "same choice as partner"
        in admin_client.get(f"/admin/studies/crowd/review/{Assignment.objects.latest('pk').pk}/").text
    )
    assert "2 of 2</b> complete batches" in admin_client.get("/admin/studies/crowd/rounds/1/").text
