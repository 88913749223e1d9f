"""A protocol while it is being edited, which need not be valid."""

from collections.abc import Iterator
from typing import Literal

from pydantic import BaseModel

from annotation.protocols.keys import KeyInfo, Kind, keys_of, section_for
from annotation.protocols.questions.base import Question, Section, Shape
from annotation.protocols.questions.types import TYPES
from annotation.protocols.schema import Protocol

# No key can begin with it.
LINK = "@"


class Entry(BaseModel):
    """A section of the protocol, or an entry of one of its lists."""

    id: str
    values: dict[str, str | list[str]] = {}
    groups: dict[str, "Entry"] = {}
    lists: dict[str, list["Entry"]] = {}
    # It stays in its list until the draft is saved, so that it can be put back.
    is_removed: bool = False
    # Of a question: the type that it came with, and how its options were written.
    first_type: str = ""
    options_as: Literal["keys", "pairs", "entries"] = "keys"

    @property
    def link(self) -> str:
        """Other entries hold this in place of its key, which may change."""
        return LINK + self.id

    def text(self, name: str) -> str:
        value = self.values.get(name, "")
        return value if isinstance(value, str) else ""

    def texts(self, name: str) -> list[str]:
        """One value may stand for a list, and so may several with commas."""
        value = self.values.get(name, [])
        return [each.strip() for each in value.split(",")] if isinstance(value, str) else value

    def entries(self, name: str) -> list["Entry"]:
        return [entry for entry in self.lists.get(name, []) if not entry.is_removed]


class Draft(BaseModel):
    # The YAML that it was made from, which lends it its comments and layout.
    origin: str
    root: Entry
    # Links to questions.
    pages: list[list[str]] = []
    # The keys whose fields were drawn as frozen. A browser sends nothing for those.
    frozen: dict[str, str] = {}
    last_id: int = 0

    def new_entry(self) -> Entry:
        self.last_id += 1
        return Entry(id=f"e{self.last_id}")

    def blank(self, section: type[Section]) -> Entry:
        entry = self.new_entry()
        for name, key in keys_of(section).items():
            if key.field.is_required() and key.kind is Kind.CHOICE:
                entry.values[name] = key.allowed[0]
            elif key.field.is_required() and key.kind is Kind.ENTRIES:
                entry.lists[name] = [self.blank(key.section)]
        self.complete(entry, section)
        self.add_first_options(entry)
        return entry

    def complete(self, entry: Entry, section: type[Section]) -> None:
        """Give an entry the places that its fields will write to."""
        section = section_for(section, entry.values)
        for name, key in keys_of(section).items():
            needs_group = key.kind is Kind.GROUP or key.about.refers == "expected"
            if needs_group and name not in entry.groups:
                entry.groups[name] = Entry(id=f"{entry.id}-{name}")
                self.complete(entry.groups[name], key.section)

    def add_first_options(self, question: Entry) -> None:
        if has_options(question) and not question.lists.get("options"):
            question.lists["options"] = [self.new_entry(), self.new_entry()]

    def copy_of(self, entry: Entry, section: type[Section]) -> Entry:
        copy, links = entry.model_copy(deep=True), {}
        for inner, _ in list(walk(copy, section)):
            old_link, inner.id = inner.link, self.new_entry().id
            links[old_link] = inner.link
            for name, group in inner.groups.items():
                group.id = f"{inner.id}-{name}"
        copy.values.pop("key", None)
        if "exclusive" in copy.values:
            copy.values["exclusive"] = [links.get(link, link) for link in copy.texts("exclusive")]
        return copy

    @property
    def part_questions(self) -> list[Entry]:
        return [entry for entry in self.root.entries("questions") if entry.text("per") != "text"]

    @property
    def closed_questions(self) -> list[Entry]:
        """Those that a check, a practice part or a gold text can expect an answer to."""
        return [entry for entry in self.part_questions if is_closed(entry)]

    def settled_pages(self) -> list[list[str]]:
        """Without questions that have gone, and with new ones on the last page."""
        if not self.pages:
            return []
        links = [question.link for question in self.part_questions]
        pages, unplaced = [], list(links)
        for page in self.pages:
            if kept := [name for name in page if name in links or not name.startswith(LINK)]:
                pages.append(kept)
                unplaced = [link for link in unplaced if link not in kept]
        if pages:
            pages[-1] += unplaced
        return pages

    def sort_pages(self) -> None:
        """Within a page, the questions take the order of their list."""
        order = {question.link: place for place, question in enumerate(self.part_questions)}
        pages = self.settled_pages()
        self.pages = [sorted(page, key=lambda link: order.get(link, 0)) for page in pages]


def type_of(question: Entry) -> type[Question] | None:
    return TYPES.get(question.text("type"))


def has_options(question: Entry) -> bool:
    question_type = type_of(question)
    return question_type is not None and "options" in question_type.uses


def is_closed(question: Entry) -> bool:
    question_type = type_of(question)
    return question_type is not None and question_type.shape is not Shape.WORDS


def is_used(section: type[Section], name: str) -> bool:
    """Whether a key matters to a type of question."""
    if not issubclass(section, Question):
        return True
    return name in section.uses or not any(name in other.uses for other in TYPES.values())


def walk(
    entry: Entry, section: type[Section] = Protocol
) -> Iterator[tuple[Entry, dict[str, KeyInfo]]]:
    """An entry and all within it, each with its keys."""
    keys = keys_of(section_for(section, entry.values))
    yield entry, keys
    for name, key in keys.items():
        if key.kind is Kind.GROUP and name in entry.groups:
            yield from walk(entry.groups[name], key.section)
        for inner in entry.lists.get(name, []):
            yield from walk(inner, key.section)
