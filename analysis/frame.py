"""Export rows as the data frame that every statistic reads.

The frame has a row per annotator, text, experiencer and part, sorted so that a progression is one
run of rows. A rating is a float column. A choice is a categorical column, of class names (single)
or of frozensets of them (multiple). Columns that start with an underscore are derived:

    _text, _annotator, _progression   whole-number codes
    _unit      what annotators are compared on: one part of one text, for one experiencer
    _opinion   one annotator's pass over one text, whatever its experiencers
    _step      the part's number, or in a conversation its number among the speaker's turns
    _reveal    the arm of the experiment on hindsight and context
    _follows   whether the row above is the previous step of the same progression

An answer about a whole text stands on the first row of its opinion only, so that it counts once.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain

import numpy as np
import pandas as pd

from analysis.question_types import MOST_STEPS, TYPES, Metric
from annotation.protocols import merges
from annotation.protocols.questions.base import CodebookEntry, Shape
from partwise.errors import Refused

COLUMNS = {
    "text_id": object,
    "experiencer": object,
    "annotator": object,
    "part": int,
    "confidence": float,
    "seconds": float,
    "arm": object,
    "reveal": object,
    # Its name in the export of an older study that has a question called "reveal".
    "partwise.reveal": object,
    "round": object,
    "batch": object,
}
REVEALS = ("so_far", "part", "whole")
LAST_PART = 20
# What annotators are compared on, and the column that numbers those.
UNITS = {"parts": "_unit", "texts": "_text"}


@dataclass(frozen=True)
class Question:
    key: str
    type: str
    label: str
    # A choice's classes after merging, with their names, and the class of each option.
    classes: dict[str, str] = field(default_factory=dict)
    merge: dict[str, str] = field(default_factory=dict)
    min: int = 0
    max: int = 0
    per_text: bool = False

    @property
    def unit(self) -> str:
        return "texts" if self.per_text else "parts"

    @property
    def is_fine(self) -> bool:
        """Whether a rating has too many steps to count each by itself."""
        return self.max - self.min >= MOST_STEPS

    @property
    def is_rating(self) -> bool:
        return TYPES[self.type].shape is Shape.NUMBER

    @property
    def is_multiple(self) -> bool:
        return TYPES[self.type].shape is Shape.OPTIONS

    @property
    def metrics(self) -> tuple[Metric, ...]:
        return TYPES[self.type].metrics


def questions_of(codebook: Sequence[CodebookEntry], merge: merges.Merge = None) -> list[Question]:
    """The questions that have statistics: all but free text."""
    mappings = merges.for_codebook(merge, codebook)
    questions = []
    for entry in codebook:
        if entry["type"] not in TYPES:
            continue
        mapping = mappings.get(entry["key"], {})
        labels = {option["key"]: option["label"] for option in entry.get("options", [])}
        question = Question(
            key=entry["key"],
            type=entry["type"],
            label=entry["label"],
            classes={name: labels.get(name, name.capitalize()) for name in merges.classes(mapping)},
            merge=mapping,
            min=entry.get("min", 0),
            max=entry.get("max", 0),
            per_text=entry.get("per") == "text",
        )
        questions.append(question)
    return questions


def build(
    tables: Iterable[pd.DataFrame], questions: Sequence[Question], *, speakers: bool | None = None
) -> pd.DataFrame:
    """From export rows, in any number of pieces. A column that is missing counts as unanswered.

    With `speakers`, a progression skips the parts that others speak. By default that is assumed
    where texts have several experiencers, but no part has.
    """
    types = COLUMNS | {each.key: float if each.is_rating else object for each in questions}
    # Each piece is cut down as it arrives, so that the texts' words are never all in memory.
    pieces = [table.reindex(columns=list(types)).astype(types) for table in tables]
    nothing = pd.DataFrame(columns=list(types)).astype(types)
    frame = _arranged(pd.concat([nothing, *pieces], ignore_index=True), speakers)
    is_taken = any(question.key == "reveal" for question in questions)
    own = frame.pop("partwise.reveal")
    reveal = own if is_taken or own.notna().any() else frame["reveal"]
    frame["_reveal"] = reveal.where(reveal.isin(REVEALS))
    is_repeat = frame["_opinion"].duplicated()
    for question in questions:
        if not question.is_rating:
            frame[question.key] = _categories(frame[question.key], question)
        if question.per_text:
            answers = frame.groupby("_opinion")[question.key].transform("first")
            frame[question.key] = answers.mask(is_repeat)
    return frame


def units(frame: pd.DataFrame, unit: str) -> np.ndarray:
    return frame[UNITS[unit]].to_numpy()


def codes(frame: pd.DataFrame, question: Question) -> tuple[np.ndarray, np.ndarray]:
    """Each row's index into the question's distinct answers (-1 if it has none), and those answers.

    The answers are a rating's numbers in order, or for a choice a matrix that says which classes
    each answer holds.
    """
    column = frame[question.key]
    if question.is_rating:
        index, values = pd.factorize(column.to_numpy(), sort=True)
        return index, values
    members = np.eye(len(question.classes), dtype=bool)
    if question.is_multiple:
        sets = column.cat.categories.tolist()
        place = {name: number for number, name in enumerate(question.classes)}
        members = np.zeros((len(sets), len(place)), dtype=bool)
        rows = np.repeat(np.arange(len(sets)), list(map(len, sets)))
        members[rows, [place[name] for name in chain(*sets)]] = True
    return column.cat.codes.to_numpy().astype(np.intp), members


def chosen(frame: pd.DataFrame, question: Question) -> tuple[np.ndarray, np.ndarray]:
    """A rows-by-classes matrix of what each row chose, and which rows answered at all."""
    index, members = codes(frame, question)
    # The index -1 of an unanswered row finds this last line.
    nothing = np.zeros((1, members.shape[1]), dtype=bool)
    return np.vstack([members, nothing])[index], index >= 0


def changes(frame: pd.DataFrame, question: Question) -> np.ndarray:
    """1 where the answer differs from the previous part's, 0 where not, -1 if either is missing."""
    index, _ = codes(frame, question)
    previous = np.roll(index, 1)
    is_step = frame["_follows"].to_numpy() & (index >= 0) & (previous >= 0)
    return np.where(is_step, index != previous, -1)


def part_groups(frame: pd.DataFrame, question: Question) -> tuple[np.ndarray, list[str]]:
    """Each row's place in a table by part, and the places' names.

    Late parts share one place, since few texts reach them. A per-text question has none.
    """
    if question.per_text:
        return np.full(len(frame), -1), []
    parts = frame["part"].to_numpy()
    longest = int(parts.max(initial=0))
    names = [str(number) for number in range(1, min(longest, LAST_PART) + 1)]
    if longest > LAST_PART:
        names[-1] += "+"
    return np.minimum(parts, LAST_PART) - 1, names


def _categories(column: pd.Series, question: Question) -> pd.Categorical:
    if not question.is_multiple:
        return pd.Categorical(column.map(question.merge), categories=list(question.classes))
    # Only the distinct lists are merged. Several of them may then turn out to be one set.
    index, lists = pd.factorize(column.map(tuple, na_action="ignore"))
    merged = [frozenset(map(question.merge.__getitem__, options)) for options in lists]
    set_of_list, sets = pd.factorize(pd.Series(merged, dtype=object))
    return pd.Categorical.from_codes(np.append(set_of_list, -1)[index], categories=sets)


def _arranged(frame: pd.DataFrame, speakers: bool | None) -> pd.DataFrame:
    # Codes follow the sorted names, so that the order of the rows changes no resample.
    frame["_text"] = pd.factorize(frame["text_id"], sort=True)[0]
    frame["_annotator"] = pd.factorize(frame["annotator"], sort=True)[0]
    experiencer = pd.factorize(frame["experiencer"], sort=True)[0]
    frame["_unit"] = frame.groupby(["_text", experiencer, "part"]).ngroup()
    frame["_progression"] = frame.groupby(["_text", experiencer, "_annotator"]).ngroup()
    frame["_opinion"] = frame.groupby(["_text", "_annotator"]).ngroup()
    frame["_step"] = frame["part"]
    if speakers or (speakers is None and _takes_turns(frame)):
        turns = frame.groupby(["_text", experiencer])["part"].rank(method="dense")
        frame["_step"] = turns.astype(int)
    frame = frame.sort_values(["_progression", "part"], ignore_index=True)

    step = frame["_step"].diff().where(frame["_progression"].diff() == 0)
    if (step == 0).any():
        row = frame[step == 0].iloc[0]
        place = f"part {row['part']} of text {row['text_id']}"
        raise Refused(f"{row['annotator']} has two answers for {place}.")
    frame["_follows"] = step == 1
    return frame


def _takes_turns(frame: pd.DataFrame) -> bool:
    rated = frame.drop_duplicates("_unit")
    if rated.duplicated(["_text", "part"]).any():
        return False
    return bool((rated.groupby("_text")["experiencer"].nunique() > 1).any())
