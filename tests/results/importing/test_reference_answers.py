"""Small files of answers that an earlier version misread, or refused with no remedy."""

import pytest

from annotation.models import Answer
from partwise.errors import Refused
from results.importing.annotations import import_annotations
from tests.corpora.files import jsonl, run
from tests.factories import make_study

pytestmark = pytest.mark.django_db


@pytest.fixture
def study(reference_inputs):
    corpus = run(reference_inputs / "dreams.csv", jsonl({"id": "1", "text": "It rained."})).corpus
    return make_study(protocol=(reference_inputs / "p.yaml").read_text(), corpus=corpus)


@pytest.mark.parametrize(
    ("name", "words"),
    [("ann-case.csv", "differ only in case"), ("ann-multi.csv", r"\|"), ("ann-status.csv", "rename the column")],
)
def test_a_doubtful_file_is_refused_with_its_remedy(study, reference_inputs, name, words):
    with pytest.raises(Refused, match=words):
        import_annotations(reference_inputs / name, study.slug)
    assert not Answer.objects.exists()


def test_the_only_part_of_a_text_is_implied(study, reference_inputs):
    import_annotations(reference_inputs / "ann-no-part.csv", study.slug)
    assert list(Answer.objects.values_list("text__key", "part")) == [("1", 1)]
