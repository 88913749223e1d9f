import pytest
from django.test import Client

from annotation.models import Annotator as Person
from annotation.models import Assignment
from annotation.planning.plans import Options, make_plan
from annotation.planning.rounds import close_round, open_round, pause_round
from annotation.work.simulation import simulate
from partwise.errors import Refused
from tests.annotators import Annotator
from tests.exported import exported_rows
from tests.factories import make_study, open_first_round

pytestmark = pytest.mark.django_db
TYPED = "5a9d64f5f6dfdd0001eaa73d"


def test_only_consent_takes_a_seat():
    round = open_first_round()
    visitor = Annotator(round.entry_url)
    assert "About 10 minutes, for £1.50" in visitor.arrive().text
    assert "Tick the box" in visitor.submit(consent=[]).text
    assert not Person.objects.exists() and not round.seats.filter(taken=True).exists()
    assert visitor.submit().kind == "instructions"
    assignment = round.assignments.get()
    assert (assignment.annotator.outside_id, assignment.session_id) == (visitor.prolific_id, visitor.session_id)


def test_an_arrival_takes_few_queries(django_assert_max_num_queries):
    round = open_first_round(make_study([4, 4], settings=["reading_seconds=0"]), capacity=4)
    Annotator(round.entry_url).start()
    # Two of them stand for the transaction.
    with django_assert_max_num_queries(19):
        assert Annotator(round.entry_url).start().page.kind == "rate"


@pytest.mark.parametrize("query", ["", "?PROLIFIC_PID={{%PROLIFIC_PID%}}&SESSION_ID={{%SESSION_ID%}}"])
def test_without_an_id_in_the_link_it_is_typed_and_checked(query):
    round = open_first_round()
    visitor = Annotator(round.entry_url)
    assert "Your link did not include your ID" in visitor.fetch(round.entry_url + query).text
    assert "24 letters and digits" in visitor.submit(prolific_id="<me>").text and not Assignment.objects.exists()
    welcome = visitor.page
    visitor.submit(prolific_id=f" {TYPED.upper()}@email.prolific.com ")
    first = visitor.page.url
    visitor.page = welcome
    assert visitor.submit(prolific_id=TYPED).url == first, "a double click, or coming back, resumes"
    assert Assignment.objects.values_list("annotator__outside_id", "session_id").get() == (TYPED, "")


def test_declining_stores_nothing_and_gives_its_own_code():
    round = open_first_round()
    visitor = Annotator(round.entry_url)
    page = visitor.fetch(visitor.link, visitor.arrive().untouched() | {"decline": "1"})
    assert (page.kind, page.code) == ("end", round.codes["no_consent"])
    assert not Person.objects.exists()


def test_withdrawing_frees_the_seat_and_keeps_the_answers_out():
    round = open_first_round()
    leaver = Annotator(round.entry_url).start()
    leaver.submit()
    working = leaver.page
    assert leaver.withdraw().code == round.codes["no_consent"]
    leaver.page = working
    assert leaver.submit().kind == "end" and leaver.arrive().kind == "end"
    assert [part for _, part in Annotator(round.entry_url).start().page.markers] == [working.markers[0][1]] == [1]
    assert list(exported_rows(round.study)) == []
    assert [row["status"] for row in exported_rows(round.study, "all")] == ["withdrawn"]


def test_the_link_resumes_without_cookies_but_an_id_alone_does_not():
    round = open_first_round()
    first = Annotator(round.entry_url).start()
    first.submit()
    again = Annotator(round.entry_url, prolific_id=first.prolific_id, session_id=first.session_id)
    assert again.arrive().markers == first.page.markers
    again.finish()
    assert Annotator(round.entry_url, None, first.prolific_id, first.session_id).arrive().code == round.codes["done"]
    for link in [f"?PROLIFIC_PID={first.prolific_id}", f"?PROLIFIC_PID={first.prolific_id}&SESSION_ID=guess"]:
        page = Annotator(round.entry_url).fetch(round.entry_url + link)
        assert "already started" in page.text and not page.code and not page.markers


def test_a_second_person_in_the_same_browser_gets_their_own_assignment():
    round = open_first_round(make_study([4, 4]), capacity=4)
    first = Annotator(round.entry_url).start()
    second = Annotator(round.entry_url, client=first.client).start()
    assert first.page.url != second.page.url and first.page.markers != second.page.markers


def test_a_full_round_says_what_to_do_on_prolific():
    round = open_first_round()
    slow = Annotator(round.entry_url)
    slow.arrive()
    Annotator(round.entry_url).start()
    for page in (slow.submit(), Annotator(round.entry_url).arrive()):
        assert (page.status, page.code) == (200, round.codes["no_seat"]) and "return the study" in page.text
    assert Person.objects.count() == 1


@pytest.mark.parametrize("stop", [pause_round, close_round])
def test_a_stopped_round_seats_nobody_but_lets_people_finish(stop):
    round = open_first_round(make_study([4, 4]), capacity=4)
    working, slow = Annotator(round.entry_url).start(), Annotator(round.entry_url)
    slow.arrive()
    stop(round)
    assert "not open" in slow.submit().text and "not open" in Annotator(round.entry_url).arrive().text
    assert working.finish().code == round.codes["done"]


def test_nobody_holds_two_seats_but_may_return_for_a_later_round():
    study = make_study([4, 4])
    first, second = (planned.round for planned in make_plan(study, Options(capacity=4, rounds=2)))
    assert "not open" in Annotator(first.entry_url).arrive().text
    open_round(first)
    open_round(second)
    early = Annotator(first.entry_url).start()
    assert "unfinished work" in Annotator(second.entry_url, prolific_id=early.prolific_id).start().page.text
    early.finish()
    assert Annotator(second.entry_url, prolific_id=early.prolific_id).start().finish().code == second.codes["done"]
    assert len({row["annotator"] for row in exported_rows(study)}) == 1


def test_nobody_sees_a_text_again_in_another_study():
    pilot = open_first_round(make_study([4, 4]), capacity=4)
    person = Annotator(pilot.entry_url).start()
    main = open_first_round(make_study(slug="main", corpus=pilot.study.corpus), capacity=4)
    assert Annotator(main.entry_url, prolific_id=person.prolific_id).start().page.markers != person.page.markers


def test_a_blocked_annotator_gets_no_seat():
    round = open_first_round()
    Person.objects.create(study=round.study, outside_id=TYPED, blocked=True)
    assert Annotator(round.entry_url, prolific_id=TYPED).start().page.code == round.codes["no_seat"]


def test_blocked_cookies_are_explained():
    round = open_first_round()
    visitor = Annotator(round.entry_url)
    visitor.arrive()
    visitor.client = Client(enforce_csrf_checks=True)
    page = visitor.submit()
    assert page.status == 403 and "needs a cookie" in page.text and "CSRF" not in page.text


def test_real_and_simulated_answers_never_share_a_study():
    real = open_first_round(make_study([4, 4]), capacity=4)
    Annotator(real.entry_url).start()
    with pytest.raises(Refused, match="holds real answers"):
        simulate(real.study)

    pretend = make_plan(make_study([4], slug="pretend"), Options())[0].round
    simulate(pretend.study)
    with pytest.raises(Refused, match="holds simulated answers"):
        open_round(pretend)
    assert "not open" in Annotator(pretend.entry_url).arrive().text
    assert {row["source"] for row in exported_rows(pretend.study, "all")} == {"simulated"}


@pytest.mark.parametrize("change", [lambda round: None, pause_round, close_round])
def test_a_study_that_has_opened_to_real_people_cannot_be_simulated(change):
    round = open_first_round(make_study([4]))
    change(round)
    with pytest.raises(Refused, match="opened to real people"):
        simulate(round.study)
    open_round(round)
    assert Annotator(round.entry_url).start().page.kind == "rate"


def decline(annotator, link, **more):
    token = annotator.client.cookies["csrftoken"].value
    return annotator.fetch(link, {"csrfmiddlewaretoken": token, "decline": "1", **more})


def test_declining_in_a_leftover_tab_asks_before_it_withdraws():
    round = open_first_round()
    annotator = Annotator(round.entry_url).start()
    assert "Withdraw from this study?" in decline(annotator, annotator.link).text
    assert round.assignments.get().status == "active"
    assert annotator.submit().code == round.codes["no_consent"]
    assert round.assignments.get().status == "withdrawn"


def test_declining_after_starting_with_a_typed_id_never_says_that_nothing_is_stored():
    round = open_first_round()
    annotator = Annotator(round.entry_url)
    annotator.fetch(round.entry_url)
    annotator.submit(prolific_id=annotator.prolific_id)
    work = annotator.page.action

    page = decline(annotator, round.entry_url)
    assert "their answers are stored" in page.text and f"{work}withdraw/" in page.text and not page.code
    # A second person at the same browser can still say no, and leaves the first one's work alone.
    assert "stored nothing from this visit" in decline(annotator, round.entry_url, someone_else="1").text
    assert round.assignments.get().status == "active"

    annotator.fetch(work)
    annotator.finish()
    assert "That work has ended" in decline(annotator, round.entry_url).text
