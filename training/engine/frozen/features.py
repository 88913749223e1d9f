"""The frozen encoder's pass over the texts, which gives each slot a row of features."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch

from training.engine.devices import uses_bf16
from training.engine.encoders import Encoder
from training.engine.families import Frozen
from training.engine.frozen.cues import Cued
from training.engine.texts import Example
from training.engine.tuned.framing import Window
from training.engine.tuned.reader import PADDING_STAGE, by_length, tensors_of
from training.engine.vectors import VectorStore

# So many are sorted into batches together, and no more are held at once.
WINDOWS_AT_ONCE = 1024
# On a CPU, larger batches gain nothing and hold more padding.
TOKENS_PER_BATCH = {"cpu": 512, "cuda": 8192}

# A window, and a row of features for each of its reads.
Seen = tuple[Window, np.ndarray]


class Extractor:
    def __init__(self, encoder: Encoder, settings: Frozen, device: torch.device) -> None:
        limit = min(settings.max_tokens, encoder.token_limit)
        self.framer = Cued(encoder.tokenizer, limit, settings)
        self.model = encoder.model.to(device).eval()
        self.device, self.bf16 = device, uses_bf16(settings.precision, device)
        self.width = self.framer.pools * self.model.config.hidden_size
        # The top third of the layers.
        self.layers = max(1, self.model.config.num_hidden_layers // 3)

    def rows(
        self, examples: Sequence[Example], store: VectorStore | None = None
    ) -> Iterator[tuple[list[int], np.ndarray]]:
        """Some slots' rows and their features, until every slot has had its turn."""
        for windows in self._windows(examples):
            seen = self._through(store, windows) if store else self._encode(windows)
            for window, features in seen:
                yield [read.rows[0] for read in window.reads], features

    def _windows(self, examples: Sequence[Example]) -> Iterator[list[Window]]:
        windows: list[Window] = []
        for example in examples:
            windows += self.framer.windows([example])
            if len(windows) >= WINDOWS_AT_ONCE:
                yield windows
                windows = []
        yield windows

    def _through(self, store: VectorStore, windows: list[Window]) -> Iterator[Seen]:
        """Only what the store lacks is encoded, so a later or a resumed run starts from there."""
        known, missing = store.look_up(map(self._described, windows)), []
        for window in windows:
            if stored := known.get(self._described(window)):
                yield window, np.frombuffer(stored, dtype=np.float16).reshape(-1, self.width)
            else:
                missing.append(window)
        for batch in by_length(missing, TOKENS_PER_BATCH[self.device.type]):
            seen = self._encode_batch(batch)
            store.remember({self._described(window): rows.tobytes() for window, rows in seen})
            yield from seen

    def _described(self, window: Window) -> str:
        """All that a window's features depend on, besides the encoder."""
        pools = [read.pools for read in window.reads]
        return repr((window.ids, pools, self.layers, self.bf16))

    def _encode(self, windows: list[Window]) -> Iterator[Seen]:
        for batch in by_length(windows, TOKENS_PER_BATCH[self.device.type]):
            yield from self._encode_batch(batch)

    @torch.no_grad()
    def _encode_batch(self, batch: Sequence[Window]) -> list[Seen]:
        ids, stages, pools = (tensor.to(self.device) for tensor in tensors_of(self.model, batch))
        is_token = (stages != PADDING_STAGE).long()
        with torch.autocast(self.device.type, torch.bfloat16, self.bf16):
            output = self.model(input_ids=ids, attention_mask=is_token, output_hidden_states=True)
        states = torch.stack(output.hidden_states[-self.layers :]).float().mean(0)
        pooled = torch.einsum("brpt,bth->brph", pools, states).flatten(2).half().cpu().numpy()
        by_window = zip(batch, pooled, strict=True)
        return [(window, rows[: len(window.reads)]) for window, rows in by_window]
