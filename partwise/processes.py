"""Starting processes of our own, and ending with the one that started us."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path


def start_partwise(*arguments: str) -> subprocess.Popen[bytes]:
    """Run a command of this very installation, whatever the working folder holds.

    Its standard input closes when this process ends, in whatever way.
    """
    path = [str(Path(__file__).parent.parent)]
    if inherited := os.environ.get("PYTHONPATH"):
        path.append(inherited)
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "partwise", *arguments],
        env={**os.environ, "PYTHONPATH": os.pathsep.join(path)},
        stdin=subprocess.PIPE,
    )


def stop_after(wait: Callable[[], object]) -> None:
    """End this process once `wait` returns, as it does when the parent has died.

    An orphan would keep the port.
    """

    def watch() -> None:
        wait()
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(3)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
