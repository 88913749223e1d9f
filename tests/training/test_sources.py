"""Which answers a run learns from."""

import zipfile

import numpy as np
import pytest
from django.contrib.auth.models import User

from annotation import history
from annotation.people.erasure import erase
from corpora.readers.files import Source
from partwise.errors import Refused
from results.adjudication import cases
from results.datasets.files import as_zip
from results.datasets.freezing import freeze
from results.exports.choices import Export
from results.exports.formats import stream
from results.importing.annotations import import_annotations
from tests.factories import make_study, simulated_study
from training import runs, sources
from training.engine import __main__ as engine
from training.engine.datasets import read_download, what_is_unknown
from training.engine.settings import settings_for

pytestmark = pytest.mark.django_db
PROTOCOL = """
title: Moods
experiencers: marked
questions: [{key: mood, type: single, label: Mood, options: [glad, sad]}]
"""


def frozen(study):
    return sources.freeze(study, None, lambda dataset: None)


def bring(*experiencers, **options):
    lines = [f"t{text},1,ann,{who},glad" for text in (0, 1) for who in experiencers]
    table = "\n".join(["text_id,part,annotator,experiencer,mood", *lines])
    import_annotations(Source("answers.csv", table.encode()), "study", **options)


def test_adjudications_replace_the_raw_answers_only_once_they_settle_every_experiencer():
    study = make_study([1, 1], PROTOCOL)
    bring("writer", "p1:6-15")
    bring("writer", adjudicated=True)
    assert (frozen(study).labels, frozen(study).rows) == ("raw", 4)
    bring("p1:9-15", adjudicated=True)
    assert (frozen(study).labels, frozen(study).rows) == ("adjudicated", 4)


def test_adjudicated_simulated_answers_stay_marked():
    study = simulated_study(make_study([1, 1], PROTOCOL, ["experiencers=subject"]))
    for text in study.corpus.texts.all():
        cases.adjudicate(study, text, "writer", {1: {"mood": "sad"}}, 0, None)
    dataset = frozen(study)
    assert dataset.labels == "adjudicated" and sources.examples_from(dataset, settings_for("lstm", {})).simulated


def test_a_refused_run_leaves_nothing_behind(client):
    user = User.objects.create_user("ria", is_staff=True)
    study = make_study([1, 1], PROTOCOL, user=user)
    bring("writer")
    with pytest.raises(Refused, match="folds"):
        runs.start(study, settings_for("lstm", {"folds": 5}), user)
    client.force_login(user)
    misspelt = {"study": "study", "recipe": "lstm", "setings": {"folds": 2}}
    response = client.post("/api/v1/runs/", misspelt, content_type="application/json")
    assert response.status_code == 400 and "setings" in response.json()
    assert not study.datasets.model.with_unfinished.exists() and "Froze" not in str(list(history.of_study(study)))


def test_a_part_that_only_work_that_does_not_count_rated_still_belongs_to_the_text():
    study = make_study([2], PROTOCOL)
    table = "text_id,part,annotator,status,mood\nt0,1,gone,withdrawn,sad\nt0,2,ann,finished,glad"
    import_annotations(Source("answers.csv", table.encode()), "study")
    data = sources.examples_from(freeze(study, include="all"), settings_for("lstm", {}))
    assert data.examples[0].parts == study.corpus.texts.get().parts and len(data.gold) == 1


CAPITALS = PROTOCOL.replace("key: mood", "key: Mood")
# Nobody rated t0's first part, and only bob rated the first of t1. cy is the most confident there.
GAPS = """text_id,part,annotator,Mood,confidence
t0,2,ann,glad,1\nt0,3,ann,sad,1\nt0,3,bob,sad,1
t1,1,bob,sad,1\nt1,2,bob,sad,1\nt1,2,cy,glad,4\nt1,3,cy,glad,4"""


def downloaded(dataset, folder):
    """The zip, which is also unpacked."""
    path = folder / "dataset.zip"
    path.write_bytes(b"".join(as_zip(dataset)))
    with zipfile.ZipFile(path) as archive:
        archive.extractall(folder)
    return path


def same_data(dataset, folder):
    settings = settings_for("joint", {"pick": "all"})
    served = sources.examples_from(dataset, settings)
    for files in [(downloaded(dataset, folder), None), (folder / "answers.jsonl", folder / "codebook.json")]:
        frozen = read_download(*files)
        data = frozen.examples(settings)
        assert (data.questions, data.examples, data.simulated) == (served.questions, served.examples, served.simulated)
        assert np.array_equal(data.gold, served.gold, equal_nan=True)
        assert np.array_equal(data.pairs, served.pairs, equal_nan=True)
        assert frozen.sha256 == dataset.sha256 and not what_is_unknown(frozen, data)
    return served


@pytest.mark.parametrize("labels", ["raw", "majority", "confident"])
def test_a_download_trains_on_what_the_server_does_and_neither_asks_the_corpus(labels, tmp_path):
    study = make_study([3, 3], CAPITALS)
    texts = dict(study.corpus.texts.values_list("key", "parts"))
    import_annotations(Source("answers.csv", GAPS.encode()), "study")
    dataset = freeze(study, labels=labels)
    study.corpus.texts.update(parts=["Other", "words", "now"])
    assert {example.text_id: example.parts for example in same_data(dataset, tmp_path).examples} == texts
    erase(study.annotators.get(pseudonym="bob"), answers=True)
    dataset.refresh_from_db()
    assert {example.text_id: example.parts for example in same_data(dataset, tmp_path).examples} == texts


def test_an_export_beside_a_dataset_says_what_it_lacks(tmp_path):
    study = make_study([3, 3], CAPITALS)
    import_annotations(Source("answers.csv", GAPS.encode()), "study")
    downloaded(freeze(study, labels="majority"), tmp_path)
    (tmp_path / "export.jsonl").write_bytes(b"".join(stream(Export(study).build(), "jsonl")))
    frozen = read_download(tmp_path / "export.jsonl", tmp_path / "codebook.json")
    [notice] = what_is_unknown(frozen, frozen.examples(settings_for("lstm", {})))
    assert "read as empty: 1." in notice
    with pytest.raises(SystemExit, match=r"Name the codebook\.json"):
        engine.main([str(tmp_path / "export.jsonl"), "--recipe", "lstm", "--output", str(tmp_path / "model")])


def test_a_download_of_adjudicated_simulated_answers_is_known_to_be_simulated(tmp_path):
    study = simulated_study(make_study([1, 1], PROTOCOL, ["experiencers=subject"]))
    for text in study.corpus.texts.all():
        cases.adjudicate(study, text, "writer", {1: {"mood": "sad"}}, 0, None)
    assert same_data(frozen(study), tmp_path).simulated

    copy = make_study(protocol=PROTOCOL, slug="copy", corpus=study.corpus)
    import_annotations(tmp_path / "dataset.zip", "copy")
    assert frozen(copy).simulated
    real = make_study(protocol=PROTOCOL, slug="real", corpus=study.corpus)
    import_annotations(Source("answers.csv", b"text_id,part,annotator,mood\nt0,1,ann,sad"), real.slug)
    with pytest.raises(Refused, match="holds real answers"):
        import_annotations(tmp_path / "dataset.zip", real.slug)
