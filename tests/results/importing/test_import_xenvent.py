import io
import json
import zipfile

import pytest

from analysis import reports
from analysis.options import ReportOptions
from annotation.models import Study
from corpora.models import Corpus
from corpora.readers.files import Source
from partwise.errors import Refused
from results.exports.choices import Export
from results.importing.annotations import import_annotations
from tests.factories import make_study

pytestmark = pytest.mark.django_db


def release(emotion="no emotion"):
    """An invented text in the release's layout. Its two spaces would move the span if they were tidied away."""
    writer = {"begin": -1, "end": -1, "text": "WRITE", "emotion": ["pride"], "appraisals": {"effort": 2, "exert": None}}
    aunt = {"begin": 10, "end": 17, "text": "my aunt", "emotion": [emotion], "appraisals": {"effort": 5}}
    mean = writer | {"emotion": ["joy", "guilt"], "appraisals": {"effort": {"min": 2, "max": 3, "avg": 7 / 3}}}
    annotations = {
        "raw": [{"id": "12A", "experiencers": [writer, aunt]}, {"id": "12B", "experiencers": []}],
        "aggregated": [{"id": "12#", "experiencers": [mean]}],
    }
    text = {"id": "12", "text": "😀 I beat  my aunt. ", "original_emotion": "joy", "annotations": annotations}
    return Source("x-corpus.json", json.dumps([text]).encode())


def labels(study, kind):
    keys = ("annotator", "experiencer_text", "emotion", "effort", "exert")
    return [tuple(row[key] for key in keys) for row in Export(study, labels=kind).build().records()]


def test_the_release_creates_its_study_and_keeps_its_own_labels(django_user_model):
    archive, user = io.BytesIO(), django_user_model.objects.create_user("ada")
    with zipfile.ZipFile(archive, "w") as folder:
        folder.writestr("x/x-corpus.json", release().data)
        folder.writestr("__MACOSX/x/._x-corpus.json", b"\0")
    study = import_annotations(Source("x.zip", archive.getvalue()), "events", user=user).study
    import_annotations(release(), "events", adjudicated=True, user=user)
    assert labels(study, "raw") == [("A", "", ["pride"], 2, None), ("A", "my aunt", ["no_emotion"], 5, None)]
    assert labels(study, "adjudicated") == [("adjudicated", "", ["guilt", "joy"], 7 / 3, None)]
    assert (study.members.get(), study.corpus.members.get(), study.corpus.kind) == (user, user, "event")
    assert study.corpus.texts.get().metadata == {"original_emotion": "joy"}
    assert import_annotations(release(), "events").added == 0


def test_a_wrong_label_leaves_no_study_behind():
    with pytest.raises(Refused, match="rating 2: emotion is 'bliss'"):
        import_annotations(release("bliss"), "events")
    assert not Study.objects.exists() and not Corpus.objects.exists()


def test_the_release_stays_out_of_other_kinds_of_study_and_other_peoples(django_user_model):
    make_study([2])
    with pytest.raises(Refused, match="this study's texts are narratives"):
        import_annotations(release(), "study")
    with pytest.raises(Refused, match="exists already"):
        import_annotations(release(), "study", user=django_user_model.objects.create_user("outsider"))
    assert Corpus.objects.count() == 1


def test_the_real_release_gives_the_known_figures_through_the_database(reference_data):
    file = reference_data / "x-envent" / "x-enVENT.zip"
    study = import_annotations(file, "x", adjudicated=True).study
    merged = reports.build(study, ReportOptions(merge="paper", resamples=0))
    assert merged["label_counts"]["emotion"] == {
        **{"anger": 336, "disgust": 87, "fear": 220, "joy": 265},
        **{"no_emotion": 269, "other": 117, "sadness": 423, "shame": 325},
    }
    assert import_annotations(file, "x").added == 4487
    writer = reports.build(study, ReportOptions(experiencer="writer", resamples=0))
    assert writer["sample"]["answers"] == 2725
    assert writer["agreement"]["pleasantness"]["alpha"] == pytest.approx(0.640844, abs=5e-7)
