import logging
import random
import re
from collections import Counter
from datetime import timedelta
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.db import IntegrityError, transaction
from django.db.models import F
from django.utils import timezone

from analysis import reports
from analysis.options import ReportOptions
from annotation.models import Answer, Assignment, Check
from annotation.people import erasure, identities, lots
from annotation.planning.plans import Options, make_plan
from annotation.planning.rounds import open_round, pause_round
from annotation.protocols.loading import PRESETS, with_settings
from annotation.review import decisions
from annotation.studies import update_protocol
from annotation.work.simulation import simulate
from corpora.readers.files import Source
from partwise.errors import Refused
from partwise.logs import WithoutTokens
from recruiting.team import members, progress
from results.importing.annotations import import_annotations
from tests.annotation.work.test_seats import at_once, let_leases_run_out
from tests.annotators import Annotator
from tests.exported import exported_rows
from tests.factories import make_corpus, make_study, open_first_round
from tests.kills import check_all_or_nothing
from tests.recruiting.teams import PROTOCOL, invited, team_round, texts_seen

pytestmark = pytest.mark.django_db
PRACTICE = "practice=[{text: Rain., expected: {mood: sad}, feedback: It rains.}]"
GOLD = "gold=[{parts: [{text: Golden sun., expected: {mood: glad}}]}]"


def invite(*arguments):
    out = StringIO()
    call_command("invite", "study", *arguments, stdout=out, stderr=StringIO())
    return [line.split("\t") for line in out.getvalue().splitlines()]


def import_rows(*rows):
    return import_annotations(Source("old.csv", "\n".join(["text_id,part,annotator,mood", *rows]).encode()), "study")


def let_days_pass(days):
    Assignment.objects.update(shown_at=F("shown_at") - days * 86400, expires_at=F("expires_at") - timedelta(days))


def test_inviting_prints_a_link_each_and_a_repeat_keeps_them():
    study = make_study([2], PROTOCOL)
    lines = invite("Ada  Lovelace", "Zoë")
    assert [name for name, _ in lines] == ["Ada Lovelace", "Zoë"] and lines[0][1] != lines[1][1]
    assert invite("ada lovelace", "ZOE\u0308") == lines
    for bad in ("", "x" * 65, "a-0123456789ab", "Majority", "nul\0"):
        with pytest.raises(CommandError, match="name"):
            invite("Newcomer", bad)
    assert study.annotators.count() == 2
    assert "not open" in Annotator.at(lines[0][1]).arrive().text
    erasure.delete_study(study)


def test_only_a_real_study_with_a_team_invites():
    with pytest.raises(Refused, match="recruiting: prolific"):
        members.invite(make_study(slug="crowd"), ["Ada"])
    round = team_round()
    with pytest.raises(Refused, match="recruiting: this cannot change"):
        update_protocol(round.study, with_settings(PROTOCOL, ["recruiting=link"]))
    page = Annotator(round.entry_url).arrive()
    assert page.kind == "end" and "by invitation" in page.text


def test_consent_instructions_practice_gold_and_the_questionnaire_come_once():
    settings = [PRACTICE, GOLD, "questionnaire=[{key: hand, type: single, label: Hand, options: [left, right]}]"]
    study = make_study([2, 2, 2], PROTOCOL, settings)
    for planned in make_plan(study, Options(capacity=2, rounds=2)):
        open_round(planned.round)
    (ada,) = invited(study, "Ada")
    ada.arrive()
    ada.until("practice")
    ada.submit(mood="sad")
    assert re.findall(r"<dd>(\d+)", ada.until("between").text) == ["1", "1", "2"]
    last = ada.finish()
    assert "<form" not in last.text and "Every batch is done" in last.text and texts_seen(ada) == {0, 1, 2}
    for once in ('name="consent"', '<h1 tabindex="-1">Instructions', "Rain.", "Golden sun.", 'name="hand"'):
        assert sum(once in page.text for page in ada.seen) == 1, once
    assert Counter(Check.objects.values_list("kind", flat=True)) == {"practice": 1, "gold": 1}
    assert ada.arrive().url == last.url


@pytest.mark.parametrize("way", ["team", "link"])
@pytest.mark.parametrize("preset", PRESETS)
def test_no_page_of_a_preset_speaks_of_prolific_codes_or_pay(preset, way):
    corpus = make_corpus([1])
    round = open_first_round(make_study(protocol=preset, settings=[f"recruiting={way}"], corpus=corpus))
    links = [each.link for each in invited(round.study, "Ada", "Ben")] if way == "team" else [round.entry_url] * 2
    leaver, worker = map(Annotator.at, links)
    leaver.arrive()
    leaver.fetch(leaver.link, leaver.page.untouched() | {"decline": "1"})
    leaver.start()
    worker.arrive()
    leaver.withdraw()
    worker.start().finish()
    worker.fetch(round.entry_url + "gone/")
    assert round.reward == 0 and round.assignments.filter(status="finished").count() == 1
    for page in (*leaver.seen, *worker.seen):
        assert not re.search(r"(?i)prolific|\bcodes?\b|\bpa(y|id)(?! attention)|reward|£|[{}]", page.text)


def test_someone_resumes_after_days_on_another_device_and_the_lease_starts_anew():
    round = team_round([3])
    ada, ben = invited(round.study, "Ada", "Ben")
    left_at = ada.start().submit().markers
    for _ in range(2):
        let_days_pass(10)
        assert "someone is working on it" in ben.arrive().text
        assert Annotator.at(ada.link).arrive().markers == left_at
    ada.submit()
    assert Answer.objects.get(part=2).seconds < 600, "the break is not time on the page"


def test_after_the_lease_a_free_seat_is_taken_back_and_a_lost_one_is_told():
    round = team_round([3], annotators=2)
    ada, ben, cleo = invited(round.study, "Ada", "Ben", "Cleo")
    ada.start().submit()
    let_days_pass(15)
    ben.start()
    assert "gone to someone else" not in ada.arrive().text
    assert round.assignments.filter(status="active").values("seat").distinct().count() == 2
    Assignment.objects.filter(annotator__outside_id="Ada").update(expires_at=timezone.now())
    cleo.start()
    assert "gone to someone else" in ada.arrive().text and len(ada.page.markers) == 2


def test_those_who_have_had_every_free_batch_are_told_so():
    round = team_round(annotators=2)
    (ada,) = invited(round.study, "Ada")
    assert "has a text that you have had already" in ada.start().finish().text
    assert progress.seats_for_nobody(round) == 3
    (ben,) = invited(round.study, "Ben")
    assert progress.seats_for_nobody(round) == 0
    between = ben.start().until("between")
    pause_round(round)
    assert "No round is open" in ben.fetch(between.action, between.untouched()).text


def test_withdrawing_gives_up_one_batch():
    round = team_round()
    (ada,) = invited(round.study, "Ada")
    ada.start().until("between")
    ada.submit()
    assert "withdrawn from this batch" in ada.withdraw().text
    ada.finish()
    assert list(round.assignments.order_by("pk").values_list("status", flat=True)) == [
        "finished",
        "withdrawn",
        "finished",
    ]


def test_failing_the_practice_ends_the_work_until_a_new_link():
    round = team_round(settings=[PRACTICE, GOLD])
    (ada,) = invited(round.study, "Ada")
    ada.start().submit(mood="glad")
    assert ada.submit(mood="glad").kind == "end" and ada.arrive().kind == "end"
    token = {"csrfmiddlewaretoken": ada.client.cookies["csrftoken"].value}
    assert ada.fetch(ada.page.url + "next/", token).kind == "end"
    again = Annotator.at(invite("Ada", "--replace")[0][1])
    assert again.arrive().kind == "between" and again.until("practice").kind == "practice"
    again.submit(mood="sad")
    again.until("between")
    assert Check.objects.filter(kind="gold").exists()


def test_revoking_and_replacing_close_every_old_address():
    round = team_round()
    (ada,) = invited(round.study, "Ada")
    between = ada.start().until("between")
    ada.submit()
    working = ada.submit()
    new = Annotator.at(invite("Ada", "--replace")[0][1])
    assert ada.arrive().status == ada.fetch(working.url).status == 404
    assert ada.fetch(working.action, working.filled(ada.rng)).status == 404
    assert ada.fetch(between.action, between.untouched()).status == 404
    assert new.arrive().markers == working.markers

    invite("ada", "--revoke")
    assert new.fetch(new.page.url).status == new.arrive().status == 404
    assert round.seats.filter(taken=True).count() == 1 and Answer.objects.count() == 3
    assert Annotator.at(invite("Ada")[0][1]).arrive().markers == working.markers
    assert round.seats.filter(taken=True).count() == 2
    with pytest.raises(CommandError, match="Nobody on the team"):
        invite("Ada", "Nobody", "--revoke")
    assert members.find(round.study, "Ada").token


def test_a_name_reaches_no_export_history_or_log():
    asked = "questions=[{key: why, type: text, label: Why}]"
    round = team_round([1], ["feedback=true", asked])
    ada, _ = invited(round.study, "Ada Lovelace", "Will")
    ada.start().submit(why="Will will. Yours, ADA LOVELACE")
    ada.submit(feedback="Will will help ada lovelace.")
    assignment = round.assignments.get()
    decisions.exclude(assignment, "Ada Lovelace asked Will.", None)
    invite("Will", "--revoke")
    assert Answer.objects.get().values == {"why": "Will will. Yours, [ID]"}
    assert (assignment.feedback, assignment.review_reason) == ("[ID] will help [ID].", "[ID] asked [ID].")
    told = [*round.study.entries.values_list("message", flat=True)]
    assert not re.search("Ada|Will", str(told)) and "Ada" not in str(list(exported_rows(round.study, "all")))
    record = logging.makeLogRecord({"msg": f"Internal Server Error: {ada.link}"})
    assert WithoutTokens().format(record).endswith("/t/.../")


@pytest.mark.parametrize("invited_first", [True, False])
def test_answers_imported_under_a_name_are_that_members(invited_first):
    study = make_study([1, 1, 1], PROTOCOL)
    if invited_first:
        invited(study, "Ada")
    import_rows("t0,1,ada,glad", "t0,1,Old Hand,glad", "t1,1,Old Hand,sad")
    reports.store(study, ReportOptions())
    (ada,) = invited(study, "Ada")
    assert not any('"ada"' in report.content for report in study.reports.all())
    open_first_round(study)
    ada.start()
    with pytest.raises(Refused, match="has begun a batch"):
        import_rows(f"t{ada.page.markers[0][0]},1,Ada,sad")
    ada.finish()
    assert texts_seen(ada) == {1, 2}
    pseudonym = identities.find(study, "Ada").pseudonym
    assert Counter(row["annotator"] for row in exported_rows(study)) == {pseudonym: 3, "Old Hand": 2}
    assert import_rows("t0,1,ada,glad").added == 0


def test_a_large_team_takes_no_more_queries_than_a_small_one(django_assert_max_num_queries):
    study = make_study([1], PROTOCOL)
    members.invite(study, ["Member 3"])
    members.revoke_link(members.invite(study, ["Member 4"])[0].member)
    with django_assert_max_num_queries(25):
        invitations = members.invite(study, [*(f"Member {number}" for number in range(100)), "MEMBER  7"])
    assert [place for place, each in enumerate(invitations) if not each.is_new] == [3, 100]
    stored = {member.name: member.link for member in members.team_of(study)}
    assert stored == {each.member.name: each.member.link for each in invitations} and len(set(stored.values())) == 100
    assert invitations[100].member.name == "Member 7" and all(stored.values())


def test_inviting_those_who_have_imported_answers_is_all_or_nothing():
    study = make_study([1, 1, 1], PROTOCOL)
    import_rows(*(f"t{text},1,{name},glad" for text in range(3) for name in ("Ada", "Bo")))

    def look():
        return [member.name for member in members.team_of(study)], sorted(lots.kept(study).values())

    assert check_all_or_nothing(lambda: members.invite(study, ["ada", "Bo", "Cy", "ADA"]), look, rows=2)
    members.invite(study, ["ada", "Bo", "Cy", "ADA"])
    drawn = sorted(lots.draw(f"t{text}", name) for text in range(3) for name in ("Ada", "Bo"))
    assert look() == (["ada", "Bo", "Cy"], drawn)


def test_erasure_takes_the_name_and_the_link():
    round = team_round()
    (ada,) = invited(round.study, "Ada")
    between = ada.start().until("between")
    erasure.erase(identities.find(round.study, "ada"), answers=True)
    assert ada.arrive().status == ada.fetch(between.action, between.untouched()).status == 404
    assert not members.team_of(round.study) and "Ada" not in str(list(round.study.annotators.values()))
    assert import_rows("t0,1,ADA,glad").added == 0


def test_a_name_means_nothing_in_another_study():
    pilot = team_round([2])
    invited(pilot.study, "Ada")[0].start().finish()
    main = open_first_round(make_study(protocol=PROTOCOL, slug="main", corpus=pilot.study.corpus))
    assert invited(main.study, "Ada")[0].start().page.markers


def test_a_simulated_team_has_the_size_of_the_invited_one_and_none_of_its_people():
    study = make_study([1] * 10, PROTOCOL)
    invited(study, *"ABCDE")
    make_plan(study, Options(capacity=1, annotators=3))
    simulate(study)
    make_plan(study, Options(capacity=1, more=4))
    simulate(study)
    given = list(Answer.objects.values_list("assignment__annotator", "text"))
    assert len(set(given)) == len(given) == 34 and len({who for who, _ in given}) == 5
    assert not Assignment.objects.exclude(annotator__outside_id="").exists()


@pytest.mark.django_db(transaction=True)
def test_a_team_that_presses_every_button_twice_at_once_shares_no_seat_and_no_text():
    study = make_study([1] * 3, PROTOCOL)
    import_rows(*(f"t{n},1,Old Hand,glad" for n in range(3)))
    for options in (Options(capacity=1, annotators=2), Options(capacity=1, more=3)):
        open_round(make_plan(study, options)[0].round)
    tabs = invited(study, *["Ada", "Ben", "Cleo"] * 2)
    for tab in tabs:
        tab.arrive()
    while working := [tab for tab in tabs if tab.page.kind != "end"]:
        at_once([tab.submit for tab in working])
    seated = Assignment.objects.filter(round__isnull=False)
    given = list(seated.values_list("annotator", "batch__placements__text"))
    assert len(set(given)) == len(given) == seated.filter(status="finished").values("seat").distinct().count() == 9


def test_the_database_refuses_a_second_sitting_on_a_batch():
    round = team_round([1], annotators=2)
    for person in invited(round.study, "Ada", "Ben"):
        person.start().finish()
    first, second = round.assignments.all()
    with pytest.raises(IntegrityError), transaction.atomic():
        Assignment.objects.filter(pk=second.pk).update(annotator=first.annotator)


@pytest.mark.parametrize("seed", range(3))
def test_whatever_happens_nobody_gets_a_text_twice_and_a_seat_has_one_holder(seed):
    rng, round = random.Random(seed), team_round([1, 1, 2, 2], annotators=2)
    team = invited(round.study, "Ada", "Ben", "Cleo", "Dev")
    team[0].start().until("between")
    for step in range(70):
        person, roll = rng.choice(team), rng.random()
        if step % 25 == 24:
            open_round(make_plan(round.study, Options(more=2, capacity=2, seed=step))[0].round)
        elif roll < 0.1:
            let_leases_run_out()
        elif person.arrive().markers and roll < 0.2:
            person.withdraw()
        elif person.page.action:
            person.submit()
    given = list(Assignment.objects.values_list("annotator", "batch__placements__text"))
    assert len(set(given)) == len(given) > 4
    holders = Assignment.objects.filter(status__in=["active", "finished"])
    assert sorted(holders.values_list("seat", "batch")) == sorted(
        round.study.rounds.filter(seats__taken=True).values_list("seats", "seats__batch")
    )


@pytest.mark.parametrize("seed", [0, 1])
def test_the_arms_are_balanced_in_people_however_many_batches_each_takes(seed):
    study = team_round([1] * 12, ["reveal=[so_far, part, whole]", "reading_seconds=0"], seed=seed).study
    for person in invited(study, "Ada", "Ben", "Cleo"):
        person.start()
        for _ in range(2):
            person.until("between")
            person.submit()
    arms = set(study.assignments.values_list("annotator", "reveal"))
    assert sorted(arm for _, arm in arms) == ["part", "so_far", "whole"]
