"""Running the engine in a fresh process.

CUDA cannot start in a fork, and a process that ends frees all its memory.
"""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from partwise.errors import Refused
from training.engine.families import Settings
from training.engine.installed import require_torch
from training.engine.outcomes import Curves, Outcome
from training.engine.texts import NewText

if TYPE_CHECKING:
    from training.engine.examples import Data
    from training.engine.model import Prediction

POLL_SECONDS = 0.5
KILLED = (
    "The training process was killed, most likely because the machine ran out of memory. "
    "Lower `batch`, `max_tokens` or `folds_per_job`, or use a machine with more memory."
)
CRASHED = "The training process crashed. The worker's log has the details."

Message = TypeVar("Message")
Send = Callable[[Message], None]


@dataclass(frozen=True)
class _End:
    refusal: str = ""


def in_fresh_process(
    work: Callable[[Send[Message]], None],
) -> Generator[Message | None, None, None]:
    """Call `work(send)` in a new process, and yield each message that it sends.

    While it is silent, None comes twice a second. Closing the iterator kills the process.
    """
    require_torch()
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe(duplex=False)
    child = context.Process(target=_child, args=(theirs, work))
    child.start()
    # With only the child's copy left, its death ends the pipe.
    theirs.close()
    try:
        while True:
            message = ours.recv() if ours.poll(POLL_SECONDS) else None
            if isinstance(message, _End):
                break
            yield message
        if message.refusal:
            raise Refused(message.refusal)
    except EOFError:
        child.join()
        raise Refused(KILLED if child.exitcode == -9 else CRASHED) from None
    finally:
        child.kill()
        child.join()
        ours.close()


def _child(pipe: Connection, work: Callable[[Send[Message]], None]) -> None:
    # A signal that shuts the worker down must not look like a failed fold.
    # This process ends when the worker does.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    try:
        work(pipe.send)
    except Refused as error:
        pipe.send(_End(str(error)))
    else:
        pipe.send(_End())


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


@dataclass(frozen=True)
class Progressed:
    share: float
    curves: dict[int, Curves]


@dataclass(frozen=True)
class Notice:
    text: str


def train(
    data: "Data",
    settings: Settings,
    numbers: Sequence[int],
    model_folder: Path,
    cache: Path,
    send: Send[Progressed | Notice | Outcome],
) -> None:
    from training.engine.running import train_folds

    reported_at = 0.0

    def report(share: float, curves: dict[int, Curves]) -> None:
        nonlocal reported_at
        if time.monotonic() - reported_at > POLL_SECONDS:
            reported_at = time.monotonic()
            send(Progressed(share, curves))

    def tell(notice: str) -> None:
        # Standard error is the terminal of `partwise train`, or the worker's log.
        print(notice, file=sys.stderr, flush=True)
        send(Notice(notice))

    for outcome in train_folds(data, settings, numbers, report, model_folder, cache, tell):
        send(outcome)


def predict(
    folder: Path, texts: Sequence[NewText], cache: Path, send: Send[list["Prediction"]]
) -> None:
    from training.engine.model import Model

    send(Model(folder, cache).predict_split(texts))
