"""Consensus labels as rows. This loads scipy, so it is imported only when they are asked for."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

import numpy as np

from annotation.people.identities import CONSENSUS
from annotation.protocols.schema import Protocol
from results.consensus.opinions import Columns as RawColumns
from results.consensus.opinions import Opinions
from results.consensus.questions import as_values
from results.exports.columns import share_column, uncertainty_column
from results.exports.table import Cell, Columns


def gather(protocol: Protocol, chunks: Iterable[RawColumns]) -> Opinions:
    opinions = Opinions(protocol.questions)
    for columns in chunks:
        opinions.add(columns)
    return opinions


def consensus_chunks(opinions: Opinions, names: Sequence[str]) -> Iterator[Columns]:
    """A chunk with these columns for each that was gathered. What is one person's is empty."""
    for units in opinions.chunks:
        yield Columns(units.stop - units.start, partial(named_columns, opinions, units, names))


def named_columns(opinions: Opinions, units: slice, names: Sequence[str]) -> list[Sequence[Cell]]:
    columns = consensus_columns(opinions, units)
    empty = [None] * (units.stop - units.start)
    return [columns.get(name, empty) for name in names]


def consensus_columns(opinions: Opinions, units: slice) -> dict[str, Sequence[Cell]]:
    size = units.stop - units.start
    columns: dict[str, Sequence[Cell]] = {
        name: every[units] for name, every in opinions.units.items()
    }
    columns["annotator"] = [CONSENSUS] * size
    columns["status"] = ["finished"] * size
    columns["confidence"] = figures(opinions.confidence[units])
    columns["votes"] = opinions.votes[units].tolist()
    for question in opinions.questions:
        judged = opinions.judged[question.key].at(units)
        columns[question.key] = as_values(question, judged.labels)
        columns[uncertainty_column(question)] = figures(judged.uncertainty)
        for place, option in enumerate(question.options):
            columns[share_column(question, option.key)] = figures(judged.shares[:, place])
    return columns


def figures(values: np.ndarray) -> list[Cell]:
    cells = values.round(4).astype(object)
    cells[np.isnan(values)] = None
    return cells.tolist()
