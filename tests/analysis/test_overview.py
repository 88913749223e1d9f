"""The first screen, and the paragraph for a paper."""

import pytest

from analysis import rendering, reports
from analysis.options import ReportOptions
from analysis.sections.methods import methods
from analysis.sections.overview import overview
from annotation.planning import plans
from annotation.work.simulation import simulate
from tests.analysis.made_up import CROWD, LABELS, choice, crowd, scale, whole_report
from tests.factories import make_study


def test_questions_are_sorted_by_how_reliable_they_are_and_the_poor_ones_pointed_out():
    rows = crowd(0, texts=40, missing=0)
    rows = [e | {"same": e["part"], "noise": 1 + (at * 7 + at // 5) % 5} for at, e in enumerate(rows)]
    found = overview(whole_report(rows, [CROWD[0], scale("same"), scale("noise"), scale("unasked")], resamples=200))
    assert [(band.title, [name for name, _ in band.questions]) for band in found.bands] == [
        ("Reliable", ["same"]),
        ("Too noisy for one annotator's labels", ["emotion"]),
        ("Little better than chance", ["noise"]),
        ("Not measured", ["unasked"]),
    ]
    assert "Annotators hardly agree on noise." in found.problems
    assert any("bring emotion to about" in step for step in found.steps)


def test_a_sound_study_has_nothing_that_looks_wrong():
    rows = [entry | {"effort": entry["part"] + int(entry["text_id"]) % 2} for entry in crowd(0, texts=20)]
    rows[0]["effort"] = 2
    found = overview(whole_report(rows, [scale()], resamples=200))
    assert (found.problems, len(found.steps)) == ([], 1)


@pytest.mark.parametrize(
    ("rows", "changes", "problem"),
    [
        (crowd(0, annotators=1), {}, "No part has two annotators"),
        (crowd(0, texts=3), {}, "no interval from fewer than 5 texts"),
        (crowd(0, texts=6), {}, "Agreement rests on 6 texts"),
        (crowd(0, missing=0), {}, "Nobody chose “Awe”."),
        ([entry | {"emotion": "joy"} for entry in crowd(0)], {}, "Over 80% of the answers are alike for emotion."),
        ([e | {"emotion": LABELS[int(e["text_id"]) % 4]} for e in crowd(0)], {}, "hardly ever changes"),
        (crowd(0), {"assignments_left_out": {"failed_checks": 5, "active": 90}}, "5 of 15 assignments failed"),
    ],
)
def test_what_looks_wrong_is_named(rows, changes, problem):
    found = overview(whole_report(rows, [choice(options=[*LABELS, "awe"])], resamples=200) | changes)
    assert problem in " ".join(found.problems)


def test_the_methods_paragraph_holds_the_studys_own_figures():
    rows = [entry | {"arm": "prefill", "reveal": "so_far", "seconds": 12} for entry in crowd(0)]
    report = whole_report(rows, CROWD[:1], resamples=200) | {"assignments_left_out": {"failed_checks": 2}}
    alpha = report["agreement"]["emotion"]["alphas"]["nominal"]
    assert methods(report) == (
        "The data are 144 answers by 3 annotators on 12 narratives (a mean of 4.0 parts), with 3 to a text. "
        "Annotators were recruited on Prolific, and offered £3.00 for a batch estimated at 20 minutes. "
        "In Partwise, they answered 1 closed question at each part, and could not go back. "
        "At each part they saw the text so far. Their previous answers were pre-selected. "
        "An answer took a median of 12 seconds. Assignments left out: 2 (2 failed checks). "
        "On the 12 texts with several annotators, Krippendorff's alpha was "
        f"{alpha['value']:.2f} [{alpha['low']:.2f}, {alpha['high']:.2f}] for emotion (nominal). "
        "Brackets are 95% intervals from 200 resamples of whole texts."
    )


def test_the_methods_paragraph_claims_no_procedure_for_imported_answers(study):
    words = methods(reports.build(study, ReportOptions(resamples=0)))
    assert "imported from a file" in words and "Prolific" not in words and "go back" not in words


@pytest.mark.django_db
def test_an_effect_of_hindsight_that_was_simulated_through_the_steps_is_on_the_first_screen():
    settings = [
        "questions=[{key: mood, type: single, label: Mood, options: [a, b, c]}]",
        "pages=[]",
        "checks={count: 0}",
    ]
    study = make_study([8] * 24, settings=[*settings, "reveal=[so_far, whole]", "confidence=false"])
    plans.make_plan(study, plans.Options(capacity=8))
    simulate(study, hindsight_effect=1)
    study.refresh_from_db()
    page = rendering.page(reports.build(study, ReportOptions(resamples=0)))
    assert "There is an effect of hindsight on mood: the answer changes less often" in page.overview.verdicts[0]
    assert "24 simulated annotators" in page.methods and "by lot, the text so far or the whole text" in page.methods
    assert reports.build(study, ReportOptions(labels="majority", resamples=0))["reveal"] is None


def test_a_report_from_before_an_upgrade_is_computed_again(study, member, client):
    stored = reports.store(study, ReportOptions())
    study.reports.update(content='{"assignments_left_out": {}}', fingerprint="old")
    client.force_login(member)
    assert client.get(stored.get_absolute_url()).url == "/admin/studies/study/report/"
