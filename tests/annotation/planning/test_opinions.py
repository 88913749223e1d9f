import json
from importlib import import_module
from io import StringIO

import pytest
from django.apps import apps
from django.core.management import CommandError, call_command
from django.db import connection

from annotation.models import Assignment, Placement
from annotation.people.admission import Visitor
from annotation.planning.opinions import candidates
from annotation.planning.plans import Options, discard_plan, make_plan
from annotation.planning.rounds import open_round
from annotation.review import decisions
from annotation.work import seats
from corpora.readers.files import Source
from results.importing.annotations import import_annotations
from tests.annotation.work.test_seats import let_leases_run_out, statuses
from tests.annotators import Annotator
from tests.factories import make_study, open_first_round
from tests.forms import Form, press
from tests.recruiting.teams import PROTOCOL, invited

pytestmark = pytest.mark.django_db
CROWD = ["recruiting=prolific"]


def plan(*arguments, notices=None):
    out = StringIO()
    call_command("plan", "study", "--json", *arguments, stdout=out, stderr=notices or StringIO())
    return json.loads(out.getvalue())["rounds"]


def texts_of(rounds):
    return sorted(key for round in rounds for batch in round["batches"] for key in batch["texts"])


def answered_study(opinions, settings=CROWD):
    """Each text's opinions are those of the people whose initials are given."""
    study = make_study([2] * len(opinions), PROTOCOL, settings)
    rows = [f"t{n},{part},{who},sad" for n, people in enumerate(opinions) for who in people for part in (1, 2)]
    import_annotations(Source("old.csv", "\n".join(["text_id,part,annotator,mood", *rows]).encode()), "study")
    return study


@pytest.mark.parametrize(
    ("arguments", "seats_by_round"),
    [
        ([], [{1}]),
        (["--annotators", "5"], [{5}]),
        (["--paired", "1"], [{2}, {1}]),
        (["--paired", "1", "--annotators", "3"], [{3}, {1}]),
    ],
)
def test_the_seats_on_a_batch(arguments, seats_by_round):
    study = make_study([4] * 6)
    rounds = plan("--capacity", "4", *arguments)
    assert [{batch["seats"] for batch in round["batches"]} for round in rounds] == seats_by_round
    assert study.rounds.get(number=1).seats.count() == sum(batch["seats"] for batch in rounds[0]["batches"])


def test_more_goes_to_the_fewest_opinions_that_count_or_are_coming():
    study = answered_study(["ABC", "A", "AB", "", "ABCD", "DE"])
    decisions.exclude(study.assignments.get(annotator__pseudonym="E"), "Careless.", None)
    assert texts_of(plan("--more", "2")) == ["t1", "t5"]
    assert texts_of(plan("--more", "3")) == ["t1", "t2", "t5"]
    assert texts_of(plan("--more", "4")) == ["t0", "t1", "t2", "t5"]
    notices = StringIO()
    assert texts_of(plan("--more", "9", notices=notices)) == ["t0", "t1", "t2", "t4", "t5"]
    assert "5, of the 9" in notices.getvalue()
    assert len(texts_of(plan())) == 6, "more opinions do not stand in for the plan itself"
    assert discard_plan(study) == 5 and not Placement.objects.exists()


def give(opinions):
    """By text, each person's answer to both of its parts."""
    rows = [f"{text},{part},{who},{mood}" for text in opinions for who, mood in opinions[text] for part in (1, 2)]
    import_annotations(Source("more.csv", "\n".join(["text_id,part,annotator,mood", *rows]).encode()), "study")


def split_study():
    """Two people agree on every text but t0 and t1."""
    study = make_study([2] * 12, PROTOCOL, CROWD)
    moods = [option.key for option in study.protocol.questions[0].options]
    give({f"t{n}": [("A", moods[n % 2]), ("B", moods[(n + (n < 2)) % 2])] for n in range(12)})
    return study, moods


def test_more_goes_where_people_are_split_and_says_what_it_gains(admin_client):
    study, _ = split_study()
    notices = StringIO()
    (few,) = plan("--more", "2", "--preview", notices=notices)
    (every,) = plan("--more", "12", "--preview")
    assert texts_of([few]) == ["t0", "t1"] and not study.rounds.exists()
    assert every["gain"] / 2 < few["gain"] < every["gain"] < 1
    assert f"{few['gain']:.1%}" in notices.getvalue()
    page = Form.at(admin_client, "/admin/studies/study/plan/more/", "Preview").send(more=2, texts="t1\r\nt0")
    assert f"<b>{few['gain']:.1%}</b> expected gain" in page.text
    assert admin_client.get("/api/v1/studies/study/plan/preview/?more=2").json() == {"rounds": [few]}
    assert texts_of(plan("--more", "1") + plan("--more", "1")) == ["t0", "t1"], "an opinion that is coming counts"


def test_an_imported_opinion_stands_in_for_a_seat_that_was_planned_before_it():
    study, moods = split_study()

    def coming():
        return {each.text.key: each.coming for each in candidates(study) if each.coming}

    make_plan(study, Options(more=2, texts=["t0", "t1"]))
    assert coming() == {"t0": 1, "t1": 1}
    give({"t0": [("C", moods[0]), ("D", moods[1])], "t2": [("C", moods[0])]})
    assert coming() == {"t1": 1}
    (second,) = make_plan(study, Options(more=3, texts=["t0", "t1", "t2"]))
    assert coming() == {"t0": 1, "t1": 2, "t2": 1}
    give({"t1": [("E", moods[0])], "t2": [("E", moods[0])]})
    assert coming() == {"t0": 1, "t1": 1}
    open_round(second.round)
    assert coming() == {"t0": 1, "t1": 1, "t2": 1}, "a round that has opened is filled by its own people"


def most_opinions(study, candidates):
    return sorted(candidates, key=lambda each: -each.opinions)


def test_a_file_or_a_setting_gives_the_ranking(tmp_path, settings):
    answered_study(["ABC", "A", "AB", ""])
    file = tmp_path / "ids.txt"
    file.write_text("\ufefftext_id\r\nt2\r\n\r\n t0 \r\nt2\r\nt1\r\n")
    assert texts_of(plan("--more", "2", "--texts", str(file))) == ["t0", "t2"]
    settings.OPINION_RANKING = "tests.annotation.planning.test_opinions.most_opinions"
    assert texts_of(plan("--more", "1")) == ["t0"]


@pytest.mark.parametrize(
    ("arguments", "ids", "message"),
    [
        (["--more", "1"], "t0\nt1\nt9", "'t1', 't9'"),
        (["--more", "1"], "\n", "empty"),
        ([], "t0", "goes with 'more'"),
        (["--more", "0"], None, "'more' is 0"),
        (["--more", "1", "--annotators", "3"], None, "leave out"),
        (["--more", "1", "--capacity", "1"], None, "Raise the capacity"),
        (["--more", "1", "--texts", "missing.txt"], None, "missing.txt"),
    ],
)
def test_a_plan_for_more_that_cannot_work_is_refused(tmp_path, arguments, ids, message):
    study = answered_study(["A", ""])
    if ids:
        (tmp_path / "ids").write_text(ids)
        arguments = [*arguments, "--texts", str(tmp_path / "ids")]
    with pytest.raises(CommandError, match=message):
        plan(*arguments)
    assert not study.rounds.exists()


def test_more_needs_opinions():
    open_first_round()
    with pytest.raises(CommandError, match="has an opinion"):
        plan("--more", "1")


def test_a_team_gets_batches_that_someone_can_take():
    study = answered_study(["AB", "BC", "AC", "AB"], settings=[])
    team = invited(study, *"ABC")
    (planned,) = make_plan(study, Options(more=4))
    assert sorted(sorted(text.key for text in batch) for batch in planned.batches) == [["t0", "t3"], ["t1"], ["t2"]]
    open_round(planned.round)
    for person in team:
        person.start().finish()
    assert not planned.round.seats.filter(taken=False).exists()


def test_the_admin_previews_and_saves_more_opinions(admin_client):
    study = answered_study(["AB", "A", "ABC"])
    assert "/plan/more/" in admin_client.get("/admin/studies/study/").text
    page = Form.at(admin_client, "/admin/studies/study/plan/more/", "Preview").send(more=2, texts="t2\r\nt7")
    assert "&#x27;t7&#x27;" in page.text
    page = press(admin_client, page, "Preview", texts="t2")
    assert "1, of the 2" in page.text and "with a fee" in page.text and not study.rounds.exists()
    assert "one more opinion" in press(admin_client, page, "Save").text
    assert Placement.objects.get().text.key == "t2"


def test_the_texts_that_were_previewed_are_saved_though_answers_have_arrived_since(admin_client):
    study = answered_study(["AB", "A", "ABC"])
    page = Form.at(admin_client, "/admin/studies/study/plan/more/", "Preview").send(more=1)
    import_annotations(Source("new.csv", b"text_id,part,annotator,mood\nt1,1,D,sad\nt1,1,E,sad\nt1,1,F,sad"), "study")
    assert texts_of(plan("--more", "1", "--preview")) == ["t0"]
    assert "differs from the one" in press(admin_client, page, "Save", more=2).text and not study.rounds.exists()
    assert "&#x27;t1&#x27;" not in press(admin_client, page, "Save", texts="t0", capacity=1).text
    assert "The plan is saved" in press(admin_client, page, "Save").text
    assert Placement.objects.get().text.key == "t1"


def test_a_late_finisher_takes_a_free_seat_of_the_batch_and_displaces_nobody():
    round = open_first_round(make_study([2], PROTOCOL, CROWD), annotators=2)
    late = Annotator(round.entry_url).start()
    let_leases_run_out()
    Annotator(round.entry_url).start()
    late.finish()
    assert statuses() == ["finished", "active"] and not round.seats.filter(taken=False).exists()


@pytest.mark.skipif(connection.vendor != "sqlite", reason="It counts SQLite's instructions.")
def test_seating_does_no_more_work_in_a_larger_round():
    def work_of_seating(size, slug):
        study = make_study([1] * size, PROTOCOL, [*CROWD, "batches_per_person=3"], slug=slug)
        round = open_first_round(study, capacity=1, annotators=3)
        for number in range(size):
            seats.take_seat(round, Visitor(f"{slug}{number}"))
        seats.take_seat(round, Visitor(f"{slug}-back", "first"))
        Assignment.objects.update(status="finished", work_done=1)
        steps = []
        connection.connection.set_progress_handler(lambda: steps.append(1), 1)
        seats.take_seat(round, Visitor(f"{slug}-back", "second"))
        seats.take_seat(round, Visitor(f"{slug}-new", "first"))
        connection.connection.set_progress_handler(None, 1)
        return len(steps)

    # Between indexes that it rates alike, an old SQLite takes the newest.
    connection.connection.execute("CREATE INDEX newest ON annotation_seat (round_id)")
    small = work_of_seating(6, "small")
    assert work_of_seating(90, "large") < 1.05 * small


def test_the_upgrade_counts_the_seats_of_paired_rounds():
    study = make_study([4] * 6)
    make_plan(study, Options(capacity=4, paired=2, annotators=3))
    study.rounds.update(seats_per_batch=1)
    import_module("annotation.migrations.0012_several_batches").count_paired_seats(apps, None)
    assert list(study.rounds.order_by("number").values_list("seats_per_batch", flat=True)) == [3, 1]
