from collections import defaultdict
from itertools import combinations, permutations

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from tests.analysis.made_up import CROWD, LABELS, by_annotator, choice, crowd, progression, report_of, row, scale

N = None
KRIPPENDORFF_2011 = [
    [1, 2, 3, 3, 2, 1, 4, 1, 2, N, N, N],
    [1, 2, 3, 3, 2, 2, 4, 1, 2, 5, N, 3],
    [N, 3, 3, 3, 2, 3, 4, 2, 2, 5, 1, N],
    [1, 2, 3, 3, 2, 4, 4, 1, 2, 5, 1, N],
]
THREE_CODERS = [
    [N, N, N, N, N, 3, 4, 1, 2, 1, 1, 3, 3, N, 3],
    [1, N, 2, 1, 3, 3, 4, 3, N, N, N, N, N, N, N],
    [N, N, 2, 1, 3, 4, 4, N, 2, 1, 1, 3, 3, N, 4],
]


def units(rows, key):
    found = defaultdict(dict)
    for entry in rows:
        if entry.get(key) is not None:
            found[entry["text_id"], entry["part"]][entry["annotator"]] = entry[key]
    return [answers for answers in found.values() if len(answers) > 1]


def slow_alpha(rows, key, distance):
    """Alpha straight from its definition."""
    groups = [list(answers.values()) for answers in units(rows, key)]
    values = [value for group in groups for value in group]
    observed = sum(distance(a, b) / (len(group) - 1) for group in groups for a, b in permutations(group, 2))
    return 1 - observed * (len(values) - 1) / sum(distance(a, b) for a, b in permutations(values, 2))


def masi(a, b):
    a, b = set(a), set(b)
    return 1 - len(a & b) / len(a | b) * (1 if a == b else 2 / 3 if a < b or b < a else 1 / 3)


@pytest.mark.parametrize(
    ("table", "expected", "n"),
    [
        (KRIPPENDORFF_2011, {"nominal": 0.743421, "ordinal": 0.815388, "interval": 0.849107}, 11),
        (THREE_CODERS, {"nominal": 0.691358, "ordinal": 0.806721, "interval": 0.810845}, 12),
    ],
)
def test_alpha_matches_the_worked_examples(table, expected, n):
    found = report_of(by_annotator("effort", table), [scale()])["agreement"]["effort"]
    assert {name: figure["value"] for name, figure in found["alphas"].items()} == pytest.approx(expected, abs=5e-7)
    assert found["alpha"] == found["alphas"]["ordinal"]["value"]
    assert found["alphas"]["ordinal"]["n"] == n


@pytest.mark.parametrize("seed", range(3))
def test_alpha_matches_its_definition_overall_and_in_groups(seed):
    rows = crowd(seed, texts=8, annotators=2 + seed)
    found = report_of(rows, CROWD)["agreement"]
    assert found["emotion"]["alpha"] == pytest.approx(slow_alpha(rows, "emotion", lambda a, b: a != b))
    assert found["tags"]["alpha"] == pytest.approx(slow_alpha(rows, "tags", masi))
    jaccard = slow_alpha(rows, "tags", lambda a, b: 1 - len({*a} & {*b}) / len({*a, *b}))
    assert found["tags"]["alphas"]["jaccard"]["value"] == pytest.approx(jaccard)
    for part in (1, 4):
        alone = report_of([entry for entry in rows if entry["part"] == part], CROWD)["agreement"]
        for key in found:
            assert found[key]["by_part"][str(part)]["alpha"]["value"] == pytest.approx(alone[key]["alpha"])


@pytest.mark.parametrize("seed", range(3))
def test_two_annotators_match_scikit_learn_and_scipy(seed):
    rows = crowd(seed, annotators=2)
    report = report_of(rows, CROWD)
    found, [pair] = report["agreement"], report["pairs"]["listed"]

    a, b = zip(*[(unit["0"], unit["1"]) for unit in units(rows, "emotion")], strict=True)
    f1 = found["emotion"]["f1"]
    assert pair["cohen_kappa"]["emotion"]["value"] == pytest.approx(metrics.cohen_kappa_score(a, b))
    assert f1["micro"]["value"] == pytest.approx(metrics.f1_score(a, b, average="micro"))
    assert f1["macro"]["value"] == pytest.approx(metrics.f1_score(a, b, average="macro"))
    per_class = metrics.f1_score(a, b, labels=LABELS, average=None)
    assert [f1["classes"][label]["value"] for label in LABELS] == pytest.approx(per_class)
    matrix = metrics.confusion_matrix(a, b, labels=LABELS)
    assert found["emotion"]["confusion"] == (matrix + matrix.T).tolist()
    for question in (found["emotion"], found["tags"]):
        matrix = np.column_stack([question["confusion"], question["unmatched"]])
        assert matrix.trace() / matrix.sum() == pytest.approx(question["f1"]["micro"]["value"])
        by_class = [question["f1"]["classes"][label]["value"] for label in LABELS]
        assert matrix.diagonal() / matrix.sum(axis=1) == pytest.approx(by_class)

    a, b = ([[label in unit[who] for label in LABELS] for unit in units(rows, "tags")] for who in "01")
    for average in ("micro", "macro"):
        assert found["tags"]["f1"][average]["value"] == pytest.approx(metrics.f1_score(a, b, average=average))

    a, b = np.array([(unit["0"], unit["1"]) for unit in units(rows, "effort")]).T
    r, expected = pair["pearson"]["effort"], stats.pearsonr(a, b)
    assert (r["value"], r["p"], r["n"]) == pytest.approx((expected.statistic, expected.pvalue, len(a)), rel=1e-6)
    assert found["effort"]["mean_difference"]["value"] == pytest.approx(abs(a - b).mean())


def test_each_of_several_pairs_gets_its_own_figures():
    rows = crowd(5, annotators=4, missing=0)
    rows = [entry | {"second": 6 - entry["effort"] // 2} for entry in rows if entry["annotator"] != entry["text_id"]]
    listed = report_of(rows, [*CROWD, scale("second", 1, 5)])["pairs"]["listed"]
    assert [tuple(pair["annotators"]) for pair in listed] == list(combinations("0123", 2))
    for pair in listed:
        emotions, efforts, seconds = (
            [[unit[who] for who in pair["annotators"]] for unit in units(rows, key) if {*pair["annotators"]} <= {*unit}]
            for key in ("emotion", "effort", "second")
        )
        kappa = metrics.cohen_kappa_score(*np.transpose(emotions))
        assert pair["cohen_kappa"]["emotion"]["value"] == pytest.approx(kappa)
        assert pair["pearson_overall"]["value"] == pytest.approx(stats.pearsonr(*np.transpose(efforts + seconds))[0])


def test_what_cannot_be_computed_is_undefined_with_a_reason():
    rows = [
        row(text, 1, who, emotion="joy", effort=3 if who == "a" else 1 + text % 5) for text in range(9) for who in "ab"
    ]
    report = report_of(rows, [choice(), scale()], resamples=50)
    found, [pair] = report["agreement"]["emotion"], report["pairs"]["listed"]
    assert found["alpha"] is None
    for figure in (found["alphas"]["nominal"], found["fleiss_kappa"], pair["cohen_kappa"]["emotion"]):
        assert (figure["value"], figure["n"]) == (None, 9)
        assert "every answer is the same" in figure["reason"]
    assert (found["f1"]["classes"]["fear"]["value"], found["f1"]["macro"]["value"]) == (None, 1)
    assert found["f1"]["classes"]["fear"]["reason"] == "nobody chose it"
    assert (pair["pearson"]["effort"]["value"], pair["pearson"]["effort"]["p"]) == (None, None)
    assert "never varied" in pair["pearson"]["effort"]["reason"]


@pytest.mark.parametrize(
    "rows", [[], crowd(0, annotators=1), crowd(0, missing=1), crowd(0, texts=1, annotators=2, parts=1, missing=1)]
)
def test_with_nothing_to_compare_no_agreement_is_zero(rows):
    for found in report_of(rows, CROWD, resamples=20)["agreement"].values():
        assert found["alpha"] is None
        assert {figure["reason"] for figure in found["alphas"].values()} == {"there are no answers to compare"}


def test_agreement_on_where_the_label_changes_ignores_what_it_changes_to():
    rows = progression(1, "a", "emotion", ["joy", "joy", "fear", "fear", "joy"])
    rows += progression(1, "b", "emotion", ["anger", "anger", "neutral", "neutral", "neutral"])
    found = report_of(rows, [choice()])["agreement"]["emotion"]
    assert found["same_answer"]["value"] == 0
    assert found["change"]["f1"]["value"] == pytest.approx(2 / 3)
    assert found["change"]["alpha"]["value"] == pytest.approx(1 - 7 * 2 / (2 * 3 * 5))
    assert found["change"]["alpha"]["n"] == 4


def test_agreement_is_grouped_by_the_less_confident_annotator():
    rows = []
    for text, (sure, other) in enumerate([(4, "joy"), (4, "joy"), (1, "fear"), (2, "fear")]):
        rows += [row(text, 1, "a", emotion="joy", confidence=4), row(text, 1, "b", emotion=other, confidence=sure)]
    found = report_of(rows, [choice()])["agreement"]["emotion"]
    assert [level["same_answer"]["value"] for level in found["by_confidence"].values()] == [None, 0, 0, None, 1]
    expected = stats.spearmanr([4, 4, 2.5, 3], [1, 1, 0, 0])
    assert [found["confidence_correlation"][key] for key in ("value", "p")] == pytest.approx(list(expected))


def test_spans_agree_exactly_or_by_overlap():
    marked = {"a": ["writer", "p1:0-9", "p1:20-25", "p2:0-3"], "b": ["writer", "p1:3-9", "p1:20-25", "p1:9-12"]}
    rows = [row(1, 2, who, experiencer=name, emotion="joy") for who, names in marked.items() for name in names]
    rows += [row(2, 1, "a", experiencer="p1:0-4", emotion="joy"), row(2, 1, "b", emotion="joy")]
    found = report_of(rows, [choice()])["spans"]
    assert (found["exact"]["value"], found["overlap"]["value"]) == pytest.approx((2 / 7, 4 / 7))
    assert (found["exact"]["n"], found["exact"]["texts"]) == (7, 2)


SHROUT_AND_FLEISS = [[9, 6, 8, 7, 10, 6], [2, 1, 4, 1, 5, 2], [5, 3, 6, 2, 6, 4], [8, 2, 8, 6, 9, 7]]


def test_the_intraclass_correlations_match_r():
    """The figures are those of ICC() in R's psych 2.2.9."""
    found = report_of(by_annotator("effort", SHROUT_AND_FLEISS), [scale(high=10)])["agreement"]["effort"]["icc"]
    expected = {"1,1": 0.165742, "1,k": 0.442797, "2,1": 0.289764, "2,k": 0.620051, "3,1": 0.714841, "3,k": 0.909316}
    assert {form: figure["value"] for form, figure in found["forms"].items()} == pytest.approx(expected, abs=5e-7)
    assert found["raters"] == 4


def test_without_the_same_annotators_on_every_part_there_are_only_the_one_way_forms():
    rows = crowd(1, annotators=4, missing=0.3)
    found = report_of(rows, CROWD)["agreement"]["effort"]["icc"]
    f = stats.f_oneway(*(list(unit.values()) for unit in units(rows, "effort"))).statistic
    assert list(found["forms"]) == ["1,1", "1,k"]
    assert found["forms"]["1,k"]["value"] == pytest.approx(1 - 1 / f)


@pytest.mark.parametrize("weights", ["linear", "quadratic"])
def test_weighted_kappa_matches_scikit_learn_also_where_a_step_is_unused(weights):
    rows = [entry | {"effort": [-2, -1, 1, 2, 4][entry["effort"] - 1]} for entry in crowd(2) if "effort" in entry]
    for pair in report_of(rows, [scale(low=-2, high=5)])["pairs"]["listed"]:
        shared = [unit for unit in units(rows, "effort") if set(pair["annotators"]) <= set(unit)]
        a, b = ([unit[who] for unit in shared] for who in pair["annotators"])
        expected = metrics.cohen_kappa_score(a, b, labels=range(-2, 6), weights=weights)
        found = pair[f"{weights}_kappa"]["effort"]
        assert (found["value"], found["n"]) == pytest.approx((expected, len(a)))


def many_sets(texts, size=28):
    random = np.random.default_rng(0)
    options = np.array([f"o{number}" for number in range(size)])
    truth = random.random((texts, 2, 1, size)) < 0.15
    ticks = truth ^ (random.random((texts, 2, 2, size)) < 0.05)
    places = np.ndindex(ticks.shape[:3])
    rows = [row(text, part + 1, who, tags=list(options[ticks[text, part, who]])) for text, part, who in places]
    return rows, [choice("tags", options=list(options), kind="multiple")]


def test_the_way_for_many_label_sets_gives_the_same_alpha_and_nearly_the_same_interval(monkeypatch):
    rows, codebook = many_sets(texts=60, size=40)
    exact = report_of(rows, codebook, resamples=200)["agreement"]["tags"]
    monkeypatch.setattr("analysis.statistics.alpha.FEW_SETS", 0)
    found = report_of(rows, codebook, resamples=200)["agreement"]["tags"]
    for metric in ("masi", "jaccard"):
        assert found["alphas"][metric]["value"] == pytest.approx(exact["alphas"][metric]["value"])
        assert found["alphas"][metric] == pytest.approx(exact["alphas"][metric], abs=0.005)
    assert found["by_part"]["2"]["alpha"]["value"] == pytest.approx(exact["by_part"]["2"]["alpha"]["value"])


def test_thousands_of_label_sets_have_an_alpha_that_a_sample_of_them_comes_close_to(monkeypatch):
    rows, codebook = many_sets(texts=1200)
    assert len({tuple(entry["tags"]) for entry in rows}) > 4000
    exact = report_of(rows, codebook)["agreement"]["tags"]["alpha"]
    monkeypatch.setattr("analysis.statistics.label_sets.MOST_EXACT", 1000)
    sampled = report_of(rows, codebook)["agreement"]["tags"]["alpha"]
    assert 0.2 < exact < 0.5 and 0 < abs(sampled - exact) < 1 / 1000
