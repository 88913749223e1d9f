"""Training speed against plain PyTorch loops: `make bench-training`.

The order test runs at the thesis's size, on invented dialogues with real MiniLM embeddings: all ten folds on a GPU,
and on a CPU the five that make one job, unless --folds says otherwise. Its baseline is the same fits one after
another with torch.nn.LSTM: a sample is timed, and its time per step is multiplied by the steps that the fits need to
reach the stopping points which the stack found.
"""

import argparse
import random
import tempfile
import time
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import torch

from training.engine import stacks
from training.engine.devices import describe, pick_device
from training.engine.encoders import load_encoder
from training.engine.examples import prepare
from training.engine.finetuning import Tuner
from training.engine.folds import fold_numbers
from training.engine.results import summarise
from training.engine.running import train_folds
from training.engine.settings import settings_for
from training.engine.transformer_recipes import start_reader

FEELINGS = {
    "positive": "Great, thanks a lot|That is wonderful|Perfect, it works|You have been very kind",
    "desire": "I would like a refund|Please send a new one|I hope it comes soon|I want to change it",
    "fear": "I am worried about this|What if it is lost|This makes me nervous|I fear it was stolen",
    "anger": "This is outrageous|I am fed up|Stop wasting my time|How dare you charge me",
    "sadness": "That is a pity|I feel let down|It was meant as a gift|I had hoped for more",
    "neutral": "Here is the number|It was on Monday|Yes, that one|One moment please",
}
AGENT = ["Let me check", "I am sorry about", "Could you describe", "We have sent", "There is a delay with"]
THINGS = ["order", "parcel", "invoice", "account", "phone", "ticket", "jacket", "booking", "router", "card"]
CODEBOOK = [{"key": "emotion", "type": "single", "label": "Emotion", "options": [{"key": key} for key in FEELINGS]}]


def invented_rows(texts: int) -> list[dict[str, Any]]:
    """Dialogues of 4 to 10 parts, 5.9 on average. Feelings tend to last, and half of the labels are noise."""
    rng, rows = random.Random(0), []
    for text in range(texts):
        feeling = rng.choice(list(FEELINGS))
        for part in range(rng.choices(range(4, 11), [0.73**step for step in range(7)])[0]):
            feeling = feeling if rng.random() < 0.5 else rng.choice(list(FEELINGS))
            agent = f"Agent: {rng.choice(AGENT)} your {rng.choice(THINGS)}."
            customer = f"Customer: {rng.choice(FEELINGS[feeling].split('|'))}, my {rng.choice(THINGS)} {text}."
            label = feeling if rng.random() < 0.5 else rng.choice(list(FEELINGS))
            row = {"text_id": str(text), "part": part + 1, "annotator": "simulated", "experiencer": "customer"}
            rows.append(row | {"text": f"{agent}\n{customer}", "emotion": label})
    return rows


def timed(work: Callable[[], Any], clock: Callable[[], float]) -> float:
    started = clock()
    work()
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return clock() - started


def plain_fit(fit: stacks.Fit, table: stacks.Table, epochs: int) -> None:
    """The usual loop. It leaves out recurrent dropout, which torch.nn.LSTM lacks, and so does less work."""
    features, labels = table.features.float(), torch.where(table.gold[:, 0].isnan(), -100, table.gold.argmax(1))
    lstm = torch.nn.LSTM(features.shape[1], fit.units, batch_first=True).to(table.device)
    head = torch.nn.Linear(fit.units, table.gold.shape[1]).to(table.device)
    optimizer = torch.optim.Adam([*lstm.parameters(), *head.parameters()])
    weights = torch.from_numpy(fit.class_weights).to(table.device)
    train, held = (torch.from_numpy(steps).to(table.device) for steps in (fit.train, fit.validation))

    def loss(steps: torch.Tensor, dropout: float) -> torch.Tensor:
        mask = torch.nn.functional.dropout(features.new_ones(len(steps), 1, features.shape[1]), dropout)
        logits = head(lstm(features[steps] * mask)[0])
        return torch.nn.functional.cross_entropy(logits.flatten(0, 1), labels[steps].flatten(), weights)

    for _ in range(epochs):
        for steps in train[torch.randperm(len(train))].split(fit.batch):
            optimizer.zero_grad()
            loss(steps, fit.dropout).backward()
            optimizer.step()
        with torch.no_grad():
            loss(held, 0).item()


def order_test(options: argparse.Namespace, clock: Callable[[], float]) -> None:
    changes = {"final_model": False, "precision": options.precision}
    settings = settings_for("order-test", changes | {"embedding": options.embedding})
    data = prepare(invented_rows(339), CODEBOOK, settings)
    stops: list[tuple[stacks.Fit, stacks.Table, int]] = []
    epochs = stacks.Stack.epochs

    def recorded(stack: stacks.Stack) -> Any:
        for stopped in epochs(stack):
            stops.extend((stop.fit, stack.table, stop.epochs) for stop in stopped)
            yield stopped

    def job() -> None:
        with tempfile.TemporaryDirectory() as name, patch.object(stacks.Stack, "epochs", recorded):
            outcomes = train_folds(
                data, settings, fold_numbers(settings)[: options.folds], lambda *_: None, Path(name), Path(name)
            )
            summarise(data, settings, list(outcomes))

    stacked = timed(job, clock)
    samples = {(fit.units, fit.batch): (fit, table) for fit, table, _ in stops}
    per_epoch = {}
    for shape, (fit, table) in samples.items():
        plain_fit(fit, table, 1)
        per_epoch[shape] = timed(lambda: plain_fit(fit, table, 15), clock) / 15  # noqa: B023 (called at once)
    baseline = sum(per_epoch[fit.units, fit.batch] * count for fit, _, count in stops)
    steps = sum(-(-len(fit.train) // fit.batch) * count for fit, _, count in stops)
    print(f"Order test: {len(stops):,} fits of {np.mean([count for *_, count in stops]):.0f} epochs on average")
    print(f"  one by one  {baseline:7.1f} s  ({1000 * baseline / steps:.2f} ms a step, from {len(samples)} fits)")
    print(f"  stacked     {stacked:7.1f} s  (with embedding and statistics)")
    print(f"  ratio       {baseline / stacked:7.1f}    (target: 4 on two cores; 100, and under 60 s, on an H100)")


def fine_tuning(options: argparse.Namespace, device: torch.device, clock: Callable[[], float]) -> None:
    steps = 200 if device.type == "cuda" else 5
    seconds = {}
    for name, changes in {"plain": {"precision": "fp32", "cuda_graphs": False}, "Partwise": {}}.items():
        settings = settings_for("joint", {"epochs": 100, "precision": options.precision, **changes})
        data = prepare([row for row in invented_rows(640) if row["part"] == 1], CODEBOOK, settings)
        torch.manual_seed(0)
        framer, reader = start_reader(*load_encoder(settings.encoder), data.questions, settings, device)
        tuner = Tuner(reader, data.questions, data.gold, framer.windows(data.examples), settings)
        if name == "plain":
            tuner.optimizer = torch.optim.Adam(
                [{"params": group["params"], "lr": group["lr"]} for group in tuner.optimizer.param_groups],
                foreach=False if device.type == "cpu" else None,
                capturable=device.type == "cuda",
            )
        running = tuner.steps(np.random.default_rng(0))
        list(islice(running, steps // 5 + 1))
        losses: list[torch.Tensor] = []
        seconds[name] = timed(lambda: losses.extend(islice(running, steps)), clock) / steps  # noqa: B023
        loss = float(torch.stack(losses).mean())
        print(f"Fine-tuning DistilRoBERTa, {name:<8} {1000 * seconds[name]:7.1f} ms a step, mean loss {loss:.3f}")
    print(f"  ratio       {seconds['plain'] / seconds['Partwise']:7.1f}    (target: 3 on a GPU)")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["order-test", "fine-tuning"])
    parser.add_argument("--folds", type=int, default=10 if torch.cuda.is_available() else 5, help="how many of the ten")
    parser.add_argument("--embedding", choices=["avg", "concat"], default="concat")
    parser.add_argument("--precision", choices=["auto", "fp32", "bf16"], default="auto")
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine; use with OMP_NUM_THREADS=1")
    arguments = parser.parse_args()
    chosen_clock, chosen_device = time.process_time if arguments.cpu_time else time.perf_counter, pick_device("auto")
    print(f"{describe(chosen_device, arguments.precision)}, {torch.get_num_threads()} threads")
    if arguments.only != "fine-tuning":
        order_test(arguments, chosen_clock)
    if arguments.only != "order-test":
        fine_tuning(arguments, chosen_device, chosen_clock)
