"""The studies of the fault run. This needs Django, and runs in the installation's own processes."""

import json
import time

from django.conf import settings
from django.db import transaction

from annotation.models import Answer, Assignment, Questionnaire, Round, Seat, Study
from partwise.jobs.models import Job
from partwise.jobs.queue import enqueue
from recruiting.team import members
from tests.exported import exported_rows
from tests.factories import make_study, open_first_round

READING = """
title: Spannung
language: de
subject: reader
recruiting: link
link: {id_parameter: pid, return_url: "https://example.org/complete?cc={code}", code: DANKE}
questions:
  - {key: spannung, type: slider, label: "Wie gespannt sind Sie?"}
  - {key: gefallen, type: scale, per: text, label: "Wie gefiel es Ihnen?", max: 3}
questionnaire:
  - {key: lesen, type: single, label: "Lesen Sie oft?", options: [oft, selten]}
"""
# By the study's name: the protocol, its settings, and the annotators for each text.
DESIGNS = {
    "thesis": ("dreams", [], 1),
    "hindsight": ("dreams", ["reveal=[so_far, part, whole]"], 3),
    "link": (READING, [], 2),
    "team": ("conversations", ["recruiting=team", "capacity=24"], 1),
}


def set_up(answers, parts, lease_minutes, annotators):
    """Prints where each of the `annotators` enters. They take the designs in turn."""
    rounds = {}
    for slug, (protocol, changes, opinions) in DESIGNS.items():
        texts = -(-answers // (len(DESIGNS) * parts * opinions))
        study = make_study([parts] * texts, protocol, [*changes, f"lease_minutes={lease_minutes}"], slug)
        rounds[slug] = open_first_round(study, annotators=opinions)
    doors = []
    for number in range(annotators):
        slug = list(DESIGNS)[number % len(DESIGNS)]
        if slug == "team":
            [(member, _)] = members.invite(rounds[slug].study, [f"member{number}"])
            doors.append((slug, member.link, member.name))
        else:
            doors.append((slug, rounds[slug].entry_url.partition("?")[0], ""))
    enqueue(relay, {"number": 0}, title="Relay 0")
    print(json.dumps(doors))


def relay(progress, number):
    """Each job queues the next, so that every fault meets one, and a lost one stops them all."""
    for done in range(5):
        progress(done, 5)
        time.sleep(0.1)
    with transaction.atomic():
        if not Job.objects.filter(title=f"Relay {number + 1}").exists():
            enqueue(relay, {"number": number + 1}, title=f"Relay {number + 1}")
    (settings.PARTWISE_HOME / "relay").mkdir(exist_ok=True)
    (settings.PARTWISE_HOME / "relay" / str(number)).touch()


def print_stored():
    studies = Study.objects.filter(slug__in=DESIGNS)
    assignments = Assignment.objects.filter(study__in=studies)
    answers = Answer.objects.filter(assignment__in=assignments)
    person = "annotator__outside_id"
    stored = {
        "codes": {round.study.slug: round.codes.get("done") for round in Round.objects.all()} | {"link": "DANKE"},
        "answers": list(answers.values_list(f"assignment__{person}", "text__key", "part", "values", "confidence")),
        "questionnaires": list(Questionnaire.objects.values_list(person, "values")),
        "assignments": list(assignments.values_list(person, "seat", "status")),
        "seats": list(Seat.objects.values_list("pk", "taken")),
        "opinions": {slug: opinions for slug, (_, _, opinions) in DESIGNS.items()},
        "exported": [(study.slug, row["text_id"], row["part"]) for study in studies for row in exported_rows(study)],
        "jobs": list(Job.objects.order_by("pk").values_list("state", flat=True)),
    }
    print(json.dumps(stored))
