import os
import sys
from pathlib import Path
from typing import Any


def python_command(module: str, *arguments: str) -> dict[str, Any]:
    """Popen arguments that run a module of this very installation, whatever the working folder holds."""
    path = [str(Path(__file__).parent.parent), *filter(None, [os.environ.get("PYTHONPATH")])]
    return {
        "args": [sys.executable, "-P", "-m", module, *arguments],
        "env": {**os.environ, "PYTHONPATH": os.pathsep.join(path)},
    }
