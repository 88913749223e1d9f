import random

import orjson

from annotation.models import Answer
from results.exports.answers import STORED
from results.exports.choices import Export
from results.exports.fetching import fetch_columns
from tests.factories import make_study, simulated_study

# SQLite's `quote` changes the last digit of the last.
EDGES = [None, 0.0, 3.0, 0.1 + 0.2, 1234567890123456.0, 8.290880401704669]
AWKWARD = ["", "NULL", "null", '"a", b', "[1]", "back\\slash", "line\r\nbreak\x1f", "100% %s {}", "ünï 😀"]


def parsed_columns(answers):
    return {field: orjson.loads(text) for field, text in fetch_columns(answers, STORED).items()}


def test_columns_hold_exactly_what_is_stored_in_the_order_asked_for(db):
    simulated_study(make_study([6] * 40))
    rng, answers = random.Random(0), list(Answer.objects.all())
    for answer in answers:
        fractions = [*EDGES, round(rng.uniform(0, 600), 2), rng.random() * 10 ** rng.randint(-9, 9)]
        answer.seconds, answer.confidence = rng.choices(fractions, k=2)
        answer.experiencer = rng.choice(AWKWARD)
        answer.values = {rng.choice(AWKWARD): rng.choice([*AWKWARD, *fractions, AWKWARD])}
        answer.changed = rng.choice([None, [], AWKWARD])
        answer.prefilled = rng.choice([None, True, False])
    Answer.objects.bulk_update(answers, ["seconds", "confidence", "experiencer", "values", "changed", "prefilled"])
    wanted = Answer.objects.order_by("-part", "text", "pk")
    rows = list(zip(*parsed_columns(wanted).values(), strict=True))
    assert len(rows) == 240 and rows == list(wanted.values_list(*STORED))


def test_without_rows_every_column_is_empty(db):
    assert parsed_columns(Answer.objects.all()) == {field: [] for field in STORED}


def test_whole_seconds_are_exported_as_a_fraction_on_both_databases(db):
    study = simulated_study(make_study([2]))
    Answer.objects.update(seconds=3, confidence=2)
    found = {repr((row["seconds"], row["confidence"])) for row in Export(study).build().records()}
    assert found == {"(3.0, 2)"}
