"""An answer in the annotator's own words."""

import random
from collections.abc import Sequence
from html import escape

from annotation.protocols.questions.base import Question, Shape, Shown, Value, WrongAnswer
from annotation.protocols.questions.cells import Cell
from corpora.readers.fields import scalar
from partwise.errors import Refused


class FreeText(Question):
    description = "Free text"
    shape = Shape.WORDS
    uses = ("max_length",)
    is_group = False

    def read(self, posted: Sequence[str]) -> Value:
        text = "".join(posted).replace("\r\n", "\n").replace("\0", "").strip()
        if len(text) > self.max_length:
            raise WrongAnswer("long")
        return text or None

    def controls(self, shown: Shown) -> str:
        attributes = f'id="q-{self.key}" name="{self.key}" rows="3" maxlength="{self.max_length}"'
        # A browser drops the first line break, which must not be one of the annotator's.
        text = "\n" + escape("".join(shown.chosen))
        return f"<textarea {attributes}{shown.described_by}>{text}</textarea>"

    def read_cell(self, cell: Cell, *, combined: bool) -> Value:
        try:
            return self.read([scalar(cell, self.key)])
        except WrongAnswer:
            limit = f"{self.max_length:,} characters"
            raise Refused(f"{self.key} is longer than its limit of {limit}.") from None

    def simulate(self, mood: float, number: int, rng: random.Random) -> list[str]:
        return ["A simulated answer."]
