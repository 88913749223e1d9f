"""Score consensus labels on real crowds, beside the majority, and time the model.

    python -m benchmarks.consensus [--seeds FIRST LAST]

PARTWISE_REFERENCE_DATA names a folder with x-envent/ and dbdc/. The latter's replay.py buys some of
each crowd's opinions, and scores labels against people who were never bought.
"""

import argparse
import os
import runpy
import time
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

from annotation.protocols.loading import load_protocol, preset
from partwise.bulk import batched
from results.consensus.opinions import Opinions
from results.consensus.questions import as_numbers, as_values
from results.importing import xenvent

QUESTIONS = load_protocol("""
title: Breakdowns
questions:
  - {key: breakdown, type: single, label: Breakdown, options: [fine, doubtful, broken]}
  - {key: severity, type: scale, label: Severity, min: 1, max: 3}
""").questions
GIVEN = ("text_id", "part", "annotator", "breakdown", "severity")
EMPTY = ("experiencer", "text", "experiencer_text", "source", "confidence", "prefilled", "changed", "seconds")
MOST_FOR_SALE = 9
# Rows of whole texts, since an export gives them to the model a chunk at a time.
CHUNK = 5000


def replays(data, seeds):
    module = runpy.run_path(str(data / "dbdc" / "replay.py"))
    return [module["Replay"](crowd, seed) for crowd in module["crowds"]().values() for seed in seeds]


def as_columns(rows):
    columns = dict(zip(GIVEN, zip(*rows, strict=True), strict=True))
    return columns | dict.fromkeys(EMPTY, [None] * len(columns["part"]))


def gathered(rows):
    opinions = Opinions(QUESTIONS)
    opinions.add(as_columns(rows))
    return opinions


def scores(replay, bought):
    """Accuracy, macro-F1 and the rating's r."""
    opinions = gathered(replay.rows(bought))
    places = list(zip(opinions.units["text_id"], opinions.units["part"], strict=True))
    labels, ratings = (as_values(question, opinions.judged[question.key].labels) for question in QUESTIONS)
    chosen = {place: [label] for place, label in zip(places, labels, strict=True)}
    return *replay.agreement(chosen), replay.correlation(dict(zip(places, ratings, strict=True)))


def plain_scores(replay, bought):
    accuracy, macro_f1, _, r = replay.majority(bought)
    return accuracy, macro_f1, r


def commonest_scores(replay):
    [(label, _)] = Counter(row[3] for row in replay.rows(3)).most_common(1)
    return *replay.agreement({place: [label] for place in replay.reference}), np.nan


def chosen_purchase(replay, rounds=4):
    """Two opinions on every text, then rounds of `plan --more` for half as many texts, until the mean is four."""
    bought, parts = dict.fromkeys(replay.for_sale, 2), Counter(text for text, _ in replay.reference)
    for places in np.array_split(np.arange(2 * len(bought)), rounds):
        gains = gathered(replay.rows(bought)).gains({})
        available = [text for text in bought if bought[text] < MOST_FOR_SALE]
        for text in sorted(available, key=lambda text: -gains[text] / parts[text])[: len(places)]:
            bought[text] += 1
    return bought


def mean(rows):
    return np.mean(list(rows), axis=0)


def dbdc_scores(crowds):
    table = {"The commonest label everywhere": mean(map(commonest_scores, crowds))}
    for count in (3, 4, 5, 6):
        table[f"Majority or mean of {count}"] = mean(plain_scores(replay, count) for replay in crowds)
    for count in (3, 4):
        table[f"Consensus of {count}"] = mean(scores(replay, count) for replay in crowds)
    table["Consensus of 4 on average, chosen"] = mean(scores(replay, chosen_purchase(replay)) for replay in crowds)
    return table


def place_of(row):
    return row["text_id"], row["experiencer"]


def consensus_labels(rows, questions):
    opinions = Opinions(questions)
    opinions.add({name: [row.get(name) for row in rows] for name in (*rows[0], *EMPTY)})
    places = list(zip(opinions.units["text_id"], opinions.units["experiencer"], strict=True))
    labels = {each.key: as_values(each, opinions.judged[each.key].labels) for each in questions}
    return {key: dict(zip(places, values, strict=True)) for key, values in labels.items()}


def plain_labels(rows, questions):
    """The majority's emotions, and the mean of each rating."""
    given, labels = defaultdict(list), defaultdict(dict)
    for row in rows:
        for question in questions:
            if row.get(question.key) is not None:
                given[question.key, place_of(row)].append(row[question.key])
    emotion = questions[0]
    for (key, place), answers in given.items():
        labels[key][place] = emotion.combine(answers)[0] if key == emotion.key else np.mean(answers)
    return labels


def against(rows, labels, questions):
    """Micro-F1 and macro-F1 of the emotions, and the ratings' mean r."""

    def both(question):
        pairs = [(row.get(question.key), labels[question.key].get(place_of(row))) for row in rows]
        known = [pair for pair in pairs if None not in pair]
        return [as_numbers(question, side) for side in zip(*known, strict=True)]

    theirs, ours = both(questions[0])
    hits, ticks = 2 * (theirs * ours).sum(axis=0), (theirs + ours).sum(axis=0)
    rs = [np.corrcoef(np.hstack(both(question)).T)[0, 1] for question in questions[1:]]
    return hits.sum() / ticks.sum(), (hits[ticks > 0] / ticks[ticks > 0]).mean(), np.mean(rs)


def xenvent_scores(data):
    """Each annotator in turn is left out, and judges the others' labels where all four rated."""
    rows = xenvent.read(data / "x-envent" / "x-enVENT.zip").rows
    questions = load_protocol(preset("events")).questions
    raters = Counter(map(place_of, rows))
    found = defaultdict(list)
    for judge in "ABCD":
        others = [row for row in rows if row["annotator"] != judge]
        own = [row for row in rows if row["annotator"] == judge and raters[place_of(row)] == 4]
        for name, combined in [("Majority or mean", plain_labels), ("Consensus", consensus_labels)]:
            found[f"{name} of 3"].append(against(own, combined(others, questions), questions))
    return {name: mean(scores) for name, scores in found.items()}


def print_table(title, headings, table):
    print(f"{title:36}" + "".join(f"{heading:>10}" for heading in headings))
    for name, figures in table.items():
        print(f"{name:36}" + "".join(f"{figure:10.3f}" for figure in figures))
    print()


def simulated_rows(answers):
    rng = np.random.default_rng(answers)
    for text in range(answers // 50):
        truth = rng.normal(size=10)
        for who in rng.choice(answers // 250, 5, replace=False).tolist():
            for part, level in enumerate(np.digitize(truth + rng.normal(size=10), [0, 1]).tolist(), 1):
                yield text, part, who, QUESTIONS[0].options[level].key, level + 1


def print_times():
    for answers in (125_000, 1_250_000):
        chunks = [as_columns(rows) for rows in batched(simulated_rows(answers), CHUNK)]
        start = time.process_time()
        opinions = Opinions(QUESTIONS)
        for columns in chunks:
            opinions.add(columns)
        opinions.gains({})
        print(f"{answers:>9,} simulated answers to both questions: {time.process_time() - start:.2f} s of CPU time")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs=2, default=[0, 2], metavar=("FIRST", "LAST"))
    first, last = parser.parse_args().seeds
    data = Path(os.environ["PARTWISE_REFERENCE_DATA"])
    crowds = replays(data, range(first, last + 1))
    print_table("DBDC3", ["Accuracy", "Macro-F1", "r"], dbdc_scores(crowds))
    print_table("x-enVENT", ["Micro-F1", "Macro-F1", "Mean r"], xenvent_scores(data))
    print_times()
