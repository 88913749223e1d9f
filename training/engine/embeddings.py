"""Parts as sentence embeddings. Each sentence is embedded once, and kept in a cache on the worker."""

import hashlib
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from pathlib import Path

import emoji
import numpy as np
import torch
from huggingface_hub import try_to_load_from_cache

from corpora.splitting import split_sentences
from partwise.errors import Refused
from training.engine.encoders import load_encoder, token_limit
from training.engine.parts import SPEAKERS, messages

SENTENCES_PER_BATCH = 64


def embed_parts(
    parts: Sequence[str], how: str, encoder: str, device: torch.device, cache: Path, tick: Callable[[], None]
) -> np.ndarray:
    """`avg` is the mean of a part's sentences; `concat` joins the agent's mean to the customer's."""
    sides = [_sides(part, how) for part in parts]
    sentences = list(dict.fromkeys(sentence for part in sides for side in part for sentence in side))
    if not sentences:
        raise Refused("The texts hold no words to embed.")
    vectors = embed_sentences(sentences, encoder, device, cache, tick)
    silence = np.zeros_like(vectors[sentences[0]])
    return np.array(
        [
            np.concatenate([np.mean([vectors[s] for s in side], axis=0) if side else silence for side in part])
            for part in sides
        ]
    )


def _sides(part: str, how: str) -> list[list[str]]:
    said = [(who, s) for who, start, end in messages(part) for s in split_sentences(part[start:end])] or [("", part)]
    plain = [(who, words) for who, sentence in said if (words := _without_emoji(sentence).strip())]
    if how == "avg":
        return [[sentence for _, sentence in plain]]
    if part and not messages(part):
        raise Refused("The concat embedding needs dialogues, with an agent's and a customer's side. Use avg.")
    return [[sentence for who, sentence in plain if who == speaker] for speaker in SPEAKERS]


def _without_emoji(sentence: str) -> str:
    # The search is slow, and no emoji is ASCII.
    return sentence if sentence.isascii() else emoji.replace_emoji(sentence)


def embed_sentences(
    sentences: Sequence[str], encoder: str, device: torch.device, cache: Path, tick: Callable[[], None]
) -> dict[str, np.ndarray]:
    cache.mkdir(parents=True, exist_ok=True)
    vectors = {}
    with closing(sqlite3.connect(cache / "embeddings.sqlite3", timeout=60)) as store:
        store.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
        identity = _identity(encoder)
        for sentence in sentences:
            if found := store.execute(
                "SELECT vector FROM vectors WHERE key = ?", [_key(identity, sentence)]
            ).fetchone():
                vectors[sentence] = np.frombuffer(found[0], dtype=np.float32)
        if missing := [sentence for sentence in sentences if sentence not in vectors]:
            for batch in _embed(missing, encoder, device):
                # Asked again, because an encoder has no identity until it has been downloaded.
                identity = _identity(encoder)
                with store:
                    rows = [(_key(identity, sentence), vector.tobytes()) for sentence, vector in batch.items()]
                    store.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)
                vectors |= batch
                tick()
    return vectors


def _embed(sentences: Sequence[str], encoder: str, device: torch.device) -> Iterator[dict[str, np.ndarray]]:
    """The mean of the tokens' states at unit length, which is how sentence-transformers uses MiniLM."""
    tokenizer, model = load_encoder(encoder)
    model.to(device).eval()
    ordered, limit = sorted(sentences, key=len), token_limit(tokenizer, model)
    for start in range(0, len(ordered), SENTENCES_PER_BATCH):
        batch = ordered[start : start + SENTENCES_PER_BATCH]
        inputs = tokenizer(batch, padding=True, truncation=True, max_length=limit, return_tensors="pt").to(device)
        with torch.no_grad():
            total = (model(**inputs).last_hidden_state * inputs["attention_mask"][..., None]).sum(1)
        yield dict(zip(batch, torch.nn.functional.normalize(total).cpu().numpy(), strict=True))


def _identity(encoder: str) -> str:
    """Changes whenever the weights do: a folder's files, or the hub's revision."""
    if Path(encoder).is_dir():
        files = sorted(Path(encoder).resolve().iterdir())
        return str([(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files])
    try:
        return str(try_to_load_from_cache(encoder, "config.json"))
    except ValueError:
        return ""


def _key(identity: str, sentence: str) -> bytes:
    return hashlib.sha256(f"{identity}\n{sentence}".encode()).digest()
