"""Score consensus labels on real crowds, beside the majority, and time the model.

    python -m benchmarks.consensus [--seeds FIRST LAST]

PARTWISE_REFERENCE_DATA names a folder with dbdc/, whose replay.py buys some of each crowd's opinions and scores labels
against people who were never bought.
"""

import argparse
import os
import runpy
import time
from collections import Counter
from pathlib import Path

import numpy as np

from annotation.protocols.loading import load_protocol
from results.consensus.opinions import Opinions
from results.consensus.questions import as_values

QUESTIONS = load_protocol("""
title: Breakdowns
questions:
  - {key: breakdown, type: single, label: Breakdown, options: [fine, doubtful, broken]}
  - {key: severity, type: scale, label: Severity, min: 1, max: 3}
""").questions
GIVEN = ("text_id", "part", "annotator", "breakdown", "severity")
EMPTY = ("experiencer", "text", "experiencer_text", "source", "confidence", "prefilled", "changed", "seconds")
MOST_FOR_SALE = 9


def replays(data, seeds):
    module = runpy.run_path(str(data / "dbdc" / "replay.py"))
    return [module["Replay"](crowd, seed) for crowd in module["crowds"]().values() for seed in seeds]


def gathered(rows):
    columns = dict(zip(GIVEN, zip(*rows, strict=True), strict=True))
    opinions = Opinions(QUESTIONS)
    opinions.add(columns | dict.fromkeys(EMPTY, [None] * len(columns["part"])))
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


def print_scores(crowds):
    table = {"The commonest label everywhere": mean(map(commonest_scores, crowds))}
    for count in (3, 4, 5, 6):
        table[f"Majority or mean of {count}"] = mean(plain_scores(replay, count) for replay in crowds)
    for count in (3, 4):
        table[f"Consensus of {count}"] = mean(scores(replay, count) for replay in crowds)
    table["Consensus of 4 on average, chosen"] = mean(scores(replay, chosen_purchase(replay)) for replay in crowds)
    print(f"{'':36}{'Accuracy':>10}{'Macro-F1':>10}{'r':>10}")
    for name, figures in table.items():
        print(f"{name:36}" + "".join(f"{figure:10.3f}" for figure in figures))


def simulated_rows(answers):
    rng = np.random.default_rng(answers)
    for text in range(answers // 50):
        truth = rng.normal(size=10)
        for who in rng.choice(answers // 250, 5, replace=False).tolist():
            for part, level in enumerate(np.digitize(truth + rng.normal(size=10), [0, 1]).tolist(), 1):
                yield text, part, who, QUESTIONS[0].options[level].key, level + 1


def print_times():
    for answers in (125_000, 1_250_000):
        rows = list(simulated_rows(answers))
        start = time.process_time()
        gathered(rows).gains({})
        print(f"{answers:>9,} simulated answers to both questions: {time.process_time() - start:.2f} s of CPU time")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs=2, default=[0, 2], metavar=("FIRST", "LAST"))
    first, last = parser.parse_args().seeds
    print_scores(replays(Path(os.environ["PARTWISE_REFERENCE_DATA"]), range(first, last + 1)))
    print_times()
