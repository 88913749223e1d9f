"""A rating on a long range, given by dragging, with the arrow keys, or as a number."""

import math
from collections.abc import Mapping, Sequence
from html import escape

from annotation.protocols import markdown
from annotation.protocols.questions.base import Answer, Shown, Tallied, Value, WrongAnswer
from annotation.protocols.questions.scale import Rating, as_number

MOST_STEPS = 1000
TALLY_LINES = 10


class Slider(Rating):
    description = "A slider"

    min: int = 0
    max: int = 100

    def check(self) -> None:
        if not 1 <= self.max - self.min <= MOST_STEPS:
            raise ValueError(f"max: a slider ends between 1 and {MOST_STEPS:,} above its start")

    @property
    def check_options(self) -> list[str]:
        """The two ends, which nobody has to aim for."""
        return [str(self.min), str(self.max)]

    def read(self, posted: Sequence[str]) -> Value:
        typed = "".join(posted).strip()
        if not typed:
            return None
        try:
            number = float(typed) if len(posted) == 1 else None
        except ValueError:
            number = None
        if number is None or not number.is_integer() or not self.min <= number <= self.max:
            raise WrongAnswer("range")
        return int(number)

    def controls(self, shown: Shown) -> str:
        """A range input always has a value, so the answer is the number field, which starts empty.

        The page's script shows the range input, and ties the two together.
        """
        name = f'aria-label="{escape(self.plain_label)}" min="{self.min}" max="{self.max}"'
        value, was = escape("".join(shown.chosen[:1])), "".join(shown.prefill)
        ends = end_html(self.min, self.min_label) + end_html(self.max, self.max_label)
        return (
            f'<div class="track"><input type="range" {name} hidden>'
            f'<input type="number" name="{self.key}" value="{value}" data-start="{was}" '
            f'placeholder="?" {name}>'
            f'<p class="ends">{ends}</p></div>'
        )

    def tally(self, answers: Mapping[Answer | tuple[str, ...], int]) -> list[Tallied]:
        width = math.ceil((self.max - self.min) / TALLY_LINES)
        starts = range(self.min, self.max, width)
        rows = [0] * len(starts)
        for answer, count in answers.items():
            assert not isinstance(answer, tuple)
            rows[min(int((as_number(answer) - self.min) // width), len(starts) - 1)] += count
        names = [f"{start} to under {start + width}" for start in starts[:-1]]
        names.append(f"{starts[-1]} to {self.max}")
        meanings = [""] * len(starts)
        meanings[0], meanings[-1] = markdown.plain(self.min_label), markdown.plain(self.max_label)
        return list(map(Tallied, names, meanings, rows))


def end_html(point: int, meaning: str) -> str:
    if not meaning:
        return f"<span>{point}</span>"
    return f"<span>{point} = {markdown.render(meaning, inline=True)}</span>"
