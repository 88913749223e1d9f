"""Each speaker's emotion in conversations of several people."""

import pytest

from tests.annotators import Annotator
from tests.designs.recipes import exported_csv, partwise, report_of

pytestmark = pytest.mark.django_db

SPEAKERS = ["Host", "Guest", "Cook", "Host", "Guest"]
FEELINGS = {"Host": "joy", "Guest": "anger", "Cook": "fear"}


def test_from_the_file_to_the_report(tmp_path):
    lines = ["id,speaker,text"]
    for text in range(3):
        lines += [f"t{text},{name},T{text}P{part}X Well." for part, name in enumerate(SPEAKERS, 1)]
    (tmp_path / "talks.csv").write_text("\n".join(lines))
    partwise("import_texts --corpus talks --kind conversation", tmp_path / "talks.csv")
    partwise("create_study talks --corpus talks --protocol conversations --set reading_seconds=0")
    partwise("plan talks --annotators 3")
    link = partwise("open_round talks 1").split()[-1]
    for _ in range(3):
        person = Annotator(link).start()
        while person.until("rate").kind == "rate":
            _, part = person.page.markers[-1]
            feeling = FEELINGS[SPEAKERS[part - 1]]
            assert person.page.untouched().get("emotion") == ([feeling] if part > 3 else None)
            person.submit(emotion=feeling)

    rows = exported_csv("talks", tmp_path)
    assert len(rows) == 45 and {row["experiencer"]: row["emotion"] for row in rows} == FEELINGS
    report = report_of("talks", tmp_path)
    assert report["agreement"]["emotion"]["alpha"] == 1 and report["label_counts"]["emotion"]["fear"] == 9
