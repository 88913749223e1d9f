import csv
import json
import re
from base64 import b64decode
from xml.etree import ElementTree

import orjson
import pytest
from django.core.management import CommandError, call_command
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis import rendering, reports
from analysis.models import Report
from analysis.options import ReportOptions
from analysis.sections.blocks import Block
from analysis.sections.csv import as_csv
from analysis.sections.latex import as_latex
from analysis.sections.methods import methods
from analysis.sections.overview import overview
from annotation.people import erasure
from annotation.review import decisions
from tests.analysis.made_up import CROWD, LABELS, choice, per_text, row, slider, whole_report
from tests.annotators import Annotator
from tests.factories import make_study, open_first_round, simulated_study

SHORT = [
    "questions=[{key: mood, type: single, label: Mood, options: [a, b, c, d, e, f]}]",
    "pages=[]",
    "checks={count: 0}",
]


def figures(data):
    if isinstance(data, dict) and "reason" in data:
        yield data
    for value in data.values() if isinstance(data, dict) else data if isinstance(data, list) else []:
        yield from figures(value)


def test_the_command_writes_the_agreed_json(study, tmp_path):
    call_command("report", "study", "--merge", "thesis", "--output", tmp_path / "report.json")
    report = json.loads((tmp_path / "report.json").read_text())
    counts = {"positive": 3, "fear": 1, "anger": 1, "sadness": 0, "surprise": 0, "neutral": 0}
    assert report["label_counts"] == {"emotion": counts}
    assert report["agreement"]["emotion"]["alpha"] == pytest.approx(1 - 3 * 2 / 10)
    assert report["agreement"]["attention"]["alpha"] is None


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--experiencer", "writer"], "no experiencer 'writer'. Choose dreamer"),
        (["--merge", "paper"], "pride"),
        (["--resamples", "10"], "200 to 5,000"),
        (["--seed", "-1"], "seed"),
    ],
)
def test_wrong_options_are_refused(study, arguments, message):
    with pytest.raises(CommandError, match=message):
        call_command("report", "study", *arguments)


def test_the_html_file_stands_alone_and_holds_its_downloads(study, tmp_path):
    call_command("report", "study", "--output", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert not re.search(r'(href|src)="(?!data:|#)|<script|<b>bo', page)
    assert "&lt;b&gt;bo" in page
    links = re.findall(r'href="data:[^,]+,([^"]+)" download="([^"]+)"', page)
    files = {name: b64decode(data).decode() for data, name in links}
    assert len(files) == len(links)
    assert list(csv.reader(files["study-label-counts-emotion.csv"].splitlines()))[1] == ["joy", "2", "40.0", "1"]
    assert r"joy & 2 & 40.00 & 1 \\" in files["study-label-counts-emotion.tex"]
    assert all(len(ElementTree.fromstring(content)) for name, content in files.items() if name.endswith(".svg"))


def test_tables_keep_names_as_text_and_say_why_a_figure_is_missing():
    missing = {"value": None, "low": None, "high": None, "n": 3, "reason": "nobody chose it"}
    block = Block("T", "R", ["Who", "F1"], [["=a_b & \\c", missing]])
    assert as_csv(block).splitlines()[1] == '"\'=a_b & \\c",,,,3,"nobody chose it"'
    assert r"=a\_b \& \textbackslash{}c & undefined$^{a}$ (n = 3) \\" in as_latex(block)
    assert "$^{a}$~Nobody chose it." in as_latex(block)


ANSWERS = st.fixed_dictionaries(
    {
        "emotion": st.sampled_from([None, *LABELS[:2]]),
        "effort": st.sampled_from([None, 1, 2]),
        "tags": st.sampled_from([None, [], LABELS[:1], LABELS[:2]]),
        "confidence": st.sampled_from([None, 0, 4]),
        "arm": st.sampled_from([None, "prefill", "blank"]),
        "reveal": st.sampled_from([None, "so_far", "part", "whole"]),
        "suspense": st.sampled_from([None, 0, 37, 100]),
        "verdict": st.sampled_from([None, *LABELS[:2]]),
        "batch": st.sampled_from([None, 1, 2]),
        "seconds": st.sampled_from([None, 0, 2.5]),
    }
)
PLACES = st.tuples(st.integers(0, 1), st.integers(1, 3), st.integers(0, 3), st.sampled_from(["writer", "p1:0-3"]))


@settings(max_examples=25)
@given(st.dictionaries(PLACES, ANSWERS, max_size=8) | st.dictionaries(PLACES, ANSWERS, min_size=20))
def test_any_answers_give_a_report_whose_every_figure_has_a_size_and_a_value_or_a_reason(answers):
    rows = [row(*place, experiencer=who, **values) for (*place, who), values in answers.items()]
    report = whole_report(rows, [*CROWD, slider(), per_text(choice("verdict"))], resamples=20)
    assert json.loads(json.dumps(report, allow_nan=False)) == orjson.loads(orjson.dumps(report))
    for figure in figures(report):
        assert figure["n"] >= 0
        assert figure["reason"] or figure.get("value", figure.get("mean")) is not None
    sections = rendering.sections(report)
    assert not sections or not re.search(r"\bnan\b|None", f"{overview(report)} {methods(report)}")
    for section in sections:
        for block in section.blocks:
            assert {len(line) for line in block.cells} == {len(block.header)}
            assert not re.search(r"\bnan\b", as_latex(block) + as_csv(block) + block.chart)


def test_only_assignments_that_count_are_reported_and_a_stored_report_knows_when_it_is_old(study, member):
    first = reports.store(study, ReportOptions())
    assert reports.current(study, ReportOptions()) == first
    assert reports.current(study, ReportOptions(merge="thesis")) is None
    decisions.exclude(study.assignments.get(annotator__pseudonym="ann"), "A test", member)
    assert reports.current(study, ReportOptions()) is None
    report = reports.build(study, ReportOptions())
    assert (report["sample"]["answers"], report["assignments_left_out"]) == (2, {"excluded": 1})


def test_erasing_someones_answers_reaches_stored_reports(study):
    reports.store(study, ReportOptions())
    erasure.erase(study.annotators.get(pseudonym="ann"), answers=True)
    assert not Report.objects.exists()


@pytest.mark.django_db
@pytest.mark.parametrize("effect", [0, 0.7])
def test_simulated_annotators_show_a_planted_prefill_effect_and_no_other(effect):
    study = make_study([8] * 40, settings=[*SHORT, "prefill=random", "reading_seconds=0"])
    report = reports.build(simulated_study(study, effect, capacity=16), ReportOptions(resamples=0))
    blank, difference = (report["prefill"]["change_rate"]["mood"][key] for key in ("blank", "difference"))
    # Whoever keeps a share of the pre-filled pages unread can change their answer only on the rest.
    assert difference["low"] < -effect * blank["value"] < difference["high"]
    assert (difference["high"] < 0) == bool(effect)
    verdict = "changes less often" if effect else "no clear effect"
    assert verdict in rendering.as_html(report) and "These answers are simulated" in rendering.as_html(report)


def test_with_majority_labels_the_confidence_bars_hold_every_rating(study):
    found = reports.build(study, ReportOptions(labels="majority", resamples=0))["confidence"]
    assert (found["n"], found["counts"]) == (2, {"0": 0, "1": 0, "2": 1, "3": 1, "4": 0})


def test_a_stored_report_says_who_is_left_out_now(study, member, client):
    client.force_login(member)
    stored = reports.store(study, ReportOptions())
    Annotator(open_first_round(study).entry_url).start()
    assert "Assignments left out: 1 (1 active)" in client.get(stored.get_absolute_url()).text
    assert Report.objects.count() == 1
