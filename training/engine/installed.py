"""Whether this machine has the `training` extra, found out without importing it."""

from importlib.util import find_spec

from partwise.errors import Refused

HOW_TO_INSTALL = (
    "Training needs PyTorch, which is not installed. Install Partwise with its training extra: "
    "pip install '.[training]' in its folder, on the machine whose worker trains."
)


def torch_is_installed() -> bool:
    return all(find_spec(name) for name in ("torch", "transformers", "safetensors"))


def require_torch() -> None:
    if not torch_is_installed():
        raise Refused(HOW_TO_INSTALL)
