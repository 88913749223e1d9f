"""The models and their evaluation.

Nothing here imports Django: `python -m training.engine` trains from a dataset's download, and
`load_model` opens what it or the server has trained.
"""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from training.engine.model import Model


def load_model(path: str | Path, device: str = "auto") -> "Model":
    """From a model's zip, or the folder that it unpacks to."""
    # The web process imports this package too, and must never load PyTorch.
    from training.engine.installed import require_torch

    require_torch()
    from training.engine.model import Model

    if Path(path).is_file():
        return Model.from_zip(Path(path), device)
    return Model(Path(path), device=device)
