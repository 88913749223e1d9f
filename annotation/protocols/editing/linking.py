"""Where one key names a question or an option, a draft holds a link to it.

So checks, pages, practice and gold follow a key that changes, and lose an option that is removed.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from annotation.protocols.editing.draft import LINK, Draft, Entry, has_options, walk


@dataclass
class Renaming:
    old_name: Callable[[Entry], str]
    new_name: Callable[[Entry], str]

    def find(self, name: str, entries: Sequence[Entry]) -> Entry | None:
        return next((entry for entry in entries if self.old_name(entry) == name), None)

    def names(self, names: Sequence[str], entries: Sequence[Entry]) -> list[str]:
        """A link that leads nowhere is dropped. Any other name stays, for the schema to judge."""
        renamed = []
        for name in names:
            if entry := self.find(name, entries):
                renamed.append(self.new_name(entry))
            elif not name.startswith(LINK):
                renamed.append(name)
        return renamed

    def answers(self, holder: Entry, name: str, question: Entry | None) -> None:
        if name not in holder.values:
            return
        options = question.entries("options") if question and has_options(question) else []
        renamed = self.names(holder.texts(name), options)
        if not renamed:
            del holder.values[name]
        elif isinstance(holder.values[name], str) and len(renamed) == 1:
            holder.values[name] = renamed[0]
        else:
            holder.values[name] = renamed

    def expected(self, answers: Entry, questions: Sequence[Entry]) -> None:
        renamed: dict[str, str | list[str]] = {}
        for name in list(answers.values):
            self.answers(answers, name, self.find(name, questions))
            if name in answers.values:
                renamed |= dict.fromkeys(self.names([name], questions), answers.values[name])
        answers.values = renamed

    def apply(self, draft: Draft) -> None:
        closed = draft.closed_questions
        named = draft.root.groups["checks"].text("question")
        checked = self.find(named, closed) or next(iter(closed), None)
        draft.pages = [self.names(page, draft.part_questions) for page in draft.pages]
        for entry, keys in walk(draft.root):
            for name, key in keys.items():
                if key.about.refers == "own options":
                    self.answers(entry, name, entry)
                elif key.about.refers == "checked answers":
                    self.answers(entry, name, checked)
                elif key.about.refers == "expected":
                    self.expected(entry.groups[name], closed)
                elif key.about.refers == "question" and name in entry.values:
                    for renamed in self.names([str(entry.values.pop(name))], closed):
                        entry.values[name] = renamed


def key_of(entry: Entry) -> str:
    return entry.text("key")


def link_of(entry: Entry) -> str:
    return entry.link


to_links = Renaming(key_of, link_of).apply
to_keys = Renaming(link_of, key_of).apply
