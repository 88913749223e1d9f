import pytest
from django.db.models import ProtectedError

from annotation.models import Batch, Placement, Seat
from annotation.planning.plans import Options, discard_plan, make_plan, plan_as_json, preview_plan
from annotation.planning.rounds import open_round
from annotation.protocols.loading import with_settings
from annotation.studies import update_protocol
from partwise.errors import Refused
from tests.annotators import Annotator
from tests.factories import make_corpus, make_study, open_first_round

pytestmark = pytest.mark.django_db
LENGTHS = [4, 5, 6, 7, 8, 4] * 10


def test_paired_batches_come_first_in_a_round_of_their_own():
    study = make_study(LENGTHS)
    paired, *others = plan_as_json(make_plan(study, Options(paired=2, annotators=3, rounds=2)))["rounds"]
    assert (paired["number"], [batch["seats"] for batch in paired["batches"]]) == (1, [3, 3])
    assert all(24 < batch["parts"] <= 48 for batch in paired["batches"])
    assert [round["number"] for round in others] == [2, 3]
    singles = [batch for round in others for batch in round["batches"]]
    assert all(batch["seats"] == 1 and batch["parts"] <= 24 for batch in singles)
    planned = [key for batch in paired["batches"] + singles for key in batch["texts"]]
    assert sorted(planned) == sorted(f"t{n}" for n in range(60))
    assert (Placement.objects.count(), Seat.objects.count()) == (60, 6 + len(singles))


def test_a_full_batch_pays_as_in_the_thesis_and_a_paired_one_double():
    paired, single = make_plan(make_study([6] * 12), Options(paired=1))
    assert (single.round.minutes, single.round.reward, single.round.lease_minutes, single.cost) == (20, 300, 51, 400)
    assert (paired.round.minutes, paired.round.reward, paired.cost) == (40, 600, 1600)


def test_the_preview_stores_nothing_and_is_the_plan_that_gets_saved():
    study = make_study(LENGTHS)
    previewed = plan_as_json(preview_plan(study, Options(seed=3, paired=1)))
    assert not study.rounds.exists()
    assert plan_as_json(make_plan(study, Options(seed=3, paired=1))) == previewed
    stored = Batch.objects.get(number=1).placements.order_by("position").values_list("text__key", flat=True)
    assert list(stored) == previewed["rounds"][0]["batches"][0]["texts"]


def test_planning_again_takes_only_new_texts():
    study = make_study([4, 4])
    make_plan(study, Options())
    with pytest.raises(Refused, match="no texts left"):
        make_plan(study, Options())
    make_corpus(name=study.corpus.name, records=[{"id": "later", "parts": ["One.", "Two."]}])
    (round,) = plan_as_json(make_plan(study, Options()))["rounds"]
    assert (round["number"], round["batches"][0]["texts"]) == (2, ["later"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"capacity": 6}, r"'t1' \(7\)"),
        ({"rounds": 2}, "cannot make 2 rounds"),
        ({"paired": 3}, "cannot fill 3"),
        ({"annotators": 0}, "'annotators' is 0"),
    ],
)
def test_an_impossible_plan_is_refused_by_name(options, message):
    study = make_study([4, 7])
    with pytest.raises(Refused, match=message):
        make_plan(study, Options(**options))
    assert not study.rounds.exists()


def test_a_text_rejected_while_the_solver_runs_is_not_planned(monkeypatch):
    study = make_study([4, 4])

    def reject_meanwhile(*arguments):
        study.corpus.texts.filter(key="t1").update(status="rejected")
        return [[0, 1]]

    monkeypatch.setattr("annotation.planning.packing.pack", reject_meanwhile)
    with pytest.raises(Refused, match="just changed"):
        make_plan(study, Options())
    assert not study.rounds.exists()


def test_experiencers_known_in_advance_count_as_work():
    given = ["writer", {"part": 2, "start": 0, "end": 4}]
    corpus = make_corpus(records=[{"id": "t", "parts": ["I woke.", "Anna left.", "I wept."], "experiencers": given}])
    (planned,) = make_plan(make_study(protocol="events", corpus=corpus), Options())
    assert Batch.objects.values_list("parts", "work").get() == (3, 5)
    assert planned.round.minutes == 13


def test_discarding_removes_only_rounds_that_never_opened():
    study = make_study(LENGTHS)
    opened = open_first_round(study, rounds=3)
    assert discard_plan(study) == 2
    assert list(study.rounds.all()) == [opened]
    assert Placement.objects.exclude(batch__round=opened).count() == 0


def test_opening_freezes_texts_and_questions_but_later_rounds_take_new_wording():
    study = make_study([4] * 12)
    first = open_first_round(study, rounds=2)
    assert study.corpus.texts.filter(frozen=True).count() == 6
    with pytest.raises(Refused, match="questions: this cannot change"):
        update_protocol(study, with_settings(study.protocol_source, ["questions.emotion.label=Mood?"]))
    update_protocol(study, with_settings(study.protocol_source, ["wording.welcome=A new welcome."]))
    second = study.rounds.get(number=2)
    open_round(second)
    assert "A new welcome." not in Annotator(first.entry_url).arrive().text
    assert "A new welcome." in Annotator(second.entry_url).arrive().text


def test_nothing_deletes_answers_by_cascade():
    round = open_first_round()
    Annotator(round.entry_url).start().submit()
    assignment = round.assignments.get()
    owners = [round.study.corpus, assignment.answers.get().text, round.study, round, assignment.batch, assignment.seat]
    for owner in [*owners, assignment.annotator, assignment]:
        with pytest.raises(ProtectedError):
            owner.delete()
