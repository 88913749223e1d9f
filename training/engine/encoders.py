"""Pretrained encoders, by hub name or from a folder.

Importing transformers takes seconds, which an LSTM run on cached embeddings never has to spend.
"""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from partwise.errors import Refused

if TYPE_CHECKING:
    from transformers import PreTrainedModel, PreTrainedTokenizerBase


class Encoder(NamedTuple):
    tokenizer: "PreTrainedTokenizerBase"
    model: "PreTrainedModel"

    @property
    def token_limit(self) -> int:
        # RoBERTa and its relatives keep two positions for padding.
        positions = getattr(self.model.config, "max_position_embeddings", 514) - 2
        return int(min(self.tokenizer.model_max_length, positions))


def load_encoder(name: str) -> Encoder:
    """A copy in the hub's cache is used without asking the hub again."""
    with suppress(OSError, ValueError):
        return _load(name, local_files_only=True)
    try:
        return _load(name, local_files_only=False)
    except (OSError, ValueError) as error:
        raise Refused(
            f"The encoder {name!r} could not be downloaded or read. Check its name and that the "
            "worker can reach the Hugging Face hub, or copy the model to the worker and set "
            "`encoder` to its folder."
        ) from error


def _load(name: str, local_files_only: bool) -> Encoder:
    import torch
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    options = {"local_files_only": local_files_only, "trust_remote_code": False}
    config = transformers.AutoConfig.from_pretrained(name, **options)
    for key in ("attention_probs_dropout_prob", "attention_dropout"):
        # On a CPU, drawing a mask for every pair of tokens costs more than the attention.
        # Other dropout stays.
        if hasattr(config, key):
            setattr(config, key, 0.0)
    model = transformers.AutoModel.from_pretrained(
        name, config=config, dtype=torch.float32, **options
    )
    return Encoder(load_tokenizer(name, local_files_only), model)


def save_encoder(encoder: Encoder, folder: Path) -> None:
    """As transformers saves one. It is stored in float16, which halves it, and loads as float32."""
    halved = {name: value.cpu().half() for name, value in encoder.model.state_dict().items()}
    encoder.model.save_pretrained(folder, state_dict=halved)
    encoder.tokenizer.save_pretrained(folder)


def load_tokenizer(name: str, local_files_only: bool = True) -> "PreTrainedTokenizerBase":
    from transformers import AutoTokenizer

    # A text that happens to contain "<pad>" or "[SEP]" is still just text.
    tokenizer = AutoTokenizer.from_pretrained(
        name, local_files_only=local_files_only, trust_remote_code=False, split_special_tokens=True
    )
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        # Without its vocabulary file a tokenizer still loads, and reads every word as unknown.
        raise OSError(f"{name} has no vocabulary")
    return tokenizer
