"""One choice, and any number of choices."""

import random
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property

from annotation.protocols import markdown
from annotation.protocols.questions import cells
from annotation.protocols.questions.base import (
    Answer,
    CodebookEntry,
    Likeness,
    Shape,
    Tallied,
    Value,
    Vote,
    WrongAnswer,
    as_posted,
    repeated,
)
from annotation.protocols.questions.boxes import Boxes
from annotation.protocols.questions.cells import NO_CHOICE, Cell
from corpora.readers.fields import as_list, identifier, scalar
from partwise.errors import Refused


class Choice(Boxes):
    def check(self) -> None:
        if len(self.options) < 2:
            raise ValueError(f"options: '{self.key}' is a choice, so give it at least two options")
        if twice := repeated([option.key for option in self.options]):
            raise ValueError(
                f"options: the list holds '{twice}' twice. Give each option its own key"
            )
        if unknown := [key for key in self.exclusive if key not in self.choices]:
            raise ValueError(f"exclusive: it names '{unknown[0]}', which is not one of the options")

    @cached_property
    def choices(self) -> dict[str, str | int]:
        return {option.key: option.key for option in self.options}

    def codebook_entry(self) -> CodebookEntry:
        entry = super().codebook_entry()
        entry["options"] = [{"key": key, "label": name} for key, name in self.option_names.items()]
        return entry

    def captions(self) -> dict[str, str]:
        labels = {}
        for option in self.options:
            html = markdown.render(option.label, inline=True)
            # Its box lays out each piece of markup by itself, which would drop the spaces between.
            labels[option.key] = f"<span>{html}</span>" if "<" in html else html
        return labels

    @cached_property
    def spellings(self) -> dict[str, str | None]:
        """Options by their key in any case, or by their label, unless that could mean two."""
        found: dict[str, str | None] = {}
        for option in self.options:
            names = [option.key, option.key.replace("_", " "), option.label]
            for spelling in {name.lower() for name in [*names, self.option_names[option.key]]}:
                found[spelling] = None if spelling in found else option.key
        return found

    def option_in(self, cell: Cell) -> str | None:
        given = identifier(scalar(cell, self.key) if isinstance(cell, list | dict) else cell)
        key = given if given in self.choices else self.spellings.get(given.lower())
        if key is None and not cells.is_missing(cell):
            known = ", ".join(self.choices)
            raise Refused(f"{self.key} is '{given:.60}', but must be one of {known}.")
        return key

    def compare(self, own: Answer, other: Answer) -> Likeness:
        return Likeness(is_same=own == other)

    def tally(self, answers: Mapping[Answer | tuple[str, ...], int]) -> list[Tallied]:
        counts = Counter[object]()
        for answer, rows in answers.items():
            keys = (answer or [NO_CHOICE]) if isinstance(answer, tuple) else [answer]
            counts.update(dict.fromkeys(keys, rows))
        names = dict(self.option_names)
        if counts[NO_CHOICE]:
            names[NO_CHOICE] = "none of the options"
        return [Tallied(f"`{key}`", name, counts[key]) for key, name in names.items()]

    def simulate(self, mood: float, number: int, rng: random.Random) -> list[str]:
        """The options divide the range of moods between them."""
        return [self.options[int(mood * len(self.options)) % len(self.options)].key]


class Single(Choice):
    description = "One choice"
    shape = Shape.OPTION
    uses = ("options",)

    def read_cell(self, cell: Cell, *, combined: bool) -> Value:
        return self.option_in(cell)

    def combine(self, answers: Sequence[Answer]) -> Vote:
        (winner, most), *others = Counter(answers).most_common(2)
        return Vote(winner, is_tied=any(count == most for _, count in others))


class Multiple(Choice):
    description = "Any number of choices"
    shape = Shape.OPTIONS
    uses = ("options", "exclusive")
    control = "checkbox"

    def codebook_entry(self) -> CodebookEntry:
        entry = super().codebook_entry()
        entry["required"] = self.required
        if self.exclusive:
            entry["exclusive"] = list(self.exclusive)
        return entry

    def in_order(self, chosen: set[str | None] | set[str]) -> list[str]:
        return [key for key in self.choices if key in chosen]

    def read(self, posted: Sequence[str]) -> Value:
        if not posted or posted == [""]:
            # Where ticking is optional, no ticks says that none of the options applies.
            return None if self.required else []
        chosen = set(posted)
        if not chosen <= self.choices.keys():
            raise WrongAnswer("unknown")
        if len(chosen) > 1 and chosen.intersection(self.exclusive):
            raise WrongAnswer("exclusive")
        return self.in_order(chosen)

    def read_cell(self, cell: Cell, *, combined: bool) -> Value:
        # An empty list says that no option applies, where that can be an answer.
        if as_list(cell, expected=False) == [] and (combined or not self.required):
            return []
        try:
            return self.in_order(set(map(self.option_in, cells.several(cell)))) or None
        except Refused as error:
            raise Refused(f"{error} Join several with |.") from None

    def combine(self, answers: Sequence[Answer]) -> Vote:
        """The options that more than half chose."""
        counts = Counter[str]()
        for answer in answers:
            counts.update(as_posted(answer))
        ahead = {key for key, count in counts.items() if 2 * count > len(answers)}
        level = {key for key, count in counts.items() if 2 * count == len(answers)}
        chosen = ahead | level.intersection(as_posted(answers[0]))
        return Vote(self.in_order(chosen), is_tied=bool(level))

    def simulate(self, mood: float, number: int, rng: random.Random) -> list[str]:
        (first,) = super().simulate(mood, number, rng)
        keys = list(self.choices)
        both = [first, keys[keys.index(first) - 1]]
        if rng.random() < 0.3 and not set(both).intersection(self.exclusive):
            return both
        return [first]
