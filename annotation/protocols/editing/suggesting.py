"""Keys from labels. An entry with no key of its own takes the one that is suggested."""

import re
from collections.abc import Collection, Sequence

from django.utils.text import slugify

from annotation.protocols import markdown
from annotation.protocols.editing.draft import Draft, Entry
from annotation.protocols.questions.base import RESERVED, RESERVED_LATER

FILLER = re.compile(
    "an?|the|is|are|was|were|be|do|does|did|how|what|which|who|why|much|many|your?|its?|this|that"
    "|these|of|to|in|on|for|at|by|with|so|far|will|would|can|could|has|have|had"
)
OURS = RESERVED | RESERVED_LATER
QUESTION_WORDS, OPTION_WORDS, LONGEST = 3, 5, 40


def keys_in(draft: Draft) -> dict[str, str]:
    """The key of every question and option, by its entry's id."""
    questions = all_questions(draft)
    keys = keys_among(questions, is_question=True)
    for question in questions:
        keys |= keys_among(question.entries("options"), is_question=False)
    return keys


def all_questions(draft: Draft) -> list[Entry]:
    return draft.root.entries("questions") + draft.root.entries("questionnaire")


def let_keys_follow(draft: Draft) -> None:
    """A key that is just what its label suggests will change with that label."""
    for question in all_questions(draft):
        key = question.text("key")
        if key == question_stem(question) and key not in OURS:
            del question.values["key"]
        for option in question.entries("options"):
            if option.text("key") == option_stem(option):
                del option.values["key"]


def keys_among(entries: Sequence[Entry], *, is_question: bool) -> dict[str, str]:
    keys = {entry.id: entry.text("key") for entry in entries}
    taken = {key.lower() for key in keys.values()}
    if is_question:
        taken |= OURS
    for entry in entries:
        if not keys[entry.id]:
            stem = question_stem(entry) if is_question else option_stem(entry)
            keys[entry.id] = first_free(stem, taken)
            taken.add(keys[entry.id])
    return keys


def question_stem(question: Entry) -> str:
    words = words_in(question, allow_unicode=False)
    telling = [word for word in words if not FILLER.fullmatch(word)] or words
    stem = joined(telling[:QUESTION_WORDS])
    return stem if stem[:1].isalpha() else joined(["question", stem])


def option_stem(option: Entry) -> str:
    return joined(words_in(option, allow_unicode=True)[:OPTION_WORDS]) or "option"


def words_in(entry: Entry, *, allow_unicode: bool) -> list[str]:
    label = markdown.plain(entry.text("label")).replace("/", " ")
    if not allow_unicode:
        label = label.casefold()  # It spells out ß, which would otherwise vanish.
    return re.findall(r"[^-_]+", slugify(label, allow_unicode=allow_unicode))


def joined(words: Sequence[str]) -> str:
    return "_".join(words)[:LONGEST].strip("_")


def first_free(stem: str, taken: Collection[str]) -> str:
    key, number = stem, 1
    while key in taken:
        number += 1
        key = f"{stem}_{number}"
    return key
