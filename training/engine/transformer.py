"""A pretrained encoder with a small head, and the batches that it takes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from partwise.errors import Refused
from training.engine.devices import round_up
from training.engine.windows import Window

PADDING_STAGE = 2**30
TOKENS_PER_PREDICTION = 2048


class Reader(nn.Module):
    def __init__(self, encoder: Any, pools: int, outputs: int, dropout: float) -> None:
        super().__init__()
        self.encoder = encoder
        size = encoder.config.hidden_size
        self.head = nn.Sequential(
            nn.Linear(pools * size, size), nn.Dropout(dropout), nn.ReLU(), nn.Linear(size, outputs)
        )
        for layer in (self.head[0], self.head[3]):
            nn.init.xavier_uniform_(layer.weight)
            nn.init.zeros_(layer.bias)
        self.register_buffer("spread", torch.ones(outputs))

    def states(self, ids: Tensor, stages: Tensor) -> Tensor:
        hidden = stages[:, None, :, None] < stages[:, None, None, :]
        return self.encoder(input_ids=ids, attention_mask=hidden * -1e9).last_hidden_state

    def forward(self, ids: Tensor, stages: Tensor, pools: Tensor) -> Tensor:
        """Outputs shaped (windows, reads, columns), from pools shaped (windows, reads, pools, tokens)."""
        pooled = torch.einsum("brpt,bth->brph", pools, self.states(ids, stages))
        return self.head(pooled.flatten(2)).float() * self.spread

    def tensors(self, windows: Sequence[Window], rows: int = 0) -> tuple[Tensor, Tensor, Tensor]:
        """A padded batch. Given `rows`, sizes are rounded up so that few shapes occur, as CUDA graphs need."""
        length, reads = max(len(window.ids) for window in windows), max(len(window.reads) for window in windows)
        if rows:
            length = min(round_up(length, 32), max(length, self.encoder.config.max_position_embeddings - 2))
            reads = round_up(reads, 16)
        shape = (rows or len(windows), length)
        ids = np.full(shape, self.encoder.config.pad_token_id or 0)
        stages = np.full(shape, PADDING_STAGE)
        pools = np.zeros((shape[0], reads, len(windows[0].reads[0].pools), length), dtype=np.float32)
        for row, window in enumerate(windows):
            ids[row, : len(window.ids)], stages[row, : len(window.ids)] = window.ids, window.stages
            for number, read in enumerate(window.reads):
                for pool, positions in zip(pools[row, number], read.pools, strict=True):
                    pool[positions] = 1 / max(len(positions), 1)
        return torch.from_numpy(ids), torch.from_numpy(stages), torch.from_numpy(pools)

    @torch.no_grad()
    def predict(self, windows: Sequence[Window], rows: int) -> np.ndarray:
        """Raw outputs for `rows` slots; those that no window reads stay NaN."""
        self.eval()
        outputs = np.full((rows, self.head[3].out_features), np.nan, dtype=np.float32)
        waiting = sorted(windows, key=lambda window: -len(window.ids))
        while waiting:
            size = max(1, TOKENS_PER_PREDICTION // len(waiting[0].ids))
            batch, waiting = waiting[:size], waiting[size:]
            results = self(*(tensor.to(self.encoder.device) for tensor in self.tensors(batch))).cpu().numpy()
            for window, result in zip(batch, results, strict=True):
                for read, values in zip(window.reads, result, strict=False):
                    outputs[read.rows] = values
        return outputs

    @torch.no_grad()
    def check_masking(self, name: str) -> None:
        """Refuse an encoder that would let a part see the next, or that reads in one direction only."""
        self.eval()
        ids = torch.tensor([[10, 11, 12, 13], [10, 11, 14, 15], [10, 16, 12, 13]], device=self.encoder.device)
        try:
            first = self.states(ids, ids.new_tensor([[0, 0, 1, 1]] * 3))[:, 0]
            sound = torch.allclose(first[0], first[1], atol=1e-4) and not torch.equal(first[0], first[2])
        except (RuntimeError, ValueError, TypeError):
            sound = False
        if not sound:
            raise Refused(f"The encoder {name!r} cannot hide later parts. Use one of the BERT or RoBERTa family.")
