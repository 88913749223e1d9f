"""The editor's form: reading it, its buttons, and its errors."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from annotation.protocols.about import Tab
from annotation.protocols.editing.controls import Control, Item, Listing, Posted
from annotation.protocols.editing.draft import Draft, walk
from annotation.protocols.editing.drawing import Drawing
from annotation.protocols.keys import keys_at
from annotation.protocols.problems import Problem


class Done(NamedTuple):
    """What a button did."""

    # For a screen reader.
    said: str = ""
    # The id of the element that takes the focus.
    focus: str = ""
    # The id of the entry that was added, which opens.
    added: str = ""


class Form:
    """A drawing of a draft. Once the draft has changed, it takes a new one."""

    def __init__(self, draft: Draft, corpus_kind: str) -> None:
        self.draft, self.topics = draft, Drawing(draft, corpus_kind).topics()

    def controls(self, tab: Tab | None = None) -> Iterator[Control]:
        for topic, controls in self.topics.items():
            if tab in (None, topic.tab):
                for control in controls:
                    yield from control.and_within()

    def wrong(self, tab: Tab | None = None) -> list[Control]:
        return [control for control in self.controls(tab) if control.problems]

    def find(self, name: str) -> Control | None:
        return next((control for control in self.controls() if control.name == name), None)

    def read(self, tab: Tab, posted: Posted) -> list[str]:
        """Returns the names of the fields that changed."""
        editable = [control for control in self.controls(tab) if not control.spot.frozen]
        changed = [control.name for control in editable if control.read(posted)]
        for entry, _ in list(walk(self.draft.root)):
            if entry.text("type") != entry.first_type:
                self.draft.add_first_options(entry)
        return changed

    def press(self, verb: str, name: str) -> Done:
        """`name` is that of a list, to add to it, and otherwise the id of one of its entries."""
        for listing in self.controls():
            if not isinstance(listing, Listing) or listing.spot.frozen:
                continue
            entries = listing.entry.lists.setdefault(listing.key, [])
            ids = [entry.id for entry in entries]
            if verb == "add" and name == listing.name:
                entries.append(self.draft.blank(listing.section))
                return Done(f"Added a new {listing.about.noun}.", added=entries[-1].id)
            if name in ids:
                return self.change(listing, ids.index(name), verb)
        return Done()

    def change(self, listing: Listing, index: int, verb: str) -> Done:
        entries, noun = listing.entry.lists[listing.key], listing.about.noun
        entry = entries[index]
        present = [place for place, each in enumerate(entries) if not each.is_removed]
        before = [place for place in present if place < index]
        after = [place for place in present if place > index]
        if verb in ("add", "copy"):
            section = listing.section
            new = self.draft.blank(section) if verb == "add" else self.draft.copy_of(entry, section)
            entries.insert(index + 1, new)
            return Done(f"Added a new {noun}.", added=new.id)
        if verb == "restore":
            entry.is_removed = False
            return Done(f"Put the {noun} back.", f"{entry.id}-remove")
        if verb == "remove":
            entry.is_removed = True
            focus = f"{entries[after[0]].id}-remove" if after else f"{listing.name}-add"
            return Done(f"Removed the {noun}. It can be put back until you save.", focus)
        pressed = f"{entry.id}-{verb}"
        if verb == "up" and before:
            neighbour = before[-1]
        elif verb == "down" and after:
            neighbour = after[0]
        else:
            return Done(focus=pressed)
        entries.insert(neighbour, entries.pop(index))
        if listing.key == "questions":
            self.draft.sort_pages()
        position = present.index(neighbour) + 1
        return Done(f"Moved the {noun} to place {position} of {len(present)}.", pressed)

    def attach(self, problems: Sequence[Problem], *, with_blanks: bool) -> list[Problem]:
        """Put each problem beside its field. Returns those that have none.

        What has not been filled in yet counts only `with_blanks`.
        """
        left = []
        for problem in problems:
            control = self.control_for(problem)
            if control is None:
                left.append(problem)
            elif with_blanks or not (problem.is_blank or control.is_blank):
                control.problems.append(in_the_forms_words(problem, control))
        return left

    def control_for(self, problem: Problem) -> Control | None:
        """The innermost one that holds the place, or else the first within it."""
        place, holding, within = problem.place, [], []
        for control in self.controls():
            own = control.spot.place
            if place[: len(own)] == own:
                holding.append(control)
            elif place and own[: len(place)] == place:
                within.append(control)
        if holding:
            return max(holding, key=lambda control: len(control.spot.place))
        return within[0] if within else None

    def open(self, names: Sequence[str]) -> None:
        """Unfold the entries that hold these fields, or any with a problem."""
        for item in self.controls():
            if isinstance(item, Item):
                is_named = any(control.name in names for control in item.and_within())
                item.is_open = is_named or item.has_problems


def in_the_forms_words(problem: Problem, control: Control) -> str:
    """A rule about a whole section names its keys, which the form shows under their titles."""
    note = problem.note
    if isinstance(control, Item) or len(problem.place) < len(control.spot.place):
        for name, key in keys_at(problem.place).items():
            note = note.replace(f"'{name}'", f"“{key.about.title}”")
    return note
