"""A refusal that the researcher can answer with an option."""

import re
from collections.abc import Iterable, Mapping
from itertools import islice

from partwise.errors import Refused


class Question(Refused):
    """`option` names a field of ImportOptions, and the message spells it as the command does.

    `guess` holds options that probably answer it. The upload fills them in, for the researcher to
    check. Where two readings are equally plausible there is none.
    """

    def __init__(self, option: str, message: str, guess: Mapping[str, str] | None = None) -> None:
        super().__init__(message)
        self.option = option
        self.guess = dict(guess or {})


def flag(option: str) -> str:
    return "--" + option.replace("_", "-")


def reworded(message: str, names: Mapping[str, str]) -> str:
    """The message with each flag under the name that the API or the form has for its option."""

    def name(match: re.Match[str]) -> str:
        return names.get(match[1].replace("-", "_"), match[0])

    return re.sub(r"(?<![\w-])--([a-z]+(?:-[a-z]+)*)", name, message)


def placed(error: Refused, where: str) -> Refused:
    """The same refusal, which now begins with the file and the row."""
    error.args = (f"{where}: {error}",)
    return error


def listing(names: Iterable[str], most: int = 30) -> str:
    """The first names, for a message."""
    remaining = iter(names)
    shown = ", ".join(name[:60] for name in islice(remaining, most))
    more = sum(1 for _ in remaining)
    return f"{shown} and {more:,} more" if more else shown
