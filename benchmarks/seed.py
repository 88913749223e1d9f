"""Fill PARTWISE_HOME (or DATABASE_URL) with a planned and answered study, far faster than `partwise simulate`.

    python benchmarks/seed.py 1000000 [--slug seeded] [--rounds 1]

The study uses the dreams preset with random pre-filling, and is marked as simulated. A tenth of its answers are in a
paired round. Texts are the sample's sentences in random order, and the answers say nothing true about them.
"""

import argparse
import json
import os
import random
import sys
from collections import defaultdict
from datetime import timedelta
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LONGEST = 10
COURSES, VARIANTS = 150, 4


def seed(answers, slug="seeded", rounds=1, user=None):
    """Returns the study, which holds `answers` answers to within a few. Django must be set up."""
    from django.db import transaction

    from annotation import studies
    from annotation.planning import plans
    from annotation.planning.rounds import close_round, open_round
    from annotation.protocols.loading import preset, with_settings

    rng, paired = random.Random(0), max(1, answers // 960)
    with transaction.atomic():
        corpus = add_corpus(slug, answers - 48 * paired, rng, user)
        study = studies.create_study(slug, corpus, with_settings(preset("dreams"), ["prefill=random"]), user)
        studies.admit(study, simulated=True)
        courses = [[make_course(study.protocol, course, rng) for _ in range(VARIANTS)] for course in range(COURSES)]
        for planned in plans.make_plan(study, plans.Options(rounds=rounds, paired=paired)):
            open_round(planned.round, simulated=True)
            fill_round(planned, courses, rng)
            close_round(planned.round)
    return study


def insert(model, rows):
    """`rows` are dicts with the same keys. Other fields get their defaults."""
    from django.db import connection
    from django.db.models import JSONField

    from partwise.bulk import insert_rows
    from partwise.jsontext import to_json

    others = [field for field in model._meta.fields if field.name not in rows[0] and not field.primary_key]
    defaults = [
        to_json(field.get_default())
        if isinstance(field, JSONField)
        else field.get_db_prep_save(field.get_default(), connection)
        for field in others
    ]
    insert_rows(model, [*rows[0], *(field.name for field in others)], ((*row.values(), *defaults) for row in rows))


def add_corpus(name, parts, rng, user):
    from corpora.models import Corpus, Text
    from partwise.jsontext import to_json

    dreams = map(json.loads, (ROOT / "partwise/samples/dreams.jsonl").read_text(encoding="utf-8").splitlines())
    sentences = [f"{sentence.rstrip('.')}." for dream in dreams for sentence in dream["text"].split(". ")]
    corpus, rows = Corpus.objects.create(name=name, kind="narrative"), []
    if user:
        corpus.members.add(user)
    while parts > 0:
        length = min(parts, 4 + int(rng.expovariate(0.4)), LONGEST)
        text = to_json(rng.choices(sentences, k=length))
        rows.append({"corpus": corpus.pk, "key": f"t{len(rows)}", "parts": text, "part_count": length})
        parts -= length
    insert(Text, rows)
    return corpus


def make_course(protocol, course, rng):
    """One annotator's answers as (values, changed, seconds), and the same as JSON. Variants of a course agree."""
    from annotation.work import simulation
    from partwise.jsontext import to_json

    answers, previous = [], None
    for part in range(1, LONGEST + 1):
        mood = simulation.hidden_mood([f"{course}:{number}" for number in range(part)], "seed")
        seen = mood if rng.random() < 0.7 else (mood + rng.gauss(0, 0.25)) % 1
        values = {q.key: q.read(q.simulate(seen, n, rng)) for n, q in enumerate(protocol.questions)}
        values = previous if previous and rng.random() < 0.15 else values
        changed = previous and [key for key in values if values[key] != previous[key]]
        answers.append((values, changed, round(28 * rng.lognormvariate(0, 0.35), 2)))
        previous = values
    return [(answer, to_json(answer[0]), None if answer[1] is None else to_json(answer[1])) for answer in answers]


def fill_round(planned, courses, rng):
    from django.db import connection
    from django.utils import timezone

    from annotation.models import Annotator, Answer, Assignment, Check
    from partwise.bulk import insert_rows
    from partwise.jsontext import to_json

    round, study, now = planned.round, planned.round.study, timezone.now()
    texts = dict(zip(round.batches.order_by("number").values_list("pk", flat=True), planned.batches, strict=True))
    seats = list(round.seats.order_by("pk").values_list("pk", "batch"))
    insert(Annotator, [{"study": study.pk, "pseudonym": f"a-{seat:012x}"} for seat, _ in seats])
    annotators = dict(study.annotators.values_list("pseudonym", "pk"))
    rows, work, stamp = [], defaultdict(list), connection.ops.adapt_datetimefield_value
    for seat, batch in seats:
        speed = rng.lognormvariate(0, 0.35)
        for text in texts[batch]:
            work[seat].append((text.id, rng.choice(courses[text.id % COURSES])[: text.parts], speed))
        given = [answer for _, course, _ in work[seat] for answer, _, _ in course]
        duration = 90 + speed * sum(seconds for _, _, seconds in given)
        rows.append(
            {
                "study": study.pk,
                "annotator": annotators[f"a-{seat:012x}"],
                "round": round.pk,
                "batch": batch,
                "seat": seat,
                "token": f"{rng.getrandbits(64):016x}{seat}",
                "source": "simulated",
                "status": "finished",
                "stage": "end",
                "work_done": len(given),
                "memory": to_json({"latest": {}, "draft": {}, "marks": {}}),
                "arm": ("prefill", "blank")[batch % 2],
                "started_at": stamp(now - timedelta(seconds=duration)),
                "ended_at": stamp(now),
                "feedback": "A simulated comment." * (seat % 20 == 0),
                "duration": duration,
                **measured(study.protocol, given, speed),
            }
        )
    insert(Assignment, rows)
    round.seats.update(taken=True)
    made = list(round.assignments.order_by("pk").values_list("pk", "seat", "arm"))
    answers = (
        (pk, text, part, "dreamer", values, (pk + text) % 5, arm == "prefill" and part > 1, changed, speed * answer[2])
        for pk, seat, arm in made
        for text, course, speed in work[seat]
        for part, (answer, values, changed) in enumerate(course, 1)
    )
    fields = ["assignment", "text", "part", "experiencer", "values", "confidence", "prefilled", "changed", "seconds"]
    insert_rows(Answer, fields, answers)
    check = ("attention", to_json({"emotion": ["desire"]}), to_json({"emotion": "desire"}), True, 9.0)
    checks = ((pk, position, *check) for pk, _, _ in made for position in (9, 20))
    insert_rows(Check, ["assignment", "position", "kind", "expected", "values", "passed", "seconds"], checks)


def measured(protocol, answers, speed):
    from annotation.work.measures import measures_of

    measures = measures_of(protocol, answers)
    return measures._replace(pace=measures.pace * speed)._asdict()


def start_django():
    import django

    sys.path.insert(0, str(ROOT))
    os.environ["DJANGO_SETTINGS_MODULE"] = "partwise.settings"
    django.setup()
    from partwise.database import bring_up_to_date

    bring_up_to_date()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("answers", type=int)
    parser.add_argument("--slug", default="seeded")
    parser.add_argument("--rounds", type=int, default=1, help="besides the paired one")
    options = parser.parse_args()
    if not os.environ.get("PARTWISE_HOME"):
        sys.exit("Set PARTWISE_HOME to a scratch folder, so that your own data stays as it is.")
    start_django()
    study = seed(options.answers, options.slug, options.rounds)
    print(f"{study}: {study.assignments.count():,} assignments")
