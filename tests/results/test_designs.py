"""Questions about a text or a person, arms and speakers, in exports, imports, datasets and adjudication."""

import io
import zipfile

import pytest
from django.urls import reverse

from annotation.models import Study
from annotation.people import erasure
from corpora.importing import import_texts
from corpora.readers.files import Source
from partwise.errors import Refused
from results.adjudication.cases import cases
from results.datasets.card import data_card
from results.datasets.files import dataset_response
from results.datasets.freezing import freeze
from results.exports.choices import Export
from results.importing.annotations import import_annotations
from tests.annotation.work.test_designs import READING
from tests.exported import exported_rows
from tests.factories import make_corpus, make_study, simulated_study
from tests.results.importing.test_import_annotations import content, exported, table

pytestmark = pytest.mark.django_db
TALK = """
title: Talk
experiencers: speaker
questions:
  - {key: mood, type: single, label: Mood, options: [calm, cross]}
  - {key: tone, type: scale, per: text, label: Tone, max: 3}
"""


def talk_study():
    turns = [{"speaker": name, "text": f"I am {name}."} for name in ("Host", "Guest", "Host")]
    corpus = make_corpus(kind="conversation", records=[{"id": "t", "messages": turns}])
    return make_study(protocol=TALK, corpus=corpus)


def talk_table(*lines):
    return table(*lines, header="text_id,part,annotator,mood,tone")


@pytest.fixture
def reading():
    study = make_study([2, 3, 2], READING, ["reveal=[so_far, part, whole]"])
    return simulated_study(study, paired=1, annotators=6)


@pytest.mark.parametrize(("format", "name"), [("csv", "answers"), ("jsonl", "progressions")])
def test_arms_positions_and_replies_move_to_another_study(reading, format, name):
    rows = list(exported_rows(reading))
    assert {row["reveal"] for row in rows} == {"so_far", "part", "whole"}
    assert {row["position"] for row in rows} == {1, 2, 3} and "reads" not in rows[0]
    copy = make_study(protocol=READING, slug="copy", corpus=reading.corpus)
    assert not import_annotations(exported(reading, format, table=name), "copy").notices
    assert content(copy) == content(reading)

    replies = exported(reading, format, table="questionnaire")
    added = import_annotations(replies, "copy", table="questionnaire").added
    assert added >= 6 and import_annotations(replies, "copy", table="questionnaire").known == added
    assert exported(copy, format, table="questionnaire") == replies


def test_a_dataset_holds_replies_only_when_asked_and_never_those_of_the_erased(reading):
    dataset = freeze(reading, None)

    def files(**options):
        return zipfile.ZipFile(io.BytesIO(b"".join(dataset_response(dataset, "zip", bom=False, **options))))

    assert "questionnaire.csv" not in files().namelist() and b"weekly" not in files().read("answers.jsonl")
    assert "one of these, at random: the text up to that part; that part alone" in data_card(dataset)
    assert len(files(questionnaire=True).read("questionnaire.csv").splitlines()) == 7
    erasure.erase(reading.annotators.first(), False)
    assert len(files(questionnaire=True).read("questionnaire.csv").splitlines()) == 6


def test_a_stored_question_may_be_named_like_a_newer_column():
    study = make_study([1], "{title: T, questions: [{key: place, type: scale, label: Where}]}")
    study.protocol_source = study.protocol_source.replace("place", "position")
    study.save()
    study = Study.objects.get()
    import_annotations(table("t0,1,a,4,2", header="text_id,part,annotator,position,partwise.position"), "study")
    [row] = exported_rows(study)
    assert (row["position"], row["partwise.position"]) == (4, 2)
    assert "`partwise.position` | The text's place" in data_card(freeze(study, None))


def test_imported_turns_belong_to_their_speakers_and_share_the_answer_about_the_text():
    study = talk_study()
    with pytest.raises(Refused, match="a text has one tone, but row 2 gives it another"):
        import_annotations(talk_table("t,1,a,calm,1", "t,2,a,calm,2"), "study")
    with pytest.raises(Refused, match="spoken by Guest"):
        import_annotations(table("t,2,a,calm,Host", header="text_id,part,annotator,mood,experiencer"), "study")
    import_annotations(talk_table("t,1,a,calm,", "t,2,a,calm,2", "t,3,a,cross,"), "study")
    for labels in ("raw", "majority"):
        rows = sorted(Export(study, labels=labels).build().records(), key=lambda row: row["part"])
        found = [(row["experiencer"], row["tone"], row["changed"]) for row in rows]
        assert found == [("Host", 2, None), ("Guest", 2, None), ("Host", 2, ["mood"])]


def test_adjudication_asks_about_a_speakers_own_turns_and_once_about_the_text(admin_client):
    study = talk_study()
    import_annotations(talk_table("t,1,a,calm,2", "t,2,a,calm,", "t,3,a,cross,"), "study")
    text = study.corpus.texts.get()
    url = reverse("text", args=["study", text.pk])
    assert list(admin_client.get(url + "?experiencer=Host").context["form"].fields)[1:] == [
        "1-mood",
        "3-mood",
        "3-tone",
    ]
    admin_client.post(url + "?experiencer=Host", {"version": 0, "1-mood": "calm", "3-mood": "calm", "3-tone": 3})

    guest = {"2-mood": "cross", "2-tone": 1}
    assert "Someone changed" in admin_client.post(url + "?experiencer=Guest", guest | {"version": 0}).text
    page = admin_client.get(url + "?experiencer=Guest").context
    assert page["form"].initial["2-tone"] == 3
    admin_client.post(url + "?experiencer=Guest", guest | {"version": page["version"]})
    assert [row["tone"] for row in Export(study, labels="adjudicated").build().records()] == [1, 1, 1]
    assert cases(study, [text.pk])[text.pk]["Host"].decision(3, "mood") == "calm"


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["text_id,part,annotator,mood", "t,1,Ann,calm", "t,2,ann,calm"], "'Ann' and 'ann' differ only in case"),
        (["text_id,part,annotator,mood,status", "t,1,a,calm,APPROVED"], "rename the column"),
        (["text_id,annotator,mood", "t,a,calm"], "the part is missing, and text t has 3"),
    ],
)
def test_a_doubtful_table_is_refused_with_the_remedy(lines, message):
    talk_study()
    with pytest.raises(Refused, match=message):
        import_annotations(table(*lines[1:], header=lines[0]), "study")


def test_a_text_of_one_part_needs_no_part():
    make_study([1])
    assert import_annotations(table("t0,a,joy", header="text_id,annotator,emotion"), "study").added == 1


def test_meld_brings_its_own_labels(reference_data):
    path = reference_data / "meld" / "dev_sent_emo.csv"
    corpus = import_texts([Source(path.name, path.read_bytes())], "meld", "conversation").corpus
    study = make_study(protocol="conversations", corpus=corpus)
    assert import_annotations(path, "study").added == 1109
    rows = list(exported_rows(study))
    assert len({row["experiencer"] for row in rows}) == 47
    assert sum(row["emotion"] == "neutral" for row in rows) == 470
    assert all(row["text"].startswith(row["experiencer"]) for row in rows)
