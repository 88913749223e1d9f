"""Everything that differs between a CPU and a GPU."""

import ctypes
import platform
from collections import Counter
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from partwise.errors import Refused

Step = Callable[..., Tensor]
WARM_UP_STEPS = 3
M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4


def pick_device(wanted: str) -> torch.device:
    if wanted == "cuda" and not torch.cuda.is_available():
        raise Refused("PyTorch finds no CUDA device on this machine. Leave `device` at auto to train on the CPU.")
    return torch.device("cuda" if wanted != "cpu" and torch.cuda.is_available() else "cpu")


def describe(device: torch.device, precision: str) -> str:
    name = torch.cuda.get_device_name(device) if device.type == "cuda" else "CPU"
    return f"{name}, {'bf16' if uses_bf16(precision, device) else 'fp32'}"


def uses_bf16(precision: str, device: torch.device) -> bool:
    """By default only where the hardware has it: emulated bfloat16 is slower than float32."""
    if precision != "auto":
        return precision == "bf16"
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu._is_avx512_bf16_supported())


def keep_freed_memory() -> None:
    """Have glibc reuse large blocks. Giving them back only to fault them in again costs a fifth of a step."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(M_MMAP_MAX, 0)
        mallopt(M_TRIM_THRESHOLD, 2**30)


def round_up(size: int, multiple: int) -> int:
    return -(-size // multiple) * multiple


def replayed(step: Step, device: torch.device, graphs: bool) -> Step:
    """`step`, taking tensors from any device. On a GPU it runs as one CUDA graph for each set of input shapes.

    Small models spend their time launching kernels, and a graph launches a whole step at once. The step must not
    wait for the GPU or branch on its tensors' values.
    """
    if device.type != "cuda" or not graphs:
        return lambda *inputs: step(*(tensor.to(device) for tensor in inputs))
    calls: Counter[Any] = Counter()
    captured: dict[Any, tuple[Any, list[Tensor], Tensor]] = {}
    side, pool = torch.cuda.Stream(), torch.cuda.graph_pool_handle()

    def run(*inputs: Tensor) -> Tensor:
        shapes = tuple(tensor.shape for tensor in inputs)
        calls[shapes] += 1
        if calls[shapes] <= WARM_UP_STEPS:
            # Capture needs earlier steps on a side stream. They are real steps, so no batch is used twice.
            side.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(side):
                output = step(*(tensor.to(device) for tensor in inputs))
            torch.cuda.current_stream().wait_stream(side)
            return output
        if shapes not in captured:
            graph, buffers = torch.cuda.CUDAGraph(), [tensor.to(device, copy=True) for tensor in inputs]
            with torch.cuda.graph(graph, pool=pool):
                captured[shapes] = graph, buffers, step(*buffers)
        graph, buffers, output = captured[shapes]
        for buffer, tensor in zip(buffers, inputs, strict=True):
            buffer.copy_(tensor, non_blocking=True)
        graph.replay()
        return output.clone()

    return run
