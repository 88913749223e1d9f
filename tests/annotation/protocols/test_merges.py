import pytest

from annotation.protocols import merges
from partwise.errors import Refused

THESIS = ["joy", "admiration", "gratitude", "relief", "desire", "fear", "anger", "sadness", "surprise", "neutral"]
MAIA = ["empathy", "happiness", "neutral", "disappointment", "confusion", "frustration", "anger", "anxiety"]


def test_the_thesis_merge_leaves_six_classes_in_order():
    classes = merges.classes(merges.resolve("thesis", THESIS))
    assert classes == ["positive", "fear", "anger", "sadness", "surprise", "neutral"]


def test_a_merge_is_suggested_only_for_the_options_it_was_made_for():
    assert [merges.suggest(options) for options in (THESIS, MAIA, ["joy", "fear"])] == ["thesis", "maia", None]
    assert len(merges.classes(merges.resolve("maia", MAIA))) == 6


@pytest.mark.parametrize("merge", ["bad = fear + anger", {"bad": ["fear", "anger"]}, {"fear": "bad", "anger": "bad"}])
def test_own_merges_can_be_written_in_three_ways(merge):
    assert merges.resolve(merge, ["joy", "fear", "anger"]) == {"joy": "joy", "fear": "bad", "anger": "bad"}


def test_a_class_appears_once_in_a_merged_set():
    mapping = merges.resolve("thesis", THESIS)
    assert merges.apply(["joy", "fear", "relief"], mapping) == ["positive", "fear"]
    assert merges.apply("desire", mapping) == "positive"
    assert merges.apply(None, mapping) is None


@pytest.mark.parametrize(
    ("merge", "message"),
    [("thesys", "not a merge"), ("bad=feer", "feer"), ("a=fear,b=fear", "both a and b"), ("paper", "does not offer")],
)
def test_a_wrong_merge_is_refused_with_its_cause(merge, message):
    with pytest.raises(Refused, match=message):
        merges.resolve(merge, THESIS)
