"""Time the import of Prolific's export, the payments page and the round's page, for rounds of each size.

python benchmarks/payments.py [--people 100 1000 5000]
"""

import argparse
import os
import tempfile
from statistics import median

from pages import timed
from seed import seed, start_django


def measure(people, user, client):
    from django.db.models import CharField, Value
    from django.db.models.functions import Cast, Concat

    from corpora.readers.files import Source
    from recruiting.prolific.readings.importing import import_export

    study = seed(people * 24 * 10 // 9, f"people-{people}", user=user)
    round, number = study.rounds.latest("number"), Cast("pk", CharField())
    # Only people from Prolific are paid, so the made-up ones pose as such.
    study.annotators.update(outside_id=Concat(Value("p"), number))
    study.assignments.update(source="annotator", session_id=Concat(Value("s"), number))
    ids = round.assignments.values_list("session_id", "annotator__outside_id")
    lines = ["Submission id,Participant id,Status,Completion code,Started at,Completed at"]
    for index, (session, participant) in enumerate(ids):
        status = "AWAITING REVIEW" if index % 20 else "TIMED-OUT"
        lines.append(
            f"{session},{participant},{status},{round.codes['done']},2026-03-01T10:00:00Z,2026-03-01T10:21:00Z"
        )
    file = Source("export.csv", "\n".join(lines).encode())
    address = f"/admin/studies/{study.slug}/rounds/{round.number}/prolific/payments/"
    figures = {"first import": timed(import_export, round, file), "repeat": timed(import_export, round, file)}
    assert client.get(address).status_code == 200
    figures["page"] = [median(each) for each in zip(*(timed(client.get, address) for _ in range(5)), strict=True)]
    round_page = address.removesuffix("prolific/payments/")
    visits = [timed(client.get, round_page) for _ in range(5)]
    figures["round page"] = [median(each) for each in zip(*visits, strict=True)]
    for name, (wall, cpu) in figures.items():
        print(f"{len(ids):7,} people  {name:<14}{wall:7.0f} ms, {cpu:.0f} ms of CPU")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, nargs="+", default=[100, 1000, 5000])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in ("DATABASE_URL", "REDIS_URL", "PARTWISE_URL", "PROLIFIC_API_TOKEN"):
            os.environ.pop(name, None)
        os.environ["PARTWISE_HOME"] = scratch
        start_django()
        from django.contrib.auth.models import User
        from django.test import Client

        user, client = User.objects.create_superuser("researcher"), Client(headers={"host": "localhost"})
        client.force_login(user)
        for people in options.people:
            measure(people, user, client)


if __name__ == "__main__":
    main()
