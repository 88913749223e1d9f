"""One label for each part and experiencer, from several annotators' rows."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from operator import itemgetter
from statistics import fmean
from typing import Any

from annotation.people import lots
from annotation.people.identities import MAJORITY
from annotation.protocols.questions.base import Question, Vote
from results.exports.table import Cell, Record

# A majority's row has a value in these columns if all its annotators share it,
WHERE_SHARED = ("round", "batch", "status", "arm", "reveal")
# and never in these.
OF_ONE_PERSON = ("prefilled", "seconds", "assignment", "position")


class Opinion:
    """One annotator's rows about one experiencer of one text, by part."""

    def __init__(self, rows: Iterable[dict[str, Any]]) -> None:
        self.rows = sorted(rows, key=itemgetter("part"))
        self.first = self.rows[0]
        self.confidence: float | None = self.first["confidence"]

    @property
    def merit(self) -> tuple[int, float]:
        """A complete opinion is better than a partial one, and then a more confident one."""
        return len(self.rows), -1 if self.confidence is None else self.confidence

    def lot(self, kept_lots: lots.Kept) -> str:
        text_id = self.first["text_id"]
        kept = kept_lots.get((self.first["assignment"], text_id))
        return kept or lots.draw(text_id, self.first["annotator"])


def combine(
    records: Iterable[Record],
    questions: Sequence[Question],
    labels: str,
    kept_lots: lots.Kept | None = None,
    by_turns: bool = False,
) -> Iterator[Record]:
    """`records` must hold all rows of the texts that they are about, in any order."""
    for of_text in grouped(records, "text_id"):
        for of_experiencer in grouped(of_text, "experiencer"):
            opinions = ranked(of_experiencer, kept_lots or {})
            if labels == "majority":
                yield from majority(opinions, questions, by_turns)
            else:
                yield from most_confident(opinions)


def grouped(records: Iterable[Record], *columns: str) -> Iterable[list[Record]]:
    key = itemgetter(*columns)
    groups = defaultdict(list)
    for record in records:
        groups[key(record)].append(record)
    return groups.values()


def ranked(records: list[Record], kept_lots: lots.Kept) -> list[Opinion]:
    """The best first. Among equals, a lot decides."""
    opinions = [Opinion(rows) for rows in grouped(records, "annotator", "assignment")]
    if len(opinions) > 1:
        opinions.sort(key=lambda opinion: (opinion.merit, opinion.lot(kept_lots)), reverse=True)
    return opinions


def most_confident(opinions: list[Opinion]) -> Iterator[Record]:
    best, *others = opinions
    is_tied = bool(others) and others[0].merit == best.merit
    for row in best.rows:
        yield row | {"votes": len(opinions), "ties": ["confidence"] if is_tied else []}


def majority(
    opinions: list[Opinion], questions: Sequence[Question], by_turns: bool
) -> Iterator[Record]:
    provenance = majority_provenance(opinions)
    # Each part's votes stay in the order of rank, since a tie goes to the first.
    votes_by_part = defaultdict(list)
    for opinion in opinions:
        for vote in opinion.rows:
            votes_by_part[vote["part"]].append(vote)

    before: Record = {}
    for part, votes in sorted(votes_by_part.items()):
        ties: list[str] = []
        row: Record = votes[0] | provenance | {"votes": len(votes), "ties": ties, "changed": None}
        for question in questions:
            answers = [vote[question.key] for vote in votes if vote[question.key] is not None]
            row[question.key], is_tied = question.combine(answers) if answers else Vote(None)
            if is_tied:
                ties.append(question.key)
        # A speaker's turns need not follow each other.
        if before and (by_turns or before["part"] == part - 1):
            row["changed"] = [each.key for each in questions if row[each.key] != before[each.key]]
        yield row
        before = row


def majority_provenance(opinions: list[Opinion]) -> Record:
    confidences = [each.confidence for each in opinions if each.confidence is not None]
    provenance: Record = dict.fromkeys(OF_ONE_PERSON)
    for column in WHERE_SHARED:
        provenance[column] = shared(opinions, column)
    provenance["annotator"] = MAJORITY
    provenance["source"] = shared(opinions, "source") or "imported"
    provenance["confidence"] = round(fmean(confidences), 4) if confidences else None
    return provenance


def shared(opinions: list[Opinion], column: str) -> Cell:
    # The votes that an older dataset keeps may lack a newer column.
    values = {opinion.first.get(column) for opinion in opinions}
    return values.pop() if len(values) == 1 else None
