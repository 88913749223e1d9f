"""Many one-way LSTMs computed as one, with batched matrix products.

Weights have the model as their first dimension. A model with fewer units than the widest is padded with zeros;
those units get no gradient, so they stay zero and change nothing.
"""

from collections.abc import Sequence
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

    def resized(self, units: int) -> "Weights":
        """Padded with zeros, or cut, to this many units."""
        more = units - self.bias.shape[-1]
        pads = [(0, more), (0, more, 0, more), (0, more), (0, more), (0, 0)]
        return Weights(*(pad(tensor, sides) for tensor, sides in zip(self, pads, strict=True)))

    def take(self, models: Tensor | slice) -> "Weights":
        return Weights(*(tensor.detach()[models].clone() for tensor in self))


def initial_weights(units: int, features: int, columns: int, rng: np.random.Generator) -> Weights:
    """One model, started as Keras starts it: Glorot-uniform and orthogonal matrices, and an open forget gate."""

    def glorot(rows: int, width: int) -> np.ndarray:
        return (rng.random((rows, width), dtype=np.float32) * 2 - 1) * (6 / (rows + width)) ** 0.5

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
    units = max(model.bias.shape[-1] for model in models)
    return Weights(*(torch.cat(tensors) for tensors in zip(*(model.resized(units) for model in models), strict=True)))


def forward(weights: Weights, inputs: Tensor, places: Tensor, keep: Tensor | None = None) -> Tensor:
    """Outputs shaped (models, texts, parts, columns).

    The product with the inputs is most of the work, so `inputs` (models, rows, features) holds real parts only, and
    `places` (models, texts, parts) gives each part's row. Padding follows a text's end and cannot affect it.
    `keep` (models, units, texts) is the recurrent dropout: one mask on the state for all of a text's parts.
    """
    models, texts, parts = places.shape
    units, rows = weights.bias.shape[-1], inputs.shape[1]
    projected = torch.bmm(inputs, weights.input.flatten(2).to(inputs.dtype)).float()
    projected = (projected + weights.bias.view(models, 1, -1)).flatten(0, 1)
    flat = places + torch.arange(models, device=places.device)[:, None, None] * rows
    # With the texts last, each gate is one contiguous block however few units there are.
    by_part = projected.index_select(0, flat.permute(2, 0, 1).flatten()).view(parts, models, texts, -1).mT.contiguous()
    recurrent = weights.recurrent.flatten(1, 2)
    states = []
    state = cell = projected.new_zeros(models, units, texts)
    for gates in by_part.unbind():
        gates = torch.baddbmm(gates, recurrent, state if keep is None else state * keep)
        enter, forget, leave, candidate = gates.view(models, GATES, units, texts).unbind(1)
        cell = forget.sigmoid() * cell + enter.sigmoid() * candidate.tanh()
        state = leave.sigmoid() * cell.tanh()
        states.append(state)
    outputs = torch.baddbmm(weights.output_bias[..., None], weights.output, torch.cat(states, dim=2))
    return outputs.view(models, -1, parts, texts).permute(0, 3, 2, 1)


def pack(steps: Tensor) -> tuple[Tensor, Tensor]:
    """For steps shaped (..., texts, parts) and padded with -1: the flat positions, real ones first, and `places`."""
    real = (steps >= 0).flatten(-2)
    order = real.to(torch.uint8).argsort(dim=-1, descending=True, stable=True)
    return order, (real.cumsum(-1) - 1).clamp(min=0).view(steps.shape)
