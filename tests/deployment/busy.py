"""An installation in the middle of its work, on invented texts, for later versions to carry on from."""

import re

from django.contrib.auth.models import Permission, User
from django.core.files.uploadedfile import SimpleUploadedFile

from analysis import reports
from analysis.options import ReportOptions
from annotation.models import Annotator as Person
from annotation.models import Assignment
from annotation.people import erasure
from annotation.review import decisions
from corpora.readers.files import Source
from partwise.jobs import runner
from recruiting.prolific.paying import bonuses, payouts
from results.adjudication import cases
from results.datasets.freezing import freeze, queue_freezing
from results.importing.annotations import import_annotations
from results.importing.uploads import queue_import
from tests.annotators import Annotator
from tests.factories import make_corpus, make_study, open_first_round
from training import runs
from training.engine.settings import settings_for

MOODS = """
title: Moods
subject: dreamer
prefill: random
checks: {count: 2}
pages: [[mood, extras], [strength, Status]]
questions:
  - {key: mood, type: single, label: Mood, options: [glad, sad, calm, cross]}
  - {key: extras, type: multiple, label: Also, required: false, options: [tired, hungry, cold]}
  - {key: strength, type: scale, label: Strength}
  - {key: Status, type: text, label: Note, required: false}
practice:
  - {text: I won the race., expected: {mood: glad}, feedback: Winning feels good.}
gold:
  - parts: [{text: T90P1X A wolf came., expected: {mood: sad}}, {text: T90P2X It left.}]
  - parts: [{text: T91P1X I slept., expected: {mood: calm}}]
"""
PEOPLE = """
title: People
experiencers: marked
checks: {count: 1}
questions: [{key: mood, type: multiple, label: Mood, options: [glad, sad, calm, cross]}]
gold:
  - parts: [{text: T90P1X A wolf came., expected: {mood: sad}}, {text: T90P2X It left.}]
"""
CAPITAL_ID, ADDRESS_ID = "5F0A" * 6, "6e1b" * 6 + "@email.prolific.com"
IMPORTED = ["rater-one", "rater-two", "rater-erased", "rater-excluded", CAPITAL_ID, ADDRESS_ID]


def step(person):
    """Answer one page. In a text's second part, mark the sister."""
    page = person.page
    if page.kind == "practice":
        return person.submit(mood="glad")
    if page.kind == "mark" and page.markers[-1][1] == 2:
        return person.submit(word=re.search(r'value="(\d+)"[^>]*><span>sister', page.text)[1])
    if "extras" in page.choices() and person.rng.random() < 0.5:
        return person.submit(extras=[])
    return person.submit()


def trail(person):
    """Finish the batch, and return what each page showed."""
    seen = []
    while person.page.kind != "end":
        rated = re.search(r'class="who">.*?<mark>(.*?)</mark>', person.page.text)
        newest = person.page.markers[-1:]
        seen.append(f"{person.page.kind} {newest} {rated and rated[1]}")
        step(person)
    return seen


def arrive(round, name):
    person = Annotator(round.entry_url, prolific_id=name, session_id=f"{name}-visit")
    person.arrive()
    person.submit()
    return person


def leave_halfway(round, stops):
    for pages in stops:
        person = arrive(round, f"{round.study}-halfway-{pages}")
        for _ in range(pages):
            step(person)


def finish(round, count):
    for number in range(count):
        trail(arrive(round, f"{round.study}-finisher-{number}"))
    return list(round.assignments.filter(status="finished").order_by("pk"))


def table(names):
    moods = ["glad", "sad", "calm", "cross"]
    lines = [
        f"t{text},{part},{name},{moods[(text + part + len(name) % 2) % 4]}"
        for name in names
        for text in range(12)
        for part in (1, 2, 3)
    ]
    return "\n".join(["text_id,part,annotator,mood", *lines]).encode()


def moods_study(user):
    study = make_study([3, 4, 5] * 22, MOODS, slug="moods", user=user)
    round = open_first_round(study, capacity=12)
    first, second, third, *_ = finish(round, 5)
    leave_halfway(round, [0, 1, 2, 5, 9, 11, 13, 16, 19, 22, 25, 28, 31, 34, 37])
    withdrawing = arrive(round, "moods-withdrawn")
    for _ in range(6):
        step(withdrawing)
    withdrawing.withdraw()
    decisions.exclude(first, "Too quick.", user)
    freeze(study, user, name="everything", include="all")
    freeze(study, user, name="majority", labels="majority")
    erasure.erase(second.annotator, True, user)
    paid = payouts.prepare(round, bonuses.propose(round, "Thanks", 50, [third.pk]))
    payouts.confirm(paid, paid.cost, user)
    payouts.prepare(round, bonuses.propose(round, "More thanks", 25, [third.pk]))
    reports.store(study, ReportOptions())
    return study


def people_study(user):
    study = make_study(protocol=PEOPLE, slug="people", corpus=make_corpus([3] * 24, user=user), user=user)
    round = open_first_round(study, capacity=6)
    finish(round, 2)
    leave_halfway(round, [1, 3, 4, 7, 9, 10, 11, 13, 15, 17])


def imported_study(user):
    source = "title: Imported\nquestions: [{key: mood, type: single, label: Mood, options: [glad, sad, calm, cross]}]"
    study = make_study([3] * 12, source, slug="imported", user=user)
    import_annotations(Source("answers.csv", table(IMPORTED)), study.slug, user=user)
    text = study.corpus.texts.get(key="t0")
    cases.adjudicate(study, text, "writer", {part: {"mood": "calm"} for part in (1, 2, 3)}, 0, user)
    erasure.erase(Person.objects.get(pseudonym="rater-erased"), True, user)
    decisions.exclude(Assignment.objects.get(annotator__pseudonym="rater-excluded"), "Misread the task.", user)
    return study


def populate():
    user = User.objects.create_user("researcher", is_staff=True)
    user.user_permissions.add(Permission.objects.get(codename="pay"))
    moods = moods_study(user)
    people_study(user)
    imported = imported_study(user)

    settings = settings_for("lstm", {"folds": 2, "epochs": 3, "units": 5})
    for job in runs.jobs_of(runs.start(imported, settings, user)):
        runner.run(job.pk)

    # These jobs stay waiting.
    runs.start(imported, settings, user)
    reports.queue(imported, ReportOptions(), user)
    queue_freezing(moods, user, name="frozen by a job")
    queue_import(SimpleUploadedFile("more.csv", table(["rater-three"])), user, imported.slug)
    Assignment.objects.filter(status="active").update(expires_at="2999-01-01 00:00Z")  # Or the exports would change.
