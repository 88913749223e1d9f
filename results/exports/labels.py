"""One label for each part and experiencer, from several annotators' rows. No Django here."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean
from typing import Any

from annotation.protocols.questions.base import Question, Vote
from results.exports.table import Kind

Record = dict[str, Any]
# How many annotators a row was chosen from, and where they were level.
ADDED: dict[str, Kind] = {"votes": "integer", "ties": "list"}


def combine(records: Iterable[Record], questions: Sequence[Question], labels: str) -> Iterator[Record]:
    """`records` must hold all the rows of the texts that they are about. Their order does not change any label."""
    texts: dict[str, dict[str, list[Record]]] = defaultdict(lambda: defaultdict(list))
    for record in records:
        texts[record["text_id"]][record["experiencer"]].append(record)
    for experiencers in texts.values():
        for found in experiencers.values():
            progressions = ranked(found)
            yield from majority(progressions, questions) if labels == "majority" else most_confident(progressions)


def ranked(records: list[Record]) -> list[list[Record]]:
    """Each annotator's progression: complete ones first, then the more confident, then by lot."""
    progressions = defaultdict(list)
    for record in sorted(records, key=lambda record: record["part"]):
        progressions[record["annotator"], record["assignment"]].append(record)
    if len(progressions) == 1:
        return list(progressions.values())
    return sorted(progressions.values(), key=lambda rows: (merit(rows), lot(rows[0])), reverse=True)


def merit(progression: list[Record]) -> tuple[int, float]:
    confidence = progression[0]["confidence"]
    return len(progression), -1 if confidence is None else confidence


def lot(record: Record) -> bytes:
    """The same in every export, and with no leaning towards an annotator or a label."""
    return hashlib.sha256(f"{record['text_id']}\n{record['annotator']}".encode()).digest()


def most_confident(progressions: list[list[Record]]) -> Iterator[Record]:
    best, *others = progressions
    tied = bool(others) and merit(others[0]) == merit(best)
    return (record | {"votes": len(progressions), "ties": ["confidence"] * tied} for record in best)


def majority(progressions: list[list[Record]], questions: Sequence[Question]) -> Iterator[Record]:
    firsts = [progression[0] for progression in progressions]
    confidences = [first["confidence"] for first in firsts if first["confidence"] is not None]
    shared = {name: common(firsts, name) for name in ("round", "batch", "status", "arm")} | {
        "annotator": "majority",
        "source": common(firsts, "source") or "imported",
        "confidence": round(fmean(confidences), 4) if confidences else None,
        **dict.fromkeys(("prefilled", "seconds", "assignment")),
    }
    parts = defaultdict(list)
    for progression in progressions:
        for record in progression:
            parts[record["part"]].append(record)
    before: Record = {}
    for part, votes in sorted(parts.items()):
        row: Record = votes[0] | shared | {"votes": len(votes), "ties": []}
        for question in questions:
            answers = [record[question.key] for record in votes if record[question.key] is not None]
            row[question.key], is_tied = question.combine(answers) if answers else Vote(None)
            if is_tied:
                row["ties"].append(question.key)
        changed = [each.key for each in questions if row[each.key] != before.get(each.key)]
        row["changed"] = changed if before.get("part") == part - 1 else None
        yield row
        before = row


def common(records: list[Record], name: str) -> Any:
    values = {record[name] for record in records}
    return values.pop() if len(values) == 1 else None
