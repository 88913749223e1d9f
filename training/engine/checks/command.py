"""Check every recipe's CUDA path against the CPU, then time it. Nothing is downloaded."""

import multiprocessing
import tempfile
import traceback
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import torch

from partwise.errors import Refused
from training.engine import devices
from training.engine.checks import agreement, invented, speed


def check(timings: bool) -> None:
    """A difference from the CPU fails. A low ratio does not, since the targets are for one card."""
    device = devices.pick_device("auto")
    if device.type != "cuda":
        raise Refused(f"There is nothing to check. {devices.why_no_gpu()}")
    _say(f"{devices.describe(device, 'auto')}, PyTorch {torch.__version__}")
    precisions = ["fp32", "bf16"] if devices.uses_bf16("auto", device) else ["fp32"]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        small = invented.write_encoder(folder / "small", agreement.ENCODER)
        failures = compare_recipes(small, "cuda", precisions)
        if timings:
            _say("\nSpeed, with random weights in the shapes of MiniLM and DistilRoBERTa")
            minilm = invented.write_encoder(folder / "minilm", invented.MINILM)
            _time(speed.time_order_test, minilm)
            roberta = invented.write_encoder(folder / "roberta", invented.DISTILROBERTA)
            _time(speed.time_fine_tuning, roberta)
    if failures:
        listed = "; ".join(failures)
        raise Refused(f"These failed on this GPU: {listed}. Until that is solved, set device=cpu.")


def compare_recipes(encoder: str, device: str, precisions: list[str]) -> list[str]:
    """Print a line for each case and precision, and return those that failed."""
    _say(f"\n{'Difference from the CPU in fp32':<32}{'losses':>9}{'outputs':>9}")
    failures = []
    for case in agreement.CASES:
        reference = agreement.learn(case, encoder, "cpu", "fp32")
        for precision in precisions:
            label = f"{case.name}, {precision}"
            try:
                learned = agreement.learn(case, encoder, device, precision)
            except (RuntimeError, Refused):
                _say(f"  {label:<48}  FAILED\n{traceback.format_exc()}")
                failures.append(label)
                continue
            loss_error, output_error, passed = agreement.compare(learned, reference, precision)
            verdict = "ok" if passed else "FAILED"
            _say(f"  {label:<30}{loss_error:9.1e}{output_error:9.1e}  {verdict}", *learned.notices)
            if not passed:
                failures.append(label)
    return failures


def _time(measure: Callable[[str, speed.Options], list[str]], encoder: str) -> None:
    """In a fresh process, which starts CUDA and imports transformers as a real job does."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        _say(*pool.submit(measure, encoder, speed.Options()).result())


def _say(*lines: str) -> None:
    print(*lines, sep="\n", flush=True)
