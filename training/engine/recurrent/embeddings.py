"""Parts as sentence embeddings. Each sentence is embedded once, and cached on the worker."""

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
from training.engine.encoders import load_encoder
from training.engine.texts import SIDES, messages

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
    cache.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(cache / "embeddings.sqlite3", timeout=60)) as store:
        store.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
        vectors = _look_up(store, encoder, sentences)
        missing = [sentence for sentence in sentences if sentence not in vectors]
        if missing:
            for batch in _embed(missing, encoder, device):
                _remember(store, encoder, batch)
                vectors |= batch
                tick()
    return vectors


def _look_up(store: sqlite3.Connection, encoder: str, sentences: Sequence[str]) -> Vectors:
    identity, vectors = _identity(encoder), {}
    for sentence in sentences:
        key = _key(identity, sentence)
        found = store.execute("SELECT vector FROM vectors WHERE key = ?", [key]).fetchone()
        if found:
            vectors[sentence] = np.frombuffer(found[0], dtype=np.float32)
    return vectors


def _remember(store: sqlite3.Connection, encoder: str, vectors: Vectors) -> None:
    # Asked again, because an encoder has no identity until it has been downloaded.
    identity = _identity(encoder)
    rows = [(_key(identity, sentence), vector.tobytes()) for sentence, vector in vectors.items()]
    with store:
        store.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)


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
