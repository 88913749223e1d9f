"""A pretrained encoder with a small head, and the batches that it takes."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor, nn

from partwise.errors import Refused
from training.engine.devices import round_up
from training.engine.tuned.framing import Window

if TYPE_CHECKING:
    from transformers import PreTrainedModel

# Later than any part, so that no real token attends to padding.
PADDING_STAGE = 2**30
TOKENS_PER_PREDICTION = 2048


class Reader(nn.Module):
    def __init__(
        self, encoder: "PreTrainedModel", pools: int, outputs: int, dropout: float
    ) -> None:
        super().__init__()
        self.encoder = encoder
        size = encoder.config.hidden_size
        first, last = nn.Linear(pools * size, size), nn.Linear(size, outputs)
        for layer in (first, last):
            nn.init.xavier_uniform_(layer.weight)
            nn.init.zeros_(layer.bias)
        self.head = nn.Sequential(first, nn.Dropout(dropout), nn.ReLU(), last)
        # The head learns each number in units of its deviation, and this converts them back.
        self.register_buffer("spread", torch.ones(outputs))

    @property
    def last_layer(self) -> nn.Linear:
        return self.head[-1]

    def states(self, ids: Tensor, stages: Tensor) -> Tensor:
        is_later = stages[:, None, :, None] < stages[:, None, None, :]
        return self.encoder(input_ids=ids, attention_mask=is_later * -1e9).last_hidden_state

    def forward(self, ids: Tensor, stages: Tensor, pools: Tensor) -> Tensor:
        """From pools shaped (windows, reads, pools, tokens) to (windows, reads, columns)."""
        pooled = torch.einsum("brpt,bth->brph", pools, self.states(ids, stages))
        return self.head(pooled.flatten(2)).float() * self.spread

    @torch.no_grad()
    def predict(self, windows: Sequence[Window], rows: int) -> np.ndarray:
        """Raw outputs for `rows` slots. Those that no window reads stay NaN."""
        self.eval()
        outputs = np.full((rows, self.last_layer.out_features), np.nan, dtype=np.float32)
        for batch in by_length(windows, TOKENS_PER_PREDICTION):
            inputs = [tensor.to(self.encoder.device) for tensor in tensors_of(self.encoder, batch)]
            results = self(*inputs).cpu().numpy()
            for window, result in zip(batch, results, strict=True):
                for number, read in enumerate(window.reads):
                    outputs[read.rows] = result[number]
        return outputs

    def check_masking(self, name: str) -> None:
        try:
            is_sound = self._obeys_the_mask()
        except (RuntimeError, ValueError, TypeError):
            is_sound = False
        if not is_sound:
            raise Refused(
                f"The encoder {name!r} cannot hide later parts. "
                "Use one of the BERT or RoBERTa family."
            )

    @torch.no_grad()
    def _obeys_the_mask(self) -> bool:
        """The first token must see the rest of its own part, and nothing of the next."""
        self.eval()
        plain, other_future, other_present = [10, 11, 12, 13], [10, 11, 14, 15], [10, 16, 12, 13]
        ids = torch.tensor([plain, other_future, other_present], device=self.encoder.device)
        first = self.states(ids, ids.new_tensor([[0, 0, 1, 1]] * 3))[:, 0]
        return torch.allclose(first[0], first[1], atol=1e-4) and not torch.equal(first[0], first[2])


def tensors_of(
    encoder: "PreTrainedModel", windows: Sequence[Window], rows: int = 0
) -> tuple[Tensor, Tensor, Tensor]:
    """A padded batch. Given `rows`, it has one of a few shapes, as CUDA graphs need."""
    length = max(len(window.ids) for window in windows)
    reads = max(len(window.reads) for window in windows)
    if rows:
        most_positions = max(length, encoder.config.max_position_embeddings - 2)
        length, reads = min(round_up(length, 32), most_positions), round_up(reads, 16)
    rows, pools_per_read = rows or len(windows), len(windows[0].reads[0].pools)
    ids = np.full((rows, length), encoder.config.pad_token_id or 0)
    stages = np.full((rows, length), PADDING_STAGE)
    pools = np.zeros((rows, reads, pools_per_read, length), dtype=np.float32)
    for row, window in enumerate(windows):
        ids[row, : len(window.ids)] = window.ids
        stages[row, : len(window.ids)] = window.stages
        for number, read in enumerate(window.reads):
            for pool, positions in zip(pools[row, number], read.pools, strict=True):
                pool[positions] = 1 / max(len(positions), 1)
    return torch.from_numpy(ids), torch.from_numpy(stages), torch.from_numpy(pools)


def by_length(windows: Sequence[Window], tokens: int) -> Iterator[list[Window]]:
    """Batches of about so many tokens, with little padding."""
    waiting = sorted(windows, key=lambda window: -len(window.ids))
    while waiting:
        size = max(1, tokens // len(waiting[0].ids))
        batch, waiting = waiting[:size], waiting[size:]
        yield batch
