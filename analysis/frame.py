"""Export rows as the data frame that every statistic reads.

The frame has a row per annotator, text, experiencer and part, sorted so that a progression is one run of rows. A
scale is a float column; a choice is a categorical column, of class names (single) or of frozensets of them (multiple).
Columns that start with an underscore are derived:

    _text, _annotator, _progression   whole-number codes
    _unit                             what annotators are compared on: one part of one text, for one experiencer
    _follows                          whether the row above is the previous part of the same progression
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from analysis import merges
from partwise.errors import Refused

COLUMNS = ["text_id", "experiencer", "annotator", "part", "confidence", "seconds", "arm", "round", "batch"]
SPAN = r"^p(\d+):(\d+)-(\d+)$"
LAST_PART = 20


@dataclass(frozen=True)
class Question:
    key: str
    type: str
    label: str
    classes: dict[str, str] = field(default_factory=dict)
    """A choice's classes after merging, with their names."""
    merge: dict[str, str] = field(default_factory=dict)
    min: int = 0
    max: int = 0

    @property
    def is_scale(self) -> bool:
        return self.type == "scale"


def questions_of(codebook: Sequence[Mapping[str, Any]], merge: merges.Merge = None) -> list[Question]:
    """The questions that have statistics: all but free text."""
    mappings, questions = merges.for_codebook(merge, codebook), []
    for entry in codebook:
        key, kind = entry["key"], entry["type"]
        if kind == "scale":
            questions.append(Question(key, kind, entry["label"], min=entry["min"], max=entry["max"]))
        elif key in mappings:
            labels = {option["key"]: option["label"] for option in entry["options"]}
            names = {name: labels.get(name, name.capitalize()) for name in merges.classes(mappings[key])}
            questions.append(Question(key, kind, entry["label"], names, mappings[key]))
    return questions


def build(tables: Iterable[pd.DataFrame], questions: Sequence[Question]) -> pd.DataFrame:
    """From export rows, in any number of pieces. A column that is missing counts as unanswered."""
    columns = COLUMNS + [question.key for question in questions]
    numbers = {"part": int} | dict.fromkeys(["confidence", "seconds", *(q.key for q in questions if q.is_scale)], float)
    types = dict.fromkeys(columns, object) | numbers
    pieces = [table.reindex(columns=columns).astype(types) for table in chain([pd.DataFrame()], tables)]
    frame = pd.concat(pieces, ignore_index=True)
    for question in questions:
        if not question.is_scale:
            frame[question.key] = _categories(frame[question.key], question)
    return _arranged(frame)


def codes(frame: pd.DataFrame, question: Question) -> tuple[np.ndarray, np.ndarray]:
    """Each row's index into the question's distinct answers (-1 if it has none), and those answers.

    The answers are a scale's numbers in order, or for a choice a matrix that says which classes each answer holds.
    """
    column = frame[question.key]
    if question.is_scale:
        index, values = pd.factorize(column.to_numpy(), sort=True)
        return index, values
    sets = [value if question.type == "multiple" else {value} for value in column.cat.categories]
    members = np.array([[name in chosen for name in question.classes] for chosen in sets], dtype=bool)
    return column.cat.codes.to_numpy().astype(np.intp), members.reshape(len(sets), len(question.classes))


def chosen(frame: pd.DataFrame, question: Question) -> tuple[np.ndarray, np.ndarray]:
    """A rows-by-classes matrix of what each row chose, and which rows answered at all."""
    index, members = codes(frame, question)
    nothing = np.zeros((1, members.shape[1]), dtype=bool)
    return np.vstack([members, nothing])[index], index >= 0


def changes(frame: pd.DataFrame, question: Question) -> np.ndarray:
    """1 where the answer differs from the previous part's, 0 where it is the same, -1 where either is missing."""
    index, _ = codes(frame, question)
    previous = np.roll(index, 1)
    return np.where(frame["_follows"].to_numpy() & (index >= 0) & (previous >= 0), index != previous, -1)


def part_groups(frame: pd.DataFrame) -> tuple[np.ndarray, list[str]]:
    """Each row's place in a table by part, and the places' names. Late parts share one, since few texts reach them."""
    parts = frame["part"].to_numpy()
    longest = int(parts.max(initial=0))
    names = [str(number) for number in range(1, min(longest, LAST_PART) + 1)]
    if longest > LAST_PART:
        names[-1] += "+"
    return np.minimum(parts, LAST_PART) - 1, names


def _categories(column: pd.Series, question: Question) -> pd.Categorical:
    if question.type == "single":
        return pd.Categorical(column.map(question.merge), categories=list(question.classes))
    index, lists = pd.factorize(column.map(tuple, na_action="ignore"))
    merged = pd.Series([frozenset(question.merge[option] for option in options) for options in lists], dtype=object)
    merged_index, sets = pd.factorize(merged)
    return pd.Categorical.from_codes(np.append(merged_index, -1)[index], categories=sets)


def _arranged(frame: pd.DataFrame) -> pd.DataFrame:
    frame["_text"], frame["_annotator"], experiencer = (
        pd.factorize(frame[name], sort=True)[0] for name in ("text_id", "annotator", "experiencer")
    )
    frame["_unit"] = frame.groupby(["_text", experiencer, "part"]).ngroup()
    frame["_progression"] = frame.groupby(["_text", experiencer, "_annotator"]).ngroup()
    frame = frame.sort_values(["_progression", "part"], ignore_index=True)
    step = frame["part"].diff().where(frame["_progression"].diff() == 0)
    if (step == 0).any():
        row = frame[step == 0].iloc[0]
        raise Refused(f"{row['annotator']} has two answers for part {row['part']} of text {row['text_id']}.")
    frame["_follows"] = step == 1
    return frame
