"""Check the planner's forecasts against real crowds.

    python -m benchmarks.planner

PARTWISE_REFERENCE_DATA names a folder with dbdc/, where 30 people judged each turn. A pilot is three or nine opinions
on each text, as replay.py buys them. What a crowd "shows" comes from the opinions that the pilot did not have: the
alpha between the labels of two separate groups, drawn many times.
"""

import os
import runpy
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from analysis import frame as frames
from analysis.statistics.report import compute

LABELS = ["fine", "doubtful", "broken"]
CODEBOOK = [
    {"key": "breakdown", "type": "single", "label": "", "options": [{"key": key, "label": key} for key in LABELS]},
    {"key": "severity", "type": "scale", "label": "", "min": 1, "max": 3},
]
PILOTS = (3, 9)
SIZES = range(1, 11)
DRAWS = 40
WIDTH = 0.1


def forecast(replay, pilot):
    questions = frames.questions_of(CODEBOOK)
    rows = pd.DataFrame(replay.rows(pilot), columns=["text_id", "part", "annotator", "breakdown", "severity"])
    return compute(frames.build([rows.assign(experiencer="user")], questions), questions, width=WIDTH)["planner"]


def unbought(crowd, replay, pilot):
    """For each text, the other people's labels as numbers, by person and part."""
    texts = []
    for text, pool in replay.for_sale.items():
        bought = {who for who, _ in pool[:pilot]}
        others = [list(map(LABELS.index, labels)) for who, labels in crowd[text].items() if who not in bought]
        texts.append(np.array(others))
    return texts


def alpha(first, second):
    """Interval alpha between two arrays of units by dimensions. On indicators of labels, that is nominal alpha."""
    return 1 - ((first - second) ** 2).mean(axis=0).sum() / (2 * np.vstack([first, second]).var(axis=0, ddof=1).sum())


def shown(texts, random):
    """By kind of label and size of group."""
    found = []
    for _ in range(DRAWS):
        people = np.hstack(
            [random.permutation(text)[: 2 * max(SIZES)] for text in texts if len(text) >= 2 * max(SIZES)]
        )
        for size in SIZES:
            groups = people[:size], people[-size:]
            shares = [np.eye(3)[group].mean(axis=0) for group in groups]
            # A little noise settles ties by lot.
            winners = [np.eye(3)[(each + random.random(each.shape) / 1000).argmax(axis=1)] for each in shares]
            means = [group.mean(axis=0)[:, None] for group in groups]
            found.append({"size": size, "majority": alpha(*winners), "shares": alpha(*shares), "mean": alpha(*means)})
    return pd.DataFrame(found).groupby("size").mean()


def width_shown(texts, count, random):
    """The range of 95% of the alphas of studies with this many paired texts."""
    alphas = []
    for _ in range(400):
        pairs = [random.permutation(texts[at])[:2] for at in random.integers(len(texts), size=count)]
        alphas.append(alpha(*np.eye(3)[np.hstack(pairs)]))
    return np.ptp(np.quantile(alphas, [0.025, 0.975]))


def compared(crowd, replay, pilot, random):
    """A row for each kind of label and size of group: the forecast, and what the crowd shows."""
    planned, texts = forecast(replay, pilot), unbought(crowd, replay, pilot)
    forecasts = {
        "majority": planned["breakdown"]["reliability"],
        "shares": planned["breakdown"]["reliability_of_mean"],
        "mean": planned["severity"]["reliability"],
    }
    width = width_shown(texts, planned["breakdown"]["paired_texts"][str(WIDTH)], random)
    for (size, kind), actual in shown(texts, random).stack().items():
        figure = forecasts[kind][str(size)]
        is_covered = figure["low"] <= actual <= figure["high"]
        yield {"kind": kind, "size": size, "error": figure["value"] - actual, "covered": is_covered, "width": width}


def main():
    module = runpy.run_path(str(Path(os.environ["PARTWISE_REFERENCE_DATA"]) / "dbdc" / "replay.py"))
    random, rows = np.random.default_rng(0), []
    for (name, crowd), seed, pilot in product(module["crowds"]().items(), range(3), PILOTS):
        found = compared(crowd, module["Replay"](crowd, seed), pilot, random)
        rows += [row | {"crowd": name, "pilot": pilot} for row in found]
    table = pd.DataFrame(rows)
    table["off"] = table["error"].abs()
    table["within .05"] = table["off"] <= 0.05
    columns = ["pilot", "kind"]
    of_crowds = table.pivot_table("error", ["crowd", "size"], columns).abs().groupby("crowd").max()
    tables = {
        "Forecast minus what is shown, as a mean over crowds and seeds": table.pivot_table("error", "size", columns),
        "Each crowd's largest error, as a mean over the seeds": of_crowds,
        "Single forecasts": table.groupby(columns)[["off", "within .05", "covered"]].mean(),
        f"Alpha's range with texts planned for {WIDTH}": table.groupby("pilot")["width"].agg(["mean", "min", "max"]),
    }
    for title, figures in tables.items():
        print(f"{title}\n{figures.round(3).to_string()}\n")


if __name__ == "__main__":
    main()
