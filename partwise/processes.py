import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any


def python_command(module: str, *arguments: str) -> dict[str, Any]:
    """Popen arguments that run a module of this very installation, whatever the working folder holds."""
    path = [str(Path(__file__).parent.parent), *filter(None, [os.environ.get("PYTHONPATH")])]
    return {
        "args": [sys.executable, "-P", "-m", module, *arguments],
        "env": {**os.environ, "PYTHONPATH": os.pathsep.join(path)},
    }


def stop_after(wait: Callable[[], object]) -> None:
    """End this process once `wait` returns, as it does when the parent has died. An orphan would keep the port."""

    def watch() -> None:
        wait()
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(3)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
