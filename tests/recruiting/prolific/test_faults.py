"""Whole rounds under fire. After every step, what Partwise says is compared with what the stand-in has done.

PARTWISE_TEST_SEEDS=20 runs more of them, all with every kind of participant, and looks at the pages after each fault.
"""

import os
import random
import re
from itertools import product

import pytest
from django.db import transaction

from annotation.models import Answer, Round
from annotation.planning import rounds
from annotation.review import decisions as review
from recruiting.prolific.following import handover, syncing
from recruiting.prolific.models import UNSETTLED, Kind, listing_of
from recruiting.prolific.paying import bonuses, decisions, ledger, settling
from recruiting.prolific.study import drafts, places, spending
from tests.recruiting.prolific.helpers import assignment_of, history_of, pass_time, planned_round, prepare, visitor
from tests.recruiting.prolific.saboteur import READ_FAULTS, WRITE_FAULTS, Saboteur
from tests.recruiting.prolific.stand_in import with_fees

REWARD, TIP, TIPS = 150, 50, ("thanks", "feedback")
FATES = ("good", "careless", "late", "late, paid on the site", "returns")
# A study is published and stopped only once, so most ways in which that can fail take a round of their own.
# Once paying has met every fault, those rounds are short: one person is enough to show what came of it.
ONE_PERSON = ("good",)
ALSO_IN_SHORT_ROUNDS = {Kind.DRAFT, Kind.PUBLISH, Kind.PLACES, Kind.STOP}
MOST_ROUNDS = 40
SEEDS = int(os.environ.get("PARTWISE_TEST_SEEDS", 1))


class Story:
    """One round, with a researcher who does what the pages propose, and sometimes works on Prolific's site."""

    def __init__(self, prolific, saboteur, client, user, rng, fates, seen):
        self.prolific, self.saboteur, self.client, self.user, self.rng = prolific, saboteur, client, user, rng
        self.fates, self.pk = fates, planned_round(len(fates)).pk
        self.seen, self.is_whole = seen, fates == FATES
        self.tips = TIPS if self.is_whole else ()
        self.base = "/admin/studies/study/rounds/1/prolific/"
        self.people, self.balance, self.calm = {}, prolific.balance, False
        prolific.slow_bonuses, prolific.messages = rng.random() < 0.5, []
        prolific.studies.clear()
        saboteur.acted.clear()

    @property
    def round(self):
        return Round.objects.get(pk=self.pk)

    def attempt(self, step):
        before = len(self.saboteur.tried)
        done = self.saboteur.attempt(step, armed=not self.calm)
        self.check(harmed=len(self.saboteur.tried) > before)
        return done

    def insist(self, step, until):
        """Whoever sees an error tries again, at once or after a while."""
        for _ in range(200):
            if until():
                return
            self.attempt(step)
            self.wait(self.rng.choice([0, 1, 5]))
        raise AssertionError(f"stuck: {history_of(self.round)}")

    def wait(self, minutes):
        if minutes:
            pass_time(minutes)
            self.prolific.move_money()

    def sync(self):
        return self.attempt(lambda: syncing.sync_job(None, self.pk))

    def sync_until_unharmed(self):
        """The worker polls again and again. Without this, each fault in paying would take a third of a round."""
        before = None
        while before != len(self.saboteur.tried):
            before = len(self.saboteur.tried)
            self.sync()

    def study_becomes(self, status):
        self.insist(self.sync_step, until=lambda: self.prolific.study["status"] == status)

    def sync_step(self):
        syncing.sync_job(None, self.pk)

    # The round's course

    def run(self):
        self.set_up()
        self.recruit()
        if self.is_whole:
            self.pay()
        else:
            self.close()
        self.wind_up()

    def set_up(self):
        def create():
            self.insist(lambda: drafts.create_draft(self.round, user=self.user), until=lambda: listing_of(self.round))

        create()
        if self.is_whole:
            self.insist(lambda: drafts.delete_draft(self.round, self.user), until=lambda: not listing_of(self.round))
            create()
        assert len(self.prolific.studies) == 1
        study = self.prolific.study
        study["total_available_places"] = self.rng.choice([len(self.fates), 30])
        if self.rng.random() < 0.15:
            self.prolific.publish()
        cost = with_fees(REWARD * len(self.fates))
        self.insist(lambda: spending.publish(self.round, cost, self.user), lambda: study["status"] != "UNPUBLISHED")

    def recruit(self):
        declined = self.prolific.begin()
        self.prolific.submit(declined, self.round.codes["no_consent"])
        for fate in self.rng.sample(self.fates, len(self.fates)):
            self.insist(self.make_room, until=self.prolific.has_place)
            self.take_part(fate)
            if len(self.people) == 2:
                for step, status in [(rounds.pause_round, "PAUSED"), (rounds.open_round, "ACTIVE")]:
                    step(self.round)
                    self.study_becomes(status)
        declined["status"] = "RETURNED"
        self.leave()

    def make_room(self):
        self.sync_step()
        if places.missing(listing_of(self.round)):
            quote = spending.places_quote(self.round)
            spending.add_places(self.round, quote.total, quote.cost, self.user)

    def take_part(self, fate):
        person = visitor(self.round, self.prolific.begin())
        person.fate, person.page = fate, None

        def come():
            person.page = None
            person.start()
            assert "Preview: nothing is saved" not in person.page.text and not person.page.code

        self.insist(come, until=lambda: person.page and person.page.kind == "rate")
        assert person.finish().code == self.round.codes["done"]
        self.people[person.prolific_id] = person
        if not fate.startswith("late"):
            self.prolific.submit(person.submission, self.round.codes["done"])
        if fate == "careless":
            review.exclude(assignment_of(person), "Keyboard mashing", self.user)

    def leave(self):
        for person in self.people.values():
            if person.fate.startswith("late"):
                person.submission["status"] = "TIMED-OUT"
            if person.fate == "late, paid on the site":
                person.submission["bonus_payments"].append(REWARD)
            if person.fate == "returns":
                person.submission["status"] = "RETURNED"

    def pay(self):
        for turn in range(3):
            if self.rng.random() < 0.3:
                self.attempt(lambda: handover.refresh(self.round))
            self.tend()
            self.wait(self.rng.choice([0, 5, 40]))
            self.sync_until_unharmed()
            self.change_on_site()
            if turn == 1:
                self.close()

    def close(self):
        rounds.close_round(self.round)
        self.study_becomes("COMPLETED")

    def change_on_site(self):
        for person in self.people.values():
            submission, chance = person.submission, self.rng.random()
            if submission["status"] == "TIMED-OUT" and chance < 0.6:
                self.prolific.submit(submission, self.round.codes["done"])
            elif submission["status"] == "AWAITING REVIEW" and submission["return_requested"]:
                submission["status"] = "RETURNED"
            elif submission["status"] == "AWAITING REVIEW" and person.fate == "good" and chance < 0.1:
                submission["status"] = "APPROVED"

    def tend(self):
        """The researcher goes through the payments page as it was when they opened it."""
        round, user = self.round, self.user
        people = ledger.entries(round)
        if payable := [entry.submission.pk for entry in people if entry.standing in ("payable", "refused")]:
            self.attempt(lambda: handover.approve(round, payable, user))
        for entry in people:
            if entry.assignment and entry.submission:
                self.decide(round, entry, self.people[entry.prolific_id].fate)
        for payout in round.payouts.select_related("action"):
            if payout.state == "prepared":
                self.attempt(lambda payout=payout: handover.confirm_payout(payout, payout.cost, user))
            elif settling.overdue(payout):
                paid = payout.remote_id in self.prolific.transactions
                self.attempt(lambda payout=payout, paid=paid: settling.settle(payout, paid, user))
        if bonuses.late_rewards(round, people).people:
            self.give(round, "reward")
        for entry in people:
            if entry.submission and entry.assignment and self.people[entry.prolific_id].fate == "good":
                for purpose in self.tips:
                    if not entry.payment(purpose):
                        self.give(round, purpose, TIP, [entry.assignment.pk])

    def decide(self, round, entry, fate):
        number = entry.submission.pk
        if entry.may_be_paid_twice and entry.returnable:
            self.insist(
                lambda: decisions.request_return(round, number, entry.prolific_id, self.user),
                until=lambda: not ledger.entry_for(round, number).returnable,
            )
        elif fate == "careless" and entry.rejectable:
            self.insist(
                lambda: decisions.reject(round, number, "LOW_EFFORT", "No effort. " * 10, self.user),
                until=lambda: not ledger.entry_for(round, number).rejectable,
            )
        elif entry.has_gone and entry.standing == "decide":
            self.attempt(lambda: decisions.set_owed(round, entry.assignment.pk, True, self.user))

    def give(self, round, *proposal):
        def step():
            payout = prepare(round, *proposal)
            handover.confirm_payout(payout, payout.cost, self.user)

        self.attempt(step)

    def wind_up(self):
        """Once Prolific behaves, every doubt comes to an end, and everyone has exactly what they are owed."""
        self.calm = True
        final = {"rejected" if fate == "careless" else "paid" for fate in self.fates}
        for _ in range(8):
            self.wait(40)
            assert self.sync()
            standings = {entry.standing for entry in ledger.entries(self.round) if entry.assignment}
            tips = sum(person.submission["bonus_payments"].count(TIP) for person in self.people.values())
            unsettled = self.round.actions.filter(state__in=UNSETTLED).exists()
            if standings == final and tips == len(self.tips) and not unsettled:
                break
            self.change_on_site()
            self.tend()
        else:
            raise AssertionError(f"never settled: {standings}\n{history_of(self.round)}")
        owed = {"good": REWARD + len(self.tips) * TIP, "careless": 0}
        for person in self.people.values():
            assert self.prolific.earned(person.submission) == owed.get(person.fate, REWARD), person.fate
        study, seats = self.prolific.study, len(self.fates)
        assert study["status"] == "COMPLETED" and study["total_available_places"] in (seats, seats + 1, 30)
        assert self.balance - self.prolific.balance == with_fees(REWARD * study["total_available_places"])
        self.check(harmed=True)

    # What must hold at every moment

    def check(self, harmed):
        round = self.round
        self.check_actions(round)
        entries = {entry.prolific_id: entry for entry in ledger.entries(round)} if self.people else {}
        for person in self.people.values():
            self.check_person(person, entries[person.prolific_id])
        assert Answer.objects.filter(assignment__round=round).count() == len(self.people)
        assert len(set(self.prolific.transactions)) == len(self.prolific.transactions)
        assert len(set(map(tuple, self.prolific.messages))) == len(self.prolific.messages)
        if harmed:
            self.check_history(round)
            self.check_overview(round)
            self.check_payments(entries)

    def is_new(self, *situation):
        """Pages are slow, so the short run looks at each only once in each situation."""
        is_new = SEEDS > 1 or situation not in self.seen
        self.seen.add(situation)
        return is_new

    def rewards_of(self, person):
        submission = person.submission
        coming = [pence for who, pence in self.prolific.unpaid if who == submission["id"]]
        return (submission["status"] == "APPROVED") + [*submission["bonus_payments"], *coming].count(REWARD)

    def check_person(self, person, entry):
        truth, standing = person.submission, entry.standing
        assert self.rewards_of(person) <= 1 and truth["bonus_payments"].count(TIP) <= len(self.tips)
        assert standing not in ("not_owed", "working", "erased")
        assert standing != "paid" or self.rewards_of(person) == 1
        assert standing != "rejected" or truth["status"] == "REJECTED"
        assert standing != "asked_to_return" or truth["return_requested"]
        assert entry.assignment.status == "finished"
        assert entry.assignment.review == ("excluded" if person.fate == "careless" else "")

    def check_actions(self, round):
        for action in round.actions.select_related("submission"):
            acted = action.pk in self.saboteur.acted
            if action.state == "confirmed":
                assert acted or self.was_done_on_site(action), action.words
            elif action.state in ("intended", "refused"):
                assert not acted, action.words

    def was_done_on_site(self, action):
        if action.kind == Kind.APPROVE:
            return self.prolific.submissions[action.submission.remote_id]["status"] == "APPROVED"
        return action.kind == Kind.PUBLISH and self.prolific.study["status"] != "UNPUBLISHED"

    def check_history(self, round):
        told = history_of(round)
        for action in round.actions.exclude(state__in=UNSETTLED):
            assert action.words in told

    def check_overview(self, round):
        publishing = list(round.actions.filter(kind=Kind.PUBLISH))
        was_sent = any(action.pk in self.saboteur.acted for action in publishing)
        is_draft = all(study["status"] == "UNPUBLISHED" for study in self.prolific.studies.values())
        doubts = frozenset(round.actions.filter(state__in=UNSETTLED, submission=None).values_list("kind", "state"))
        if self.is_new("overview", round.status, doubts, was_sent, is_draft):
            overview = self.client.get(self.base).text
            assert not ("The draft is ready" in overview and was_sent)
            assert not ("The study is published" in overview and is_draft)

    def check_payments(self, entries):
        rewards = sum(map(self.rewards_of, self.people.values()))
        if self.people and self.is_new("payments", rewards, frozenset(entry.standing for entry in entries.values())):
            paid = re.search(r"<b>(\d+)</b>paid", self.client.get(f"{self.base}payments/").text)[1]
            assert int(paid) <= rewards


@pytest.mark.parametrize("seed", range(SEEDS))
def test_the_ledger_stays_true_whichever_call_fails(db, prolific, admin_client, admin_user, monkeypatch, seed):
    rng = random.Random(seed)
    saboteur = Saboteur(prolific, monkeypatch, rng)
    wanted = {*product(Kind.values, WRITE_FAULTS), *product(["read"], READ_FAULTS), ("transaction", "killed")}
    need_whole_rounds = set(product(set(Kind.values) - ALSO_IN_SHORT_ROUNDS, WRITE_FAULTS))
    fates, seen = FATES, set()
    for _ in range(MOST_ROUNDS):
        before, start = len(saboteur.tried), transaction.savepoint()
        Story(prolific, saboteur, admin_client, admin_user, rng, fates, seen).run()
        if SEEDS == 1 and need_whole_rounds <= set(saboteur.hits):
            fates = ONE_PERSON
        transaction.savepoint_rollback(start)  # PostgreSQL slows down as a transaction gathers savepoints.
        if len(saboteur.tried) == before and wanted <= set(saboteur.hits):
            break
    else:
        pytest.fail(f"Some calls were never failed: {wanted - set(saboteur.hits)}")
    print(f"Seed {seed}: {len(saboteur.tried)} faults.")
