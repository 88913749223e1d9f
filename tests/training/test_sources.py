"""Which answers a run learns from."""

import pytest
from django.contrib.auth.models import User

from annotation import history
from corpora.readers.files import Source
from partwise.errors import Refused
from results.adjudication import cases
from results.datasets.freezing import freeze
from results.importing.annotations import import_annotations
from tests.factories import make_study, simulated_study
from training import runs, sources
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
