"""Invented dialogues, and encoders with random weights that can read them."""

import random
import re
from pathlib import Path
from typing import NamedTuple

import torch

from annotation.protocols.questions.base import CodebookEntry
from training.engine.rows import Record

FEELINGS = {
    "positive": "Great, thanks a lot|That is wonderful|Perfect, it works|You have been very kind",
    "desire": "I would like a refund|Please send a new one|I hope it comes soon|I want to change it",
    "fear": "I am worried about this|What if it is lost|This makes me nervous|I fear it was stolen",
    "anger": "This is outrageous|I am fed up|Stop wasting my time|How dare you charge me",
    "sadness": "That is a pity|I feel let down|It was meant as a gift|I had hoped for more",
    "neutral": "Here is the number|It was on Monday|Yes, that one|One moment please",
}
AGENT = [
    "Let me check",
    "I am sorry about",
    "Could you describe",
    "We have sent",
    "There is a delay with",
]
THINGS = ["order", "parcel", "invoice", "account", "phone"]
THINGS += ["ticket", "jacket", "booking", "router", "card"]
EMOTION = CodebookEntry(
    key="emotion",
    type="single",
    label="Emotion",
    options=[{"key": key, "label": key} for key in FEELINGS],
)
PLEASANTNESS = CodebookEntry(key="pleasantness", type="scale", label="Pleasantness", min=1, max=5)
CODEBOOK = [EMOTION, PLEASANTNESS]
RATINGS = {"positive": 5, "desire": 4, "neutral": 3, "fear": 2, "sadness": 2, "anger": 1}
MOST_TEXTS = 640
# Like the thesis's dialogues, these have 4 to 10 parts, and 5.9 on average.
LENGTHS = range(4, 11)
LENGTH_WEIGHTS = [0.73**step for step in range(len(LENGTHS))]


class Shape(NamedTuple):
    layers: int
    width: int
    vocabulary: int
    dropout: float = 0.1


MINILM = Shape(layers=6, width=384, vocabulary=30522)
DISTILROBERTA = Shape(layers=6, width=768, vocabulary=50265)


def dialogues(texts: int) -> list[Record]:
    """Feelings tend to last, and half of the labels are noise."""
    rng = random.Random(0)

    def kept_or_drawn(feeling: str) -> str:
        return feeling if rng.random() < 0.5 else rng.choice(list(FEELINGS))

    records: list[Record] = []
    for text in range(texts):
        feeling = rng.choice(list(FEELINGS))
        [length] = rng.choices(LENGTHS, LENGTH_WEIGHTS)
        for part in range(1, length + 1):
            feeling = kept_or_drawn(feeling)
            agent = f"Agent: {rng.choice(AGENT)} your {rng.choice(THINGS)}."
            saying = rng.choice(FEELINGS[feeling].split("|"))
            customer = f"Customer: {saying}, my {rng.choice(THINGS)} {text}."
            label = kept_or_drawn(feeling)
            record = {
                "text_id": str(text),
                "part": part,
                "annotator": "simulated",
                "experiencer": "customer",
                "text": f"{agent}\n{customer}",
                "emotion": label,
                "pleasantness": RATINGS[label],
            }
            records.append(record)
    return records


def write_encoder(folder: Path, shape: Shape) -> str:
    """A RoBERTa with one token for each word of the dialogues. Returns its `encoder` setting."""
    import transformers

    transformers.logging.disable_progress_bar()
    text = " ".join(row["text"] for row in dialogues(MOST_TEXTS)).lower()
    words = sorted(set(re.findall(r"\w+|\S", text)))
    tokens = ["[CLS]", "[PAD]", "[SEP]", "[UNK]", "[MASK]", "writer", "[", "]", *words]
    vocabulary = {token: number for number, token in enumerate(tokens)}
    transformers.BertTokenizer(vocab=vocabulary).save_pretrained(folder)
    config = transformers.RobertaConfig(
        vocab_size=shape.vocabulary,
        hidden_size=shape.width,
        intermediate_size=4 * shape.width,
        num_hidden_layers=shape.layers,
        num_attention_heads=12,
        hidden_dropout_prob=shape.dropout,
        max_position_embeddings=514,
    )
    torch.manual_seed(0)
    transformers.RobertaModel(config).save_pretrained(folder)
    return str(folder)
