"""The frozen encoder's trainer: one pass over the texts serves every fold and the final model."""

import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch

from training.engine.encoders import load_encoder, save_encoder
from training.engine.examples import Data, rows_of
from training.engine.families import Frozen
from training.engine.folds import Fold
from training.engine.frozen.features import Extractor
from training.engine.frozen.head import Head, fit_head
from training.engine.outcomes import FINAL, Outcome, Workplace
from training.engine.questions import decide, width
from training.engine.saved import Manifest, RawOutputs
from training.engine.texts import Example
from training.engine.vectors import open_store

# Of the progress. The regressions take the rest.
SHARE_OF_THE_PASS = 0.9


def train(
    data: Data, folds: Sequence[Fold], settings: Frozen, place: Workplace
) -> Iterator[Outcome]:
    encoder = load_encoder(settings.encoder)
    extractor = Extractor(encoder, settings, place.device)
    with (
        open_store(place.cache, settings.encoder) as store,
        tempfile.TemporaryFile(dir=place.cache) as file,
    ):
        # On disk, so that the features of a large study need not fit into memory.
        features = np.memmap(file, np.float16, "w+", shape=(len(data.gold), extractor.width))
        done = 0
        for rows, values in extractor.rows(data.examples, store):
            features[rows] = values
            done += len(rows)
            place.report(SHARE_OF_THE_PASS * done / len(features), {})
        for position, fold in enumerate(folds):
            share = SHARE_OF_THE_PASS + (1 - SHARE_OF_THE_PASS) * position / len(folds)
            tick = partial(place.report, share, {})
            rng = np.random.default_rng([settings.seed, fold.number])
            head, left_out = fit_head(data, features, fold.train, settings, rng, tick)
            if fold.number == FINAL:
                head.save(place.model_folder)
                if settings.keep_encoder:
                    save_encoder(encoder, place.model_folder)
            tested = head.outputs_at(features, rows_of(fold.test))
            predictions = {
                "model": decide(data.questions, tested, settings.threshold),
                "outputs": tested,
                "validation": head.outputs_at(features, rows_of(fold.validation)),
                "left_out": left_out,
            }
            yield Outcome(fold.number, predictions, {}, {"notices": []})


def load(model: Manifest, device: torch.device, cache: Path) -> RawOutputs:
    settings = model.settings
    assert isinstance(settings, Frozen)
    head = Head.load(model.folder)
    encoder = load_encoder(str(model.folder) if settings.keep_encoder else settings.encoder)
    extractor = Extractor(encoder, settings, device)

    def raw_outputs(examples: list[Example]) -> np.ndarray:
        outputs = np.zeros((len(rows_of(examples)), width(model.questions)), dtype=np.float32)
        for rows, features in extractor.rows(examples):
            outputs[rows] = head.outputs(features)
        return outputs

    return raw_outputs
