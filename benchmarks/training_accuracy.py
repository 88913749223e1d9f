"""Accuracy of the recipes on the reference corpora: one JSON line for each run.

    python -m benchmarks.training_accuracy xenvent:joint:0 maia:prefix:0 maia:lstm:0

Each argument is CORPUS:RECIPE:SEED, then any :KEY=VALUE.
PARTWISE_REFERENCE_DATA names the folder with `x-envent/` and `maia/`.
A transformer run takes minutes to tens of minutes on a CPU.
"""

import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from annotation.protocols.merges import NAMED
from results.importing import xenvent
from training.engine.examples import prepare
from training.engine.folds import fold_numbers
from training.engine.inputs import read_new_texts
from training.engine.running import train_folds
from training.engine.scoring.records import MEASURES
from training.engine.scoring.summary import summarise
from training.engine.settings import settings_for

Corpus = tuple[list[dict[str, Any]], list[dict[str, Any]], dict[str, Any]]


def emotion(kind: str, labels: set[str]) -> dict[str, Any]:
    return {"key": "emotion", "type": kind, "label": "Emotion", "options": [{"key": key} for key in sorted(labels)]}


def read_xenvent(reference: Path, scratch: Path) -> Corpus:
    rows = xenvent.read(reference / "x-envent/x-enVENT.zip", adjudicated=True).rows
    labels = {label for row in rows for label in row["emotion"]}.union(*NAMED["paper"].values())
    scales = [key for key, value in rows[0].items() if isinstance(value, float)]
    codebook = [emotion("multiple", labels)]
    codebook += [{"key": key, "type": "scale", "label": key, "min": 1, "max": 5} for key in scales]
    return rows, codebook, {"merge": "paper", "test_ids": (reference / "x-envent/test-ids.txt").read_text().split()}


def read_maia(reference: Path, scratch: Path) -> Corpus:
    subprocess.run([sys.executable, reference / "maia/convert.py", scratch], check=True)
    parts = {text["id"]: text["parts"] for text in read_new_texts(scratch / "texts.jsonl", "dialogue")}
    with (scratch / "annotations.csv").open() as file:
        rows = [
            row
            | {"part": (part := int(row["part"])), "experiencer": "customer", "text": parts[row["text_id"]][part - 1]}
            for row in csv.DictReader(file)
        ]
    return rows, [emotion("single", {row["emotion"] for row in rows})], {"merge": "maia", "folds": 5}


def measure(corpus: str, recipe: str, seed: str, more: list[str], scratch: Path) -> dict[str, Any]:
    read = {"xenvent": read_xenvent, "maia": read_maia}[corpus]
    rows, codebook, changes = read(Path(os.environ["PARTWISE_REFERENCE_DATA"]), scratch)
    settings = settings_for(recipe, changes | {"seed": seed, "final_model": False} | dict(m.split("=") for m in more))
    data = prepare(rows, codebook, settings)
    started = time.process_time()
    outcomes = list(train_folds(data, settings, fold_numbers(settings), lambda *_: None, scratch, scratch))
    results = summarise(data, settings, outcomes)
    return {
        "corpus": corpus,
        "recipe": recipe,
        "seed": settings.seed,
        **{name: results["metrics"][name] for name in MEASURES},
        **{name: results[name] for name in ("fold_mean", "fold_deviation", "devices")},
        "baseline_macro_f1": results["baseline"]["macro_f1"],
        "baseline_micro_f1": results["baseline"]["micro_f1"],
        "verdict": results.get("order", {}).get("verdict"),
        "cpu_seconds": round(time.process_time() - started),
        "settings": settings.model_dump(exclude={"test_ids"}),
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for job in sys.argv[1:]:
            corpus, recipe, seed, *more = job.split(":")
            print(json.dumps(measure(corpus, recipe, seed, more, Path(folder))), flush=True)
