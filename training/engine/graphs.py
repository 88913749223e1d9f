"""Training steps as CUDA graphs.

Small models spend their time launching kernels, and a graph launches a whole step at once. None is
trusted until it has given the same result as plain steps. If one fails, training goes on without.
"""

import gc
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from typing import NamedTuple

import torch
from torch import Tensor

# Takes a batch, updates the weights and returns the loss.
# It must not wait for the GPU or branch on its values.
Step = Callable[..., Tensor]

FIRST_TRIAL_STEPS = 3
# A GPU adds up in no fixed order, and Adam magnifies the rounding wherever a gradient is close to
# zero. Sound graphs' updates were up to 0.06 apart in bfloat16. A skipped step is off by 1.
LOSS_TOLERANCE = 0.02
UPDATE_TOLERANCE = 0.25


class Graph:
    """One step, captured for inputs of fixed shapes."""

    def __init__(self, step: Step, inputs: Sequence[Tensor], sibling: "Graph | None") -> None:
        """Graphs never run at the same time, so this one can work in its `sibling`'s memory."""
        self.buffers = [torch.zeros_like(tensor) for tensor in inputs]
        self.graph = torch.cuda.CUDAGraph()
        if sibling is None:
            # Earlier graphs' memory cannot be reclaimed in the middle of a capture.
            torch.cuda.empty_cache()
        with _capturing(self.graph, sibling.graph.pool() if sibling else None):
            self.loss = step(*self.buffers)

    def __call__(self, *inputs: Tensor) -> Tensor:
        for buffer, tensor in zip(self.buffers, inputs, strict=True):
            buffer.copy_(tensor, non_blocking=True)
        self.graph.replay()
        return self.loss.clone()


class Trial(NamedTuple):
    losses: Tensor
    updates: list[Tensor]


class Stepper:
    """Runs a trainer's steps: with `graphs`, as one graph for each set of input shapes.

    It is handed the step on every call and never keeps it. That would tie the trainer and its
    graphs into a cycle, which the garbage collector frees when it likes, and freeing a graph
    breaks any capture that is under way.
    """

    def __init__(self, device: torch.device, graphs: bool) -> None:
        self.device, self.uses_graphs = device, graphs
        # Why graphs were given up, in words for the run's record.
        self.notices: list[str] = []
        self.hold([], [])

    def hold(self, weights: Sequence[Tensor], optimizer_state: Sequence[Tensor]) -> None:
        """Name every tensor that a step changes. Graphs of earlier tensors are dropped."""
        self.weights, self.optimizer_state = weights, optimizer_state
        self.graphs: dict[tuple[torch.Size, ...], Graph] = {}

    def run(self, step: Step, *inputs: Tensor) -> Tensor:
        """One step, on inputs from any device."""
        shapes = tuple(tensor.shape for tensor in inputs)
        if self.uses_graphs and shapes not in self.graphs:
            self._add_graph(step, [tensor.to(self.device) for tensor in inputs])
        if self.uses_graphs:
            return self.graphs[shapes](*inputs)
        return step(*(tensor.to(self.device) for tensor in inputs))

    def _add_graph(self, step: Step, inputs: Sequence[Tensor]) -> None:
        sibling = next(iter(self.graphs.values()), None)
        # The first graph shows that updates carry over from step to step.
        # The others differ only in their shapes.
        steps = 1 if sibling else FIRST_TRIAL_STEPS
        with _on_capture_stream(self.device), warnings.catch_warnings():
            # Plain steps are the warm-up that a capture needs, yet Adam warns of them.
            warnings.filterwarnings("ignore", "This instance was constructed with capturable=True")
            try:
                plain = self._trial(step, inputs, steps)
                graph = Graph(step, inputs, sibling)
                graphed = self._trial(graph, inputs, steps)
            except RuntimeError as error:
                # That includes running out of memory, since trials need more than plain steps do.
                # Ending a broken capture raises its own error, on top of the one that broke it.
                first_line = str(error.__context__ or error).partition("\n")[0]
                self._give_up(f"one could not be captured or replayed ({first_line})")
                return
            if _agree(plain, graphed):
                self.graphs[tuple(tensor.shape for tensor in inputs)] = graph
            else:
                self._give_up("graphed steps differed from plain ones")

    def _trial(self, step: Step, inputs: Sequence[Tensor], steps: int) -> Trial:
        """Take some steps, then put back the weights, the optimiser and dropout's generator."""
        gpus = [self.device] if self.device.type == "cuda" else []
        with (
            torch.random.fork_rng(gpus),
            _restored(self.optimizer_state),
            _restored(self.weights) as before,
        ):
            losses = torch.stack([step(*inputs) for _ in range(steps)])
            updates = [new.detach() - old for new, old in zip(self.weights, before, strict=True)]
        return Trial(losses, updates)

    def _give_up(self, reason: str) -> None:
        self.uses_graphs = False
        self.graphs.clear()
        notice = f"Training went on without CUDA graphs, which is slower, because {reason}."
        self.notices.append(notice)


def _agree(plain: Trial, graphed: Trial) -> bool:
    norm = torch.nn.utils.get_total_norm
    errors = [one - other for one, other in zip(plain.updates, graphed.updates, strict=True)]
    same_losses = norm(plain.losses - graphed.losses) <= LOSS_TOLERANCE * norm(plain.losses)
    same_updates = norm(errors) <= UPDATE_TOLERANCE * norm(plain.updates)
    return bool(same_losses and same_updates)


@contextmanager
def _restored(tensors: Sequence[Tensor]) -> Iterator[list[Tensor]]:
    copies = [tensor.detach().clone() for tensor in tensors]
    try:
        yield copies
    finally:
        for tensor, copy in zip(tensors, copies, strict=True):
            tensor.detach().copy_(copy)


@cache
def _capture_stream(device: torch.device) -> torch.Stream:
    """A capture cannot use the default stream. Each other one keeps memory, so one must do."""
    return torch.get_device_module(device).Stream()


@contextmanager
def _on_capture_stream(device: torch.device) -> Iterator[None]:
    backend, stream = torch.get_device_module(device), _capture_stream(device)
    backend.synchronize()
    with backend.stream(stream):
        yield
    backend.synchronize()


@contextmanager
def _capturing(graph: torch.cuda.CUDAGraph, pool: tuple[int, int] | None) -> Iterator[None]:
    """Like `torch.cuda.graph`, but a failure leaves the GPU fit for plain steps."""
    try:
        with _collector_paused():
            graph.capture_begin(pool)
            try:
                yield
            finally:
                graph.capture_end()
    except RuntimeError:
        _end_broken_capture()
        raise


def _end_broken_capture() -> None:
    """After a broken capture the generator refuses plain dropout, until a capture ends well."""
    graph = torch.cuda.CUDAGraph()
    with suppress(RuntimeError), _collector_paused():
        graph.capture_begin()
        torch.zeros(1, device="cuda")
        graph.capture_end()


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A traceback can still tie an old graph into a cycle."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
