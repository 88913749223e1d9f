"""A reader's weights on disk: the encoder as transformers saves one, and our head beside it."""

from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from partwise.errors import Refused
from training.engine.encoders import Encoder, load_encoder, load_tokenizer, save_encoder
from training.engine.tuned.reader import Reader

HEAD = "head.safetensors"
ENCODER = "encoder."


def folder_of(task: str, tasks: list[str], model_folder: Path) -> Path:
    """The first model lies at the top, where `AutoModel` looks for it."""
    return model_folder if task == tasks[0] else model_folder / task


def save(reader: Reader, encoder: Encoder, folder: Path) -> None:
    save_encoder(encoder, folder)
    save_file({name: value.cpu() for name, value in _head_of(reader).items()}, folder / HEAD)


def _head_of(reader: Reader) -> dict[str, Tensor]:
    weights = reader.state_dict()
    return {name: value for name, value in weights.items() if not name.startswith(ENCODER)}


def put_head(reader: Reader, head: dict[str, Tensor]) -> None:
    if head.keys() != _head_of(reader).keys():
        raise Refused(f"The model's {HEAD} is not its own. Download it again.")
    reader.load_state_dict(head, strict=False)


def load(task: str, tasks: list[str], model_folder: Path) -> tuple[Encoder, dict[str, Tensor]]:
    """The trained encoder, and the rest of its reader's weights."""
    if not (model_folder / HEAD).exists():
        return _load_single_file(model_folder / f"{task}.safetensors")
    folder = folder_of(task, tasks, model_folder)
    return load_encoder(str(folder)), load_file(folder / HEAD)


def _load_single_file(path: Path) -> tuple[Encoder, dict[str, Tensor]]:
    """Version 0.1.0 saved the whole reader as one file."""
    from transformers import AutoConfig, AutoModel

    config = AutoConfig.from_pretrained(path.parent, trust_remote_code=False)
    model = AutoModel.from_config(config, trust_remote_code=False, dtype=torch.float32)
    head, own = {}, {}
    for name, value in load_file(path).items():
        if name.startswith(ENCODER):
            own[name.removeprefix(ENCODER)] = value
        else:
            head[name] = value
    model.load_state_dict(own)
    return Encoder(load_tokenizer(str(path.parent)), model), head
