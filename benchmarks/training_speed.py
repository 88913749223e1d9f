"""Training speed against plain PyTorch loops, with pretrained encoders: `make bench-training`.

The order test runs at the thesis's size, on invented dialogues: all ten folds on a GPU, and on a CPU the five that
make one job, unless --folds says otherwise. `training.engine.checks.speed` has the method.
"""

import argparse
import time

import torch

from training.engine.checks import speed
from training.engine.devices import describe, pick_device
from training.engine.families import DISTILROBERTA, MINILM


def main() -> None:
    device = pick_device("auto")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["order-test", "fine-tuning"])
    parser.add_argument("--folds", type=int, default=10 if device.type == "cuda" else 5, help="how many of the ten")
    parser.add_argument("--embedding", choices=["avg", "concat"], default="concat")
    parser.add_argument("--precision", choices=["auto", "fp32", "bf16"], default="auto")
    parser.add_argument("--sentence-encoder", default=MINILM, help="for the order test: a hub name or a folder")
    parser.add_argument("--encoder", default=DISTILROBERTA, help="for fine-tuning: a hub name or a folder")
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine; use with OMP_NUM_THREADS=1")
    arguments = parser.parse_args()
    clock = time.process_time if arguments.cpu_time else time.perf_counter
    options = speed.Options(arguments.precision, arguments.folds, arguments.embedding, clock)
    print(f"{describe(device, arguments.precision)}, {torch.get_num_threads()} threads")
    if arguments.only != "fine-tuning":
        print(*speed.time_order_test(arguments.sentence_encoder, options), sep="\n")
    if arguments.only != "order-test":
        print(*speed.time_fine_tuning(arguments.encoder, options), sep="\n")


if __name__ == "__main__":
    main()
