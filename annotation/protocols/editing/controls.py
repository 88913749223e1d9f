"""The kinds of field. Each is shown by the template of its `widget`, and reads what that posts."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

from pydantic import TypeAdapter, ValidationError

from annotation.protocols.about import About
from annotation.protocols.editing.draft import LINK, Draft, Entry
from annotation.protocols.keys import Place
from annotation.protocols.questions.base import Section

Posted = Mapping[str, Sequence[str]]
FLAG = TypeAdapter(bool)
# Where a long line was broken to fit a YAML file. To Markdown that is a space, and a box wraps itself.
WRAPPED = re.compile(r"(?<=.{80}[^\s\\|])\n {0,3}(?=[^\W\d]|\*+\w|[{(“\"])")
CHARACTERS_A_LINE, MOST_LINES = 70, 18


class Choice(NamedTuple):
    value: str
    label: str
    help: str = ""


class Effect(NamedTuple):
    """Where an annotator would see a field's effect."""

    page: str
    # Which practice part or gold text, and which of that text's parts, from 1.
    numbers: tuple[int, ...] = ()
    question: str = ""


class Spot(NamedTuple):
    """Which value a field is for."""

    entry: Entry
    key: str
    about: About
    place: Place
    effect: Effect
    # Why it cannot change, if it cannot.
    frozen: str


@dataclass
class Control:
    widget: ClassVar[str]

    spot: Spot
    problems: list[str] = field(default_factory=list, kw_only=True)

    @property
    def entry(self) -> Entry:
        return self.spot.entry

    @property
    def key(self) -> str:
        return self.spot.key

    @property
    def about(self) -> About:
        return self.spot.about

    @property
    def name(self) -> str:
        return f"{self.entry.id}-{self.key}".replace(LINK, "")

    @property
    def template(self) -> str:
        return f"annotation/editor/{self.widget}.html"

    @property
    def children(self) -> Sequence["Control"]:
        return ()

    def and_within(self) -> Iterator["Control"]:
        yield self
        for child in self.children:
            yield from child.and_within()

    @property
    def first_field(self) -> "Control":
        return self.children[0].first_field if self.children else self

    @property
    def is_blank(self) -> bool:
        return all(child.is_blank for child in self.children)

    @property
    def has_problems(self) -> bool:
        return any(control.problems for control in self.and_within())

    def read(self, posted: Posted) -> bool:
        """Store what was posted. Returns whether that differs from what was shown."""
        return False


@dataclass(kw_only=True)
class Box(Control):
    """Words or a number. An empty box stands for the default."""

    widget = "box"

    default: str = ""
    suggestion: str = ""
    is_number: bool = False
    is_wording: bool = False

    @property
    def value(self) -> str:
        if self.key not in self.entry.values:
            return self.default
        return WRAPPED.sub(" ", self.entry.text(self.key).rstrip("\n"))

    @property
    def placeholder(self) -> str:
        if hint := self.suggestion or self.about.blank:
            return hint
        is_set_to_nothing = self.entry.values.get(self.key) == ""
        return "" if is_set_to_nothing else self.default

    @property
    def rows(self) -> int:
        """For a browser that cannot fit the box to its words. A box of one row drops line breaks."""
        if self.about.lines == 1 and "\n" not in self.value:
            return 1
        needed = sum(len(line) // CHARACTERS_A_LINE + 1 for line in self.value.split("\n"))
        return min(max(needed, 2), MOST_LINES)

    @property
    def is_blank(self) -> bool:
        return self.key not in self.entry.values

    def read(self, posted: Posted) -> bool:
        if self.name not in posted:
            return False
        typed = posted[self.name][0].replace("\r\n", "\n").replace("\0", "")
        if typed.strip() == self.value.strip():
            return False
        if typed.strip():
            self.entry.values[self.key] = self.stored(typed.strip())
        else:
            self.entry.values.pop(self.key, None)
        return True

    def stored(self, typed: str) -> str | list[str]:
        # With the last line break, YAML writes paragraphs as a plain block.
        return f"{typed}\n" if "\n" in typed else typed


@dataclass(kw_only=True)
class ListBox(Box):
    """A list in one box."""

    separator: str

    @property
    def value(self) -> str:
        return self.separator.join(self.entry.texts(self.key))

    def stored(self, typed: str) -> list[str]:
        entries = [entry.strip() for entry in typed.split(self.separator[0])]
        return [entry for entry in entries if entry]


@dataclass(kw_only=True)
class Flag(Control):
    widget = "flag"

    default: str

    @property
    def is_on(self) -> bool:
        try:
            return FLAG.validate_python(self.entry.values.get(self.key, self.default))
        except ValidationError:
            return False

    def read(self, posted: Posted) -> bool:
        is_ticked = self.name in posted
        if is_ticked == self.is_on:
            return False
        self.entry.values[self.key] = "true" if is_ticked else "false"
        if self.entry.values[self.key] == self.default:
            del self.entry.values[self.key]
        return True


@dataclass(kw_only=True)
class Ticks(Control):
    widget = "ticks"
    input_type: ClassVar[str] = "checkbox"

    offered: Sequence[Choice]
    default: Sequence[str] = ()
    is_scale: bool = False
    # Stored values that stand for several choices, such as the stretch 1..3.
    stretches: Mapping[str, Sequence[str]] = field(default_factory=dict)

    @property
    def chosen(self) -> list[str]:
        if self.key not in self.entry.values:
            return list(self.default)
        chosen: list[str] = []
        for value in self.entry.texts(self.key):
            chosen += self.stretches.get(value) or [value]
        return [value for value in chosen if value in self.values or not value.startswith(LINK)]

    @property
    def values(self) -> list[str]:
        return [choice.value for choice in self.offered]

    @property
    def choices(self) -> list[Choice]:
        """A wrong value is shown too, so that it can be taken away."""
        wrong = [Choice(value, value) for value in self.chosen if value not in self.values]
        return [*self.offered, *wrong]

    @property
    def is_explained(self) -> bool:
        return any(choice.help for choice in self.offered)

    @property
    def is_blank(self) -> bool:
        return not self.chosen and not self.default

    def read(self, posted: Posted) -> bool:
        ticked = posted.get(self.name, ())
        chosen = [choice.value for choice in self.choices if choice.value in ticked]
        if set(chosen) == set(self.chosen):
            return False
        if chosen == list(self.default):
            self.entry.values.pop(self.key, None)
        else:
            self.entry.values[self.key] = self.stored(chosen)
        return True

    def stored(self, chosen: list[str]) -> str | list[str]:
        return chosen


@dataclass(kw_only=True)
class Pick(Ticks):
    """One of several: radio buttons where they are explained, and otherwise a menu."""

    input_type = "radio"

    @property
    def template(self) -> str:
        return super().template if self.is_explained else "annotation/editor/menu.html"

    @property
    def is_blank(self) -> bool:
        return True

    def read(self, posted: Posted) -> bool:
        return self.name in posted and super().read(posted)

    def stored(self, chosen: list[str]) -> str:
        return "".join(chosen[:1])


@dataclass(kw_only=True)
class Answers(Control):
    """The right answers of a practice or gold part: a row for each question."""

    widget = "answers"

    rows: Sequence[Control]

    @property
    def children(self) -> Sequence[Control]:
        return self.rows


class Paged(NamedTuple):
    # Of its field.
    name: str
    link: str
    title: str
    page: int


@dataclass(kw_only=True)
class Pages(Control):
    widget = "pages"

    draft: Draft
    rows: Sequence[Paged]

    @property
    def count(self) -> int:
        return max((row.page for row in self.rows), default=1)

    @property
    def numbers(self) -> range:
        """With one for a new page."""
        return range(1, self.count + 2)

    @property
    def is_blank(self) -> bool:
        return False

    def read(self, posted: Posted) -> bool:
        pages: dict[int, list[str]] = {}
        is_changed = False
        for row in self.rows:
            wanted = "".join(posted.get(row.name, ()))
            number = next((each for each in self.numbers if str(each) == wanted), row.page)
            pages.setdefault(number, []).append(row.link)
            is_changed = is_changed or number != row.page
        if is_changed:
            self.draft.pages = [pages[number] for number in sorted(pages)] if len(pages) > 1 else []
        return is_changed


@dataclass(kw_only=True)
class Item(Control):
    """An entry of a list, with its own fields."""

    title: str
    tags: Sequence[str]
    controls: Sequence[Control]
    is_open: bool = False

    @property
    def name(self) -> str:
        return self.entry.id

    @property
    def children(self) -> Sequence[Control]:
        return self.controls

    @property
    def main(self) -> list[Control]:
        return [control for control in self.controls if not control.about.is_minor]

    @property
    def minor(self) -> list[Control]:
        return [control for control in self.controls if control.about.is_minor]

    @property
    def minor_titles(self) -> str:
        first, *others = [control.about.title for control in self.minor]
        return ", ".join([first, *map(str.lower, others)])

    @property
    def shows_minor(self) -> bool:
        return any(control.has_problems or not control.is_blank for control in self.minor)


@dataclass(kw_only=True)
class Listing(Control):
    widget = "listing"

    section: type[Section]
    items: Sequence[Item]
    # The id and the title of each entry that can be put back.
    removed: Sequence[tuple[str, str]]

    @property
    def children(self) -> Sequence[Control]:
        return self.items

    @property
    def is_compact(self) -> bool:
        """Whether an entry fits one row."""
        return self.key == "options"

    @property
    def a_noun(self) -> str:
        article = "an" if self.about.noun[0] in "aeiou" else "a"
        return f"{article} {self.about.noun}"

    @property
    def buttons(self) -> list[tuple[str, str]]:
        copy = [] if self.is_compact else [("copy", "Duplicate")]
        return [("up", "Move up"), ("down", "Move down"), *copy, ("remove", "Remove")]

    @property
    def is_blank(self) -> bool:
        return bool(self.items) and super().is_blank
