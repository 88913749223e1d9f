"""What a column probably holds, going by its values. Such a guess is offered, never just used."""

from collections.abc import Sequence
from itertools import groupby, pairwise
from statistics import mean

from corpora.readers.fields import Fields, is_blank, number_of
from corpora.readers.times import looks_like_time
from corpora.speakers import built_in_side


def column_values(rows: Sequence[Fields], name: str) -> list[str]:
    return ["" if is_blank(value := row.get(name)) else str(value) for row in rows]


def filled_down(values: list[str]) -> list[str]:
    """People write a chat's id on its first row only."""
    filled: list[str] = []
    for value in values:
        filled.append(value or (filled[-1] if filled else ""))
    return filled


def forms_runs(values: list[str]) -> bool:
    """Whether the rows of each value stand together, as a chat's do."""
    runs = sum(1 for _ in groupby(values))
    return runs == len(set(values)) < len(values)


def guess_columns(rows: Sequence[Fields], names: Sequence[str], is_chat: bool) -> dict[str, str]:
    """By option: the text's column, and the id's and the speaker's where one stands out."""
    columns = {name: column_values(rows, name) for name in names}
    for name in names:
        is_nested = any(isinstance(row.get(name), list | dict) for row in rows)
        given = list(filter(None, columns[name]))
        if is_nested or not given or all(map(looks_like_time, given)):
            del columns[name]
    if not columns:
        return {}
    text = max(columns, key=lambda name: _wordiness(columns[name]))
    _, letters = _wordiness(columns.pop(text))
    if not letters:
        return {}
    guess = {"text_column": text}
    short = {name: values for name, values in columns.items() if max(map(len, values)) <= 60}
    if is_chat and (speaker := _speaker(short)):
        guess["speaker_column"] = speaker
        del short[speaker]
        grouping = [name for name, values in short.items() if forms_runs(filled_down(values))]
        if grouping:
            guess["id_column"] = max(grouping, key=lambda name: len(set(short[name])))
    elif (first := next(iter(short), None)) and _are_distinct(short[first]):
        guess["id_column"] = first
    return guess


def _wordiness(values: list[str]) -> tuple[float, float]:
    """How many spaces a value has, and how many letters."""
    letters = [sum(map(str.isalpha, value[:500])) for value in values]
    return mean(value[:500].count(" ") for value in values), mean(letters)


def _are_distinct(values: list[str]) -> bool:
    """An id is shown in every export, so an email address is never offered as one."""
    joined = "".join(values)
    is_code = " " not in joined and "@" not in joined
    return is_code and all(values) and len(set(values)) == len(values)


def _are_sentences(values: list[str]) -> bool:
    sentences = [value for value in values if value.endswith((".", "!", "?")) and len(value) > 3]
    return 2 * len(sentences) > len(values) and len(set(values)) == len(values)


def _speaker(columns: dict[str, list[str]]) -> str | None:
    """Speakers take turns, and come back."""
    scores = {}
    for name, values in columns.items():
        changes = sum(one != other for one, other in pairwise(values))
        if not changes or forms_runs(filled_down(values)) or _are_sentences(values):
            continue
        has_sides = any(map(built_in_side, values))
        has_names = any(number_of(value) is None for value in values if value)
        recurs = len(set(values)) < len(values)
        if has_sides or recurs or (has_names and not any(map(str.isdigit, "".join(values)))):
            scores[name] = has_sides, has_names, recurs, changes
    return max(scores, key=scores.__getitem__, default=None)
