"""A rating on a few numbered points."""

import math
import random
from collections.abc import Mapping, Sequence
from functools import cached_property
from html import escape
from statistics import median
from typing import Annotated, ClassVar

from annotation.protocols import markdown
from annotation.protocols.about import About
from annotation.protocols.questions import cells
from annotation.protocols.questions.base import (
    Answer,
    CodebookEntry,
    Likeness,
    Question,
    Shape,
    Tallied,
    Value,
    Vote,
    Words,
)
from annotation.protocols.questions.boxes import Boxes
from annotation.protocols.questions.cells import Cell


class Rating(Question):
    """Any question whose answer is a whole number from `min` to `max`."""

    shape = Shape.NUMBER
    uses: ClassVar[tuple[str, ...]] = ("min", "max", "min_label", "max_label")

    @cached_property
    def choices(self) -> dict[str, str | int]:
        return {str(point): point for point in range(self.min, self.max + 1)}

    def right_answers(self, expected: str) -> list[str]:
        """One point, or a stretch such as 60..100."""
        first, _, last = (end.strip() for end in expected.partition(".."))
        if first not in self.choices or (last or first) not in self.choices:
            return []
        return list(map(str, range(int(first), int(last or first) + 1)))

    def codebook_entry(self) -> CodebookEntry:
        return super().codebook_entry() | {"min": self.min, "max": self.max}

    def read_cell(self, cell: Cell, *, combined: bool) -> Value:
        return cells.number(cell, self.key, self.min, self.max, whole=not combined)

    def combine(self, answers: Sequence[Answer]) -> Vote:
        middle = median(map(as_number, answers))
        return Vote(int(middle) if middle == int(middle) else middle)

    def compare(self, own: Answer, other: Answer) -> Likeness:
        return Likeness(gap=abs(as_number(own) - as_number(other)))

    def simulate(self, mood: float, number: int, rng: random.Random) -> list[str]:
        """Each rating follows the mood along its own wave, which ties it to the chosen option."""
        wave = math.cos(2 * math.pi * (mood - 0.2) + 2.4 * (number - 1))
        level = min(1, max(0, 0.5 + 0.4 * wave + rng.gauss(0, 0.13)))
        return [str(self.min + round(level * (self.max - self.min)))]


class Scale(Rating, Boxes):
    description = "A scale"

    labels: Annotated[
        tuple[Words, ...],
        About(
            "A label for every point",
            "One a line, from the lowest. They replace the meanings of the ends.",
            lines=3,
            is_minor=True,
        ),
    ] = ()

    def check(self) -> None:
        if not 1 <= self.max - self.min <= 10:
            raise ValueError("max: a scale has 2 to 11 points, so end it 1 to 10 above its start")
        if self.labels and len(self.labels) != len(self.choices):
            raise ValueError(
                f"labels: the list has {len(self.labels)} entries, and the scale from {self.min} "
                f"to {self.max} has {len(self.choices)} points. Give one for each, or move its end"
            )

    @property
    def meanings(self) -> dict[int, str]:
        if self.labels:
            return dict(enumerate(self.labels, self.min))
        ends = {self.min: self.min_label, self.max: self.max_label}
        return {point: meaning for point, meaning in ends.items() if meaning}

    @property
    def ends(self) -> list[tuple[int, str]]:
        return [] if self.labels else list(self.meanings.items())

    @property
    def css_class(self) -> str:
        return "choices labelled" if self.labels else "choices"

    def captions(self) -> dict[str, str]:
        captions = {point: point for point in self.choices}
        for point, meaning in self.meanings.items():
            if self.labels:
                captions[str(point)] += f" <small>{markdown.render(meaning, inline=True)}</small>"
            else:
                unseen = escape(markdown.plain(meaning))
                captions[str(point)] += f'<span class="unseen"> {unseen}</span>'
        return captions

    def read_cell(self, cell: Cell, *, combined: bool) -> Value:
        """A number, or where every point has a label, that label."""
        named = [markdown.plain(label).lower() for label in self.labels]
        if isinstance(cell, str) and cell not in self.choices and named.count(cell.lower()) == 1:
            return self.min + named.index(cell.lower())
        return super().read_cell(cell, combined=combined)

    def tally(self, answers: Mapping[Answer | tuple[str, ...], int]) -> list[Tallied]:
        meanings, lines = self.meanings, []
        for point in range(self.min, self.max + 1):
            meaning = markdown.plain(meanings.get(point, ""))
            lines.append(Tallied(str(point), meaning, answers.get(point, 0)))
        if between := sum(answers.values()) - sum(line.rows for line in lines):
            lines.append(Tallied("between points", "a mean or a median", between))
        return lines


def as_number(answer: Answer) -> float:
    assert isinstance(answer, int | float)
    return answer
