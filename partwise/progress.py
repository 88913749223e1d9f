"""How long work reports on itself, to a job's page or to a terminal."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

# Called with how much is done, how much there is (0 if unknown), and what is happening.
Progress = Callable[[int, int, str], object]


def quietly(done: int, total: int, message: str) -> None:
    pass


@contextmanager
def progress_bar(unit: str) -> Iterator[Progress]:
    """It shows only on a terminal, and only once the work has taken half a second."""
    from tqdm import tqdm

    with tqdm(unit=f" {unit}", disable=None, leave=False, delay=0.5) as bar:

        def show(done: int, total: int, message: str) -> None:
            bar.total = total or None
            bar.desc = message
            bar.update(done - bar.n)

        yield show
