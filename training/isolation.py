"""Running the engine in a fresh process: CUDA cannot start in a fork, and a process that ends frees all its memory."""

import multiprocessing
import os
import pkgutil
import signal
import sys
import threading
import time
from collections.abc import Generator
from multiprocessing.connection import Connection
from typing import Any

from partwise.errors import Refused
from training.engine.installed import require_torch

POLL_SECONDS = 0.5
KILLED = (
    "The training process was killed, most likely because the machine ran out of memory. "
    "Lower `batch`, `max_tokens` or `folds_per_job`, or use a machine with more memory."
)


def in_fresh_process(function: str, *arguments: Any) -> Generator[tuple[str, Any], None, None]:
    """Call `function(send, *arguments)` in a new process, and yield each `send(kind, value)` that it makes.

    While it is silent, ("waiting", None) comes twice a second. Closing the iterator kills the process.
    """
    require_torch()
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe(duplex=False)
    child = context.Process(target=_child, args=(theirs, function, arguments))
    child.start()
    theirs.close()
    try:
        while True:
            kind, value = ours.recv() if ours.poll(POLL_SECONDS) else ("waiting", None)
            if kind == "refused":
                raise Refused(value)
            if kind == "end":
                return
            yield kind, value
    except EOFError:
        child.join()
        if child.exitcode == -9:
            raise Refused(KILLED) from None
        raise Refused("The training process crashed. The worker's log has the details.") from None
    finally:
        child.kill()
        child.join()
        ours.close()


def _child(pipe: Connection, function: str, arguments: tuple[Any, ...]) -> None:
    # A signal that shuts the worker down must not look like a failed fold. This process ends when the worker does.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    try:
        pkgutil.resolve_name(function)(lambda kind, value: pipe.send((kind, value)), *arguments)
    except Refused as error:
        pipe.send(("refused", str(error)))
    else:
        pipe.send(("end", None))


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def train(send: Any, data: Any, settings: Any, numbers: list[int], model_folder: Any, cache: Any) -> None:
    from training.engine.running import train_folds

    last = 0.0

    def report(share: float, curves: Any) -> None:
        nonlocal last
        if time.monotonic() - last > POLL_SECONDS:
            last = time.monotonic()
            send("progress", (share, curves))

    def tell(notice: str) -> None:
        # Standard error is the terminal of `partwise train`, or the worker's log.
        print(notice, file=sys.stderr, flush=True)
        send("notice", notice)

    for outcome in train_folds(data, settings, numbers, report, model_folder, cache, tell):
        send("outcome", outcome)


def predict(send: Any, *arguments: Any) -> None:
    from training.engine import predicting

    send("predictions", predicting.predict(*arguments))
