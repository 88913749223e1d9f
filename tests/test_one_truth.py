"""Whatever happens to a study, everything that shows or uses its answers agrees with a plain model of what counts.

PARTWISE_TEST_SEEDS=100 tries more histories.
"""

import os
import random
import re
from collections import Counter
from dataclasses import dataclass, field

import orjson
import pytest
from django.contrib.auth.models import User
from django.utils import timezone

from annotation.models import Assignment
from corpora.readers.files import Source
from partwise.errors import Refused
from recruiting.prolific.readings.importing import import_export
from results.adjudication import cases
from results.datasets import content
from results.datasets.freezing import freeze
from results.importing.annotations import import_annotations
from tests.annotators import Annotator
from tests.factories import make_study, open_first_round
from training import sources
from training.engine.settings import settings_for

MOODS = ["glad", "sad", "calm"]
PROTOCOL = f"""
title: Moods
confidence: false
feedback: false
checks: {{count: 1}}
questions: [{{key: mood, type: single, label: Mood, options: [{", ".join(MOODS)}]}}]
"""
TEXTS, SEATS, STEPS = ["t0", "t1", "t2"], 4, 60
UNFINISHED = ("active", "expired", "replaced", "returned")
SETTINGS = settings_for("lstm", {"pick": "all"})


@dataclass(eq=False)
class Work:
    """One assignment, as the manual describes it."""

    pk: int
    annotator: int
    state: str
    seat: int | None = None
    person: Annotator | None = None
    answers: dict = field(default_factory=dict)
    review: str = ""
    failed: bool = False
    held_back: bool = False
    ended: int = 0
    erased: bool = False

    @property
    def usable(self):
        return self.review == "accepted" or not (self.review or self.failed or self.held_back)

    @property
    def standing(self):
        if self.review == "excluded":
            return "excluded"
        if self.state != "finished" or self.usable:
            return self.state
        return "held_back" if self.held_back else "failed_checks"

    @property
    def rows(self):
        return [(self.pk, text, part, mood) for (text, part), mood in self.answers.items()]


class History:
    """Each action does one thing to the study, through the pages or the API where it can, and the same to the model."""

    def __init__(self, client, seed):
        self.client, self.rng, self.clock = client, random.Random(seed), 0
        self.user = User.objects.create_user("ria", is_staff=True)
        client.force_login(self.user)
        self.study = make_study([2] * len(TEXTS), PROTOCOL, user=self.user)
        self.round = open_first_round(self.study, capacity=2, paired=2)
        self.works, self.imported, self.adjudicated, self.frozen = [], {}, {}, {}

    def some(self, condition=lambda work: True):
        fitting = list(filter(condition, self.works))
        return self.rng.choice(fitting) if fitting else None

    def holder(self, seat):
        return next((work for work in self.works if work.seat == seat and work.state in ("active", "finished")), None)

    def post(self, path, **data):
        return self.client.post(f"/api/v1/{path}/", data, content_type="application/json")

    def arrive(self):
        person = Annotator(self.round.entry_url, prolific_id=f"{self.rng.getrandbits(96):024x}")
        person.attentive = self.rng.random() < 0.75
        held = sum(work.seat is not None and self.holder(work.seat) is work for work in self.works)
        assert (person.start().page.kind == "end") == (held == SEATS)
        if held < SEATS:
            row = Assignment.objects.get(session_id=person.session_id)
            assert self.holder(row.seat_id) is None
            self.works.append(Work(row.pk, row.annotator_id, "active", row.seat_id, person))

    def answer(self):
        work = self.some(lambda work: work.state in UNFINISHED)
        for _ in range(self.rng.choice([1, 9, 9]) if work else 0):
            page, mood = work.person.page, self.rng.choice(MOODS)
            if page.kind == "rate":
                text, part = page.markers[-1]
                work.answers[f"t{text}", part] = mood
            if work.person.submit(**({"mood": mood} if page.kind == "rate" else {})).kind == "end":
                return self.finish(work)

    def finish(self, work):
        work.failed, work.ended = not work.person.attentive, self.clock
        if work.state != "active" and work.usable:
            self.move_to_a_free_seat(work)
        holder = self.holder(work.seat)
        may_take_over = work.usable and not (holder and holder.state == "finished")
        if holder and holder is not work and may_take_over:
            holder.state = "replaced"
        work.state = "finished" if holder is work or may_take_over else "surplus"

    def move_to_a_free_seat(self, work):
        """Of the same batch, unless their own is free."""
        if work.seat and self.holder(work.seat):
            alike = self.round.seats.filter(batch__seats=work.seat).order_by("pk").values_list("pk", flat=True)
            work.seat = next((seat for seat in alike if not self.holder(seat)), work.seat)

    def withdraw(self):
        if work := self.some(lambda work: work.state in UNFINISHED):
            work.person.withdraw()
            work.state = "withdrawn"

    def expire(self):
        if work := self.some(lambda work: work.state == "active"):
            Assignment.objects.filter(pk=work.pk).update(expires_at=timezone.now())
            work.state = "expired"

    def give_back(self):
        """Prolific's export says that they returned the submission, before or after finishing."""
        if not (work := self.some(lambda work: work.person)):
            return
        export = f"Submission id,Participant id,Status\n{work.person.session_id},{work.person.prolific_id},RETURNED"
        import_export(self.round, Source("export.csv", export.encode()))
        if work.state == "active":
            work.state = "returned"
        if work.review == "accepted" and not work.held_back:
            work.review = ""
        work.held_back = True

    def bring(self):
        """A file holds all of one rater's answers so far, whatever has become of them."""
        name = self.rng.choice(["rater-one", "rater-two", "5F0A6E1B" * 3])
        texts = TEXTS[: self.rng.randint(1, len(TEXTS))]
        answers = {
            (text, part): random.Random(f"{name}{text}{part}").choice(MOODS) for text in texts for part in (1, 2)
        }
        lines = ["text_id,part,annotator,mood", *(f"{t},{part},{name},{mood}" for (t, part), mood in answers.items())]
        import_annotations(Source("answers.csv", "\n".join(lines).encode()), "study")
        if name not in self.imported:
            row = Assignment.objects.latest("pk")
            self.imported[name] = Work(row.pk, row.annotator_id, "finished")
            self.works.append(self.imported[name])
        if not self.imported[name].erased:
            self.imported[name].answers |= answers

    def exclude(self):
        if work := self.some():
            self.post(f"assignments/{work.pk}/exclude", reason="Careless.")
            work.review = "excluded"

    def accept(self):
        self.decide("accept", "accepted")

    def undo(self):
        self.decide("undo", "")

    def decide(self, action, review):
        if not (work := self.some()):
            return
        response, before = self.post(f"assignments/{work.pk}/{action}"), (work.review, work.state)
        if action == "accept" and work.state not in ("finished", "surplus"):
            assert response.status_code == 400
            return
        work.review = review
        if work.state == "surplus":
            self.move_to_a_free_seat(work)
        if work.state == "surplus" and not self.holder(work.seat):
            work.state = "finished"
        assert response.json()["changed"] == (before != (work.review, work.state))
        assert ("Its answers count." in response.json()["message"]) == (work.standing == "finished")

    def reopen(self):
        if work := self.some(lambda work: work.state == "finished" and work.seat):
            self.post(f"assignments/{work.pk}/reopen")
            self.pass_on(work, "surplus")

    def pass_on(self, holder, state):
        later = [work for work in self.works if work.seat == holder.seat and work.ended > holder.ended]
        heirs = [work for work in later if work.state == "surplus" and work.usable]
        holder.state = state
        if heirs:
            min(heirs, key=lambda work: work.ended).state = "finished"

    def erase(self):
        if not (work := self.some()):
            return
        answers = self.rng.random() < 0.6
        assert self.post(f"annotators/{work.annotator}/erase", answers=answers).status_code == 200
        if answers and work.state == "finished" and work.seat:
            self.pass_on(work, "withdrawn")
        if answers or work.state in UNFINISHED:
            work.state = "withdrawn"
        if answers:
            work.answers, work.erased = {}, True

    def adjudicate(self):
        """Half of the time, all that is open."""
        texts = sorted({text for _, text, _, _ in self.counted})
        for key in texts if self.rng.random() < 0.5 else texts[:1]:
            text, mood = self.study.corpus.texts.get(key=key), self.rng.choice(MOODS)
            version = cases.cases(self.study, [text.pk])[text.pk]["writer"].version
            cases.adjudicate(self.study, text, "writer", {1: {"mood": mood}, 2: {"mood": mood}}, version, None)
            self.adjudicated |= {(key, 1): mood, (key, 2): mood}

    def freeze(self):
        if self.counted:
            include = self.rng.choice(["counted", "all"])
            dataset = freeze(self.study, labels="raw", include=include)
            self.frozen[dataset.pk] = (self.everything if include == "all" else self.counted, self.counted)

    @property
    def everything(self):
        return sorted(row for work in self.works for row in work.rows)

    @property
    def counted(self):
        return sorted(row for work in self.works if work.standing == "finished" for row in work.rows)

    @property
    def left_out(self):
        return Counter(work.standing for work in self.works if work.standing != "finished")

    def check(self):
        self.check_round()
        self.check_exports()
        self.check_report()
        self.check_training()
        self.check_datasets()

    def check_round(self):
        seated = [work for work in self.works if work.seat]
        held, done = (sum(work.state == state for work in seated) for state in ("active", "finished"))
        counted = sum(work.standing == "finished" for work in seated)
        figures = self.client.get(f"/api/v1/rounds/{self.round.pk}/").json()["figures"]
        wanted = {"free": SEATS - held - done, "held": held, "done": done, "counted": counted}
        assert figures.items() >= wanted.items()
        page = self.client.get("/admin/studies/study/rounds/1/").text
        assert re.findall(r"<b>(\d+)</b> (?:seats? free|held now|done)", page) == [
            str(wanted["free"]),
            str(held),
            str(done),
        ]
        assert re.findall(r"(\d+) seats? \w+ done with answers that do not count", page) == [str(done - counted)] * (
            done > counted
        )

    def check_exports(self):
        export = self.client.get("/api/v1/studies/study/export.jsonl?labels=raw")
        assert rows_in(map(orjson.loads, export.getvalue().splitlines())) == self.counted
        assert orjson.loads(export["Partwise-Left-Out-Reasons"]) == self.left_out
        export = self.client.get("/api/v1/studies/study/export.jsonl?labels=raw&include=all").getvalue()
        assert rows_in(map(orjson.loads, export.splitlines())) == self.everything and b"5f0a" * 2 not in export.lower()
        listed = self.client.get("/api/v1/progressions/?study=study&labels=raw").json()["results"]
        assert rows_in(each | part for each in listed for part in each["parts"]) == self.counted
        assignments = self.client.get("/api/v1/assignments/").json()["results"]
        standings = {each["id"]: each["status"] for each in assignments if each["source"] != "adjudicated"}
        assert standings == {work.pk: work.standing for work in self.works}

    def check_report(self):
        report = self.client.get("/api/v1/studies/study/report/?labels=raw&resamples=0").json()
        assert Counter(report["label_counts"]["mood"]) == Counter(mood for *_, mood in self.counted)
        assert report["assignments_left_out"] == self.left_out

    def check_training(self):
        wanted = [row[1:] for row in self.counted]
        if self.adjudicated and all((text, part) in self.adjudicated for text, part, _ in wanted):
            wanted = [(*place, mood) for place, mood in self.adjudicated.items()]
        found = []

        def look(dataset):
            found.extend(trained_on(dataset))
            raise Refused("Only looking.")

        with pytest.raises(Refused):
            sources.freeze(self.study, None, look)
        assert found == sorted(wanted)

    def check_datasets(self):
        erased = {work.pk for work in self.works if work.erased}
        datasets = self.study.datasets.in_bulk()
        assert datasets.keys() == self.frozen.keys()
        for pk, (held, counted) in self.frozen.items():
            assert rows_in(content.rows(datasets[pk])) == [row for row in held if row[0] not in erased]
            if left := sorted(row[1:] for row in counted if row[0] not in erased):
                assert trained_on(datasets[pk]) == left


def rows_in(records):
    return sorted((record["assignment"], record["text_id"], record["part"], record["mood"]) for record in records)


def trained_on(dataset):
    data = sources.examples_from(dataset, SETTINGS)
    classes = data.questions[0].classes
    slots = [(example.text_id, slot) for example in data.examples for slot in example.slots]
    return sorted((text, slot.part + 1, classes[data.gold[slot.row].argmax()]) for text, slot in slots)


WEIGHTS = {"arrive": 6, "answer": 7, "withdraw": 1, "expire": 3, "bring": 2, "exclude": 2, "accept": 3}
WEIGHTS |= {"undo": 2, "reopen": 1, "erase": 2, "adjudicate": 1, "freeze": 2, "give_back": 3}


@pytest.mark.parametrize("seed", range(int(os.environ.get("PARTWISE_TEST_SEEDS", 3))))
def test_pages_exports_reports_and_training_agree_on_what_counts(db, client, seed):
    history = History(client, seed)
    for action in history.rng.choices(list(WEIGHTS), list(WEIGHTS.values()), k=STEPS):
        print(action)  # The failure's report then shows the history.
        history.clock += 1
        getattr(history, action)()
        history.check()
