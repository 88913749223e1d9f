"""Parts as sentence embeddings. Each sentence is embedded once, and cached on the worker."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import emoji
import numpy as np
import torch

from corpora.splitting import split_sentences
from partwise.errors import Refused
from training.engine.encoders import load_encoder
from training.engine.texts import SIDES, messages
from training.engine.vectors import open_store

SENTENCES_PER_BATCH = 64
Vectors = dict[str, np.ndarray]


def embed_parts(
    parts: Sequence[str],
    how: str,
    encoder: str,
    device: torch.device,
    cache: Path,
    tick: Callable[[], None],
) -> np.ndarray:
    """`avg` is the mean of a part's sentences. `concat` joins the agent's mean to the customer's.

    `tick` is called between batches, and may raise to stop the work.
    """
    divided = [_sides(part, how) for part in parts]
    sentences = []
    for sides in divided:
        for side in sides:
            sentences += side
    if not sentences:
        raise Refused("The texts hold no words to embed.")
    vectors = embed_sentences(list(dict.fromkeys(sentences)), encoder, device, cache, tick)
    silence = np.zeros_like(vectors[sentences[0]])

    def mean(side: list[str]) -> np.ndarray:
        return np.mean([vectors[sentence] for sentence in side], axis=0) if side else silence

    return np.array([np.concatenate(list(map(mean, sides))) for sides in divided])


def _sides(part: str, how: str) -> list[list[str]]:
    """The part's sentences: all together for `avg`, and each side's apart for `concat`."""
    said = _sentences(part)
    if how == "avg":
        return [[sentence for _, sentence in said]]
    if part and not messages(part):
        raise Refused(
            "The concat embedding needs dialogues, with an agent's and a customer's side. Use avg."
        )
    by_side: dict[str, list[str]] = {side: [] for side in SIDES}
    for speaker, sentence in said:
        if speaker in by_side:
            by_side[speaker].append(sentence)
    return list(by_side.values())


def _sentences(part: str) -> list[tuple[str, str]]:
    """Each with its speaker. Any part but a dialogue's is one sentence already."""
    said = []
    for speaker, start, end in messages(part):
        said += [(speaker, sentence) for sentence in split_sentences(part[start:end])]
    plain = [(speaker, _without_emoji(sentence)) for speaker, sentence in said or [("", part)]]
    return [(speaker, sentence) for speaker, sentence in plain if sentence]


def _without_emoji(sentence: str) -> str:
    # The search is slow, and no emoji is ASCII.
    if not sentence.isascii():
        sentence = emoji.replace_emoji(sentence)
    return sentence.strip()


def embed_sentences(
    sentences: Sequence[str],
    encoder: str,
    device: torch.device,
    cache: Path,
    tick: Callable[[], None],
) -> Vectors:
    with open_store(cache, encoder) as store:
        stored = store.look_up(sentences)
        vectors = {sentence: np.frombuffer(stored[sentence], np.float32) for sentence in stored}
        missing = [sentence for sentence in sentences if sentence not in vectors]
        if missing:
            for batch in _embed(missing, encoder, device):
                store.remember({sentence: vector.tobytes() for sentence, vector in batch.items()})
                vectors |= batch
                tick()
    return vectors


def _embed(sentences: Sequence[str], name: str, device: torch.device) -> Iterator[Vectors]:
    """The mean of the tokens' states at unit length, as sentence-transformers uses MiniLM."""
    encoder = load_encoder(name)
    encoder.model.to(device).eval()
    ordered = sorted(sentences, key=len)
    for start in range(0, len(ordered), SENTENCES_PER_BATCH):
        batch = ordered[start : start + SENTENCES_PER_BATCH]
        inputs = encoder.tokenizer(
            batch,
            padding=True,
            truncation=True,
            max_length=encoder.token_limit,
            return_tensors="pt",
        ).to(device)
        with torch.no_grad():
            states = encoder.model(**inputs).last_hidden_state
        totals = (states * inputs["attention_mask"][..., None]).sum(1)
        vectors = torch.nn.functional.normalize(totals).cpu().numpy()
        yield dict(zip(batch, vectors, strict=True))
