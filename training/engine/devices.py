"""Everything that differs between a CPU and a GPU."""

import ctypes
import math
import platform
import re
import warnings

import torch

from partwise.errors import Refused

# The numbers of two of glibc's options.
M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4


def pick_device(wanted: str) -> torch.device:
    if wanted != "cpu" and _has_cuda():
        avoid_triton()
        return torch.device("cuda")
    if wanted == "cuda":
        raise Refused(f"{why_no_gpu()} Leave `device` at auto to train on the CPU.")
    return torch.device("cpu")


def fallback_notices(wanted: str) -> list[str]:
    """What to tell someone who has a GPU and is about to get the CPU."""
    if wanted == "auto" and not _has_cuda() and _has_card():
        return [f"This run trains on the CPU. {why_no_gpu()}"]
    return []


def why_no_gpu() -> str:
    if _has_card():
        try:
            torch.cuda.init()
        except RuntimeError as error:
            cause = re.split(r"\.\s|\n", str(error))[0].rstrip(".")
            return (
                f"PyTorch cannot use this machine's GPU: {cause}. "
                f"It needs an NVIDIA driver that supports CUDA {torch.version.cuda}."
            )
    return "PyTorch finds no CUDA device on this machine."


def _has_cuda() -> bool:
    # PyTorch warns of an old driver in its own way, which `why_no_gpu` replaces.
    with warnings.catch_warnings(action="ignore"):
        return bool(torch.cuda.is_available())


def _has_card() -> bool:
    """The driver's management library counts the cards, even if CUDA cannot start."""
    with warnings.catch_warnings(action="ignore"):
        return bool(torch.cuda.device_count())


def avoid_triton() -> None:
    """Keep to PyTorch's built-in kernels, because Triton needs a C compiler when it runs.

    Newer releases send it any `bmm` that is an outer product. A backward pass has those wherever
    a size is one: a single output column, a batch of one text, or a window with one read.
    """
    if hasattr(torch.backends, "python_native"):
        torch.backends.python_native.triton.enabled = False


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


def uses_graphs(wanted: bool, device: torch.device) -> bool:
    return wanted and device.type == "cuda"


def keep_freed_memory() -> None:
    """Have glibc reuse large blocks. Faulting them in again costs a fifth of a step."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(M_MMAP_MAX, 0)
        mallopt(M_TRIM_THRESHOLD, 2**30)


def round_up(size: int, multiple: int) -> int:
    return math.ceil(size / multiple) * multiple
