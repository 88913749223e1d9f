"""A reading study in German, through an open link. Its protocol is the one in the docs."""

import re

import pytest

from tests.annotators import Annotator
from tests.designs.recipes import exported_csv, partwise, report_of
from tests.services import ROOT

pytestmark = pytest.mark.django_db


def test_from_the_file_to_the_report(tmp_path):
    protocol = re.search(r"```yaml\n(title: Wie.*?)```", (ROOT / "docs/designs.md").read_text(), re.S)[1]
    (tmp_path / "lesen.yaml").write_text(protocol)
    stories = [f"g{n};T{n}P1X kam am 3. Mai z. B. spät. T{n}P2X hörte Schritte. T{n}P3X schrie." for n in range(2)]
    (tmp_path / "geschichten.csv").write_text("\n".join(["id;text", *stories]), encoding="utf-8-sig")
    partwise("import_texts --corpus geschichten --kind narrative --language de", tmp_path / "geschichten.csv")
    partwise("create_study lesen --corpus geschichten --protocol", tmp_path / "lesen.yaml")
    partwise("plan lesen --annotators 3")
    link = partwise("open_round lesen 1").split()[-1]
    for number in range(3):
        reader = Annotator.at(link)
        welcome = reader.arrive().text
        assert "Ich bin mindestens 18 Jahre alt" in welcome and "freiwillig" in welcome
        while reader.page.kind != "end":
            if reader.page.kind == "rate":
                assert "100 = äußerst" in reader.page.text
                reader.submit(spannung=str(30 * reader.page.markers[-1][1] + number))
            elif reader.page.kind == "confidence":
                assert '<hr><p class="ends"><span>0 = überhaupt nicht' in reader.page.text
                reader.submit(gefallen=str(reader.page.markers[-1][0] + 2))
            else:
                reader.submit(lesen="seltener")
        assert "Sie sind fertig" in reader.page.text
        assert not any("Prolific" in page.text for page in reader.seen)

    rows = exported_csv("lesen", tmp_path)
    assert len(rows) == 18 and {(row["text_id"], row["gefallen"]) for row in rows} == {("g0", "2"), ("g1", "3")}
    report = report_of("lesen", tmp_path)
    assert 0.99 < report["agreement"]["spannung"]["alpha"] < 1 == report["agreement"]["gefallen"]["alpha"]
    assert "seltener" not in str([rows, report])
    assert partwise("export lesen --table questionnaire --output", tmp_path / "readers.csv") == ""
    assert (tmp_path / "readers.csv").read_text().count("seltener") == 3
