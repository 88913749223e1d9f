"""Many one-way LSTMs computed as one, with batched matrix products.

Weights have the model as their first dimension. A model with fewer units than the widest is padded
with zeros. Those units get no gradient, so they stay zero and change nothing.
"""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

# Input, forget and output gate, then the candidate.
GATES = 4
FORGET_GATE = 1


class Weights(NamedTuple):
    input: Tensor  # (models, features, gates, units)
    recurrent: Tensor  # (models, gates, units, units)
    bias: Tensor  # (models, gates, units)
    output: Tensor  # (models, columns, units)
    output_bias: Tensor  # (models, columns)

    @property
    def units(self) -> int:
        return int(self.bias.shape[-1])

    def resized(self, units: int) -> "Weights":
        """Padded with zeros, or cut, to this many units."""
        more = units - self.units
        pads = [(0, more), (0, more, 0, more), (0, more), (0, more), (0, 0)]
        return Weights(*(pad(tensor, sides) for tensor, sides in zip(self, pads, strict=True)))

    def to(self, device: torch.device) -> "Weights":
        return Weights(*(tensor.to(device) for tensor in self))

    def take(self, models: Tensor | slice) -> "Weights":
        return Weights(*(tensor.detach()[models].clone() for tensor in self))


def initial_weights(units: int, features: int, columns: int, rng: np.random.Generator) -> Weights:
    """One model, as Keras starts it: Glorot-uniform, orthogonal, and an open forget gate."""

    def glorot(rows: int, width: int) -> np.ndarray:
        uniform = rng.random((rows, width), dtype=np.float32) * 2 - 1
        return uniform * (6 / (rows + width)) ** 0.5

    orthogonal, triangle = np.linalg.qr(rng.standard_normal((GATES * units, units)))
    bias = np.zeros((GATES, units))
    bias[FORGET_GATE] = 1
    arrays = (
        glorot(features, GATES * units).reshape(features, GATES, units),
        (orthogonal * np.sign(np.diag(triangle))).reshape(GATES, units, units),
        bias,
        glorot(columns, units),
        np.zeros(columns),
    )
    return Weights(*(torch.tensor(array[None], dtype=torch.float32) for array in arrays))


def stack(models: Sequence[Weights]) -> Weights:
    # Neighbours of one width are padded together, which spares a GPU thousands of small copies.
    widest = max(model.units for model in models)
    alike = [_joined(list(group)) for _, group in groupby(models, key=lambda model: model.units)]
    return _joined([weights.resized(widest) for weights in alike])


def _joined(models: Sequence[Weights]) -> Weights:
    return Weights(*(torch.cat(tensors) for tensors in zip(*models, strict=True)))


def forward(weights: Weights, inputs: Tensor, places: Tensor, keep: Tensor | None = None) -> Tensor:
    """Outputs shaped (models, texts, parts, columns).

    The product with the inputs is most of the work, so `inputs` (models, rows, features) holds
    real parts only, and `places` (models, texts, parts) gives each part's row. Padding follows a
    text's end and cannot affect it. `keep` (models, texts, units) is the recurrent dropout: one
    mask on the state for all of a text's parts.
    """
    models, texts, parts = places.shape
    rows = inputs.shape[1]
    projected = torch.bmm(inputs, weights.input.flatten(2).to(inputs.dtype)).float()
    projected = (projected + weights.bias.view(models, 1, -1)).flatten(0, 1)
    flat = places + torch.arange(models, device=places.device)[:, None, None] * rows
    parts_first = flat.permute(2, 0, 1).flatten()
    by_part = projected.index_select(0, parts_first).view(parts, models, texts, -1)
    recur = _recur_fused if by_part.is_cuda else _recur
    return recur(weights, by_part, keep)


def _recur(weights: Weights, by_part: Tensor, keep: Tensor | None) -> Tensor:
    """`by_part` is the inputs' share of the gates, shaped (parts, models, texts, gates * units)."""
    parts, models, texts, _ = by_part.shape
    units = weights.units
    recurrent = weights.recurrent.flatten(1, 2)
    # With the texts last, each gate is one contiguous block however few units there are.
    keep = None if keep is None else keep.mT.contiguous()
    states = []
    state = cell = by_part.new_zeros(models, units, texts)
    for gates in by_part.mT.contiguous().unbind():
        gates = torch.baddbmm(gates, recurrent, state if keep is None else state * keep)
        enter, forget, leave, candidate = gates.view(models, GATES, units, texts).unbind(1)
        cell = forget.sigmoid() * cell + enter.sigmoid() * candidate.tanh()
        state = leave.sigmoid() * cell.tanh()
        states.append(state)
    all_states = torch.cat(states, dim=2)
    outputs = torch.baddbmm(weights.output_bias[..., None], weights.output, all_states)
    return outputs.view(models, -1, parts, texts).permute(0, 3, 2, 1)


def _recur_fused(weights: Weights, by_part: Tensor, keep: Tensor | None) -> Tensor:
    """The same with the GPU's kernel behind `torch.nn.LSTMCell`, which does all gates at once."""
    parts, models, texts, _ = by_part.shape
    units = weights.units
    recurrent = _candidate_third(weights.recurrent, dim=1).flatten(1, 2).mT
    by_gate = by_part.view(parts, models * texts, GATES, units)
    by_part = _candidate_third(by_gate, dim=2).flatten(2)
    states = []
    state, cell = by_part.new_zeros(models, texts, units), by_part.new_zeros(models * texts, units)
    for from_input in by_part.unbind():
        from_state = torch.bmm(state if keep is None else state * keep, recurrent).flatten(0, 1)
        state, cell, _ = torch.ops.aten._thnn_fused_lstm_cell(from_input, from_state, cell)
        state = state.view(models, texts, units)
        states.append(state)
    by_text = torch.stack(states, dim=2).flatten(1, 2)
    outputs = torch.baddbmm(weights.output_bias[:, None], by_text, weights.output.mT)
    return outputs.view(models, texts, parts, -1)


def _candidate_third(gates: Tensor, dim: int) -> Tensor:
    """Our order of gates, which saved models have, as PyTorch's."""
    enter, forget, leave, candidate = gates.unbind(dim)
    return torch.stack([enter, forget, candidate, leave], dim)


def pack(steps: Tensor) -> tuple[Tensor, Tensor]:
    """The flat positions of the parts, real ones first, and `places` for `forward`.

    `steps` are shaped (..., texts, parts), and padded with -1.
    """
    real = (steps >= 0).flatten(-2)
    order = real.to(torch.uint8).argsort(dim=-1, descending=True, stable=True)
    return order, (real.cumsum(-1) - 1).clamp(min=0).view(steps.shape)
