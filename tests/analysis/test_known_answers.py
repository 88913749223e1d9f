"""Published figures, and figures from other software."""

import csv

import pytest

from corpora.readers.files import load
from results.importing import xenvent
from tests.analysis.made_up import by_annotator, choice, report_of, scale

TABLE_1 = {
    "anger": (259, 336),
    "disgust": (73, 87),
    "fear": (173, 220),
    "joy": (181, 265),
    "no_emotion": (223, 269),
    "other": (102, 117),
    "sadness": (320, 423),
    "shame": (282, 325),
}
WRITER = {
    "pleasantness": (0.640844, 0.810937, 0.826272),
    "suddenness": (0.272742, 0.294940, 0.481237),
    "understand": (-0.004486, 0.046032, 0.396823),
}


@pytest.fixture(scope="module")
def release(reference_data):
    return xenvent.find(load(reference_data / "x-envent" / "x-enVENT.zip"))


def test_the_papers_table_1_comes_out(release):
    rows = xenvent.convert(release, adjudicated=True).rows
    options = sorted({label for row in rows for label in row["emotion"]})
    report = report_of(rows, [choice(options=options, kind="multiple")], merge="paper")
    found = report["labels"]["emotion"]
    assert (report["sample"]["texts"], report["sample"]["answers"]) == (720, 1329)
    assert {label: (found["texts"]["counts"][label], count) for label, count in found["counts"].items()} == TABLE_1


def test_agreement_on_the_writer_matches_other_software(release):
    rows = xenvent.convert(release).rows
    report = report_of([row for row in rows if row["experiencer"] == "writer"], [scale(key) for key in WRITER])
    pair = report["pairs"]["listed"][0]
    assert (len(rows), report["sample"]["answers"], pair["annotators"]) == (4487, 2725, ["A", "B"])
    for key, expected in WRITER.items():
        alphas = report["agreement"][key]["alphas"]
        found = (alphas["ordinal"]["value"], alphas["interval"]["value"], pair["pearson"][key]["value"])
        assert found == pytest.approx(expected, abs=5e-7)
        assert pair["pearson"][key]["n"] == 622


def test_icc_and_weighted_kappa_on_the_writer_match_r(release):
    """From anova() with unequal groups, and from cohen.kappa() in psych 2.2.9."""
    rows = [row for row in xenvent.convert(release).rows if row["experiencer"] == "writer"]
    report = report_of(rows, [scale("pleasantness")])
    icc, pair = report["agreement"]["pleasantness"]["icc"], report["pairs"]["listed"][0]
    figures = [*icc["forms"].values(), pair["quadratic_kappa"]["pleasantness"], pair["linear_kappa"]["pleasantness"]]
    assert [figure["value"] for figure in figures] == pytest.approx([0.810806, 0.943116, 0.804294, 0.623794], abs=5e-7)
    assert icc["raters"] == pytest.approx(3.868710)


def test_fleiss_kappa_matches_his_diagnoses(reference_data):
    with open(reference_data / "agreement" / "fleiss1971_diagnoses.csv") as file:
        _, *patients = csv.reader(file)
    codebook = [choice(options=sorted({diagnosis for patient in patients for diagnosis in patient}))]
    found = report_of(by_annotator("emotion", zip(*patients, strict=True)), codebook)["agreement"]["emotion"]
    assert (found["fleiss_kappa"]["value"], found["fleiss_kappa"]["n"]) == (pytest.approx(0.430245, abs=5e-7), 30)
