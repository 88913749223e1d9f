"""The parts of the fault run that need Django. They run in the installation's own processes."""

import json
import time

from django.conf import settings
from django.db import transaction

from annotation.models import Answer, Assignment, Round, Seat
from partwise.jobs.models import Job
from partwise.jobs.queue import enqueue
from tests.exported import exported_rows
from tests.factories import make_study, open_first_round


def set_up(texts, parts, lease_minutes):
    print(open_first_round(make_study([parts] * texts, settings=[f"lease_minutes={lease_minutes}"])).entry_url)
    enqueue(relay, {"number": 0}, title="Relay 0")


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
    person, round = "assignment__annotator__outside_id", Round.objects.get()
    stored = {
        "code": round.codes["done"],
        "answers": list(Answer.objects.values_list(person, "text__key", "part", "values", "confidence")),
        "assignments": list(Assignment.objects.values_list("annotator__outside_id", "seat", "status")),
        "seats": list(Seat.objects.values_list("pk", "taken")),
        "exported": [(row["text_id"], row["part"]) for row in exported_rows(round.study)],
        "jobs": list(Job.objects.order_by("pk").values_list("state", flat=True)),
    }
    print(json.dumps(stored))
