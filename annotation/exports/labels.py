"""One label for each part and experiencer, from several annotators' rows. No Django here."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean, median
from typing import Any

from annotation.exports.table import Kind

Record = dict[str, Any]
Codebook = Sequence[dict[str, Any]]
# How many annotators a row was chosen from, and where they were level.
ADDED: dict[str, Kind] = {"votes": "integer", "ties": "list"}


def combine(records: Iterable[Record], codebook: Codebook, labels: str) -> Iterator[Record]:
    """`records` must hold all the rows of the texts that they are about. Their order does not change any label."""
    texts: dict[str, dict[str, list[Record]]] = defaultdict(lambda: defaultdict(list))
    for record in records:
        texts[record["text_id"]][record["experiencer"]].append(record)
    for experiencers in texts.values():
        for found in experiencers.values():
            progressions = ranked(found)
            yield from majority(progressions, codebook) if labels == "majority" else most_confident(progressions)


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


def majority(progressions: list[list[Record]], codebook: Codebook) -> Iterator[Record]:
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
        for question in codebook:
            key = question["key"]
            row[key], tied = vote(question, [record[key] for record in votes if record[key] is not None])
            row["ties"] += [key] * tied
        changed = [question["key"] for question in codebook if row[question["key"]] != before.get(question["key"])]
        row["changed"] = changed if before.get("part") == part - 1 else None
        yield row
        before = row


def common(records: list[Record], name: str) -> Any:
    values = {record[name] for record in records}
    return values.pop() if len(values) == 1 else None


def vote(question: dict[str, Any], answers: list[Any]) -> tuple[Any, bool]:
    """The winning answer, and whether it was tied. A tie goes to whoever comes first in `answers`."""
    if not answers or question["type"] == "text":
        return None, False
    if question["type"] == "scale":
        middle = median(answers)
        return int(middle) if middle == int(middle) else middle, False
    if question["type"] == "single":
        (winner, most), *others = Counter(answers).most_common(2)
        return winner, bool(others) and others[0][1] == most
    counts = Counter(key for answer in answers for key in answer)
    level = {key for key, count in counts.items() if 2 * count == len(answers)}
    chosen = {key for key, count in counts.items() if 2 * count > len(answers)} | (level & set(answers[0]))
    return [option["key"] for option in question["options"] if option["key"] in chosen], bool(level)
