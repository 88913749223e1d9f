"""Checked rows into the database. An answer that is there already is never changed."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from django.utils import timezone

from annotation.exports.selection import with_standing
from annotation.importing.rows import ADJUDICATED, Origin, Row
from annotation.models import Annotator, Answer, Assignment, Status, Study
from partwise.bulk import insert_rows, to_json
from partwise.errors import Refused

PROLIFIC_ID = re.compile(r"[0-9a-f]{24}")
PROVENANCE = ("round", "batch", "assignment")
CHUNK = 5000

Identity = tuple[str, int, str, int]
Refusal = Callable[[Row, str], Refused]


def identity(annotator: str, source: str, text: int, experiencer: str, part: int) -> Identity:
    """What an answer is known by. A part has one adjudicated answer, whoever gave it."""
    return "" if source == ADJUDICATED else annotator, text, experiencer, part


def settle(rows: Iterable[Row], keys: Sequence[str], unit: str, refusal: Refusal) -> dict[Identity, Row]:
    """Each answer once, with what the file leaves to be worked out from its other rows."""
    found: dict[Identity, Row] = {}
    sure: dict[tuple[str, int], Row] = {}
    for row in rows:
        key = identity(row.origin.annotator, row.origin.source, row.text, row.experiencer, row.part)
        first = found.setdefault(key, row)
        if first.values != row.values:
            raise refusal(row, f"it answers the same part as {unit} {first.number}, but differently. Remove one.")
        if row.confidence is None or row.origin.is_combined:
            continue
        if sure.setdefault(key[:2], row).confidence != row.confidence:
            raise refusal(row, f"a text has one confidence, but {unit} {sure[key[:2]].number} gives it another.")
    for (annotator, text, experiencer, part), row in found.items():
        if rated := sure.get((annotator, text)):
            row.confidence = rated.confidence
        previous = found.get((annotator, text, experiencer, part - 1))
        if previous is None:
            row.changed = row.changed or None  # A table writes "nothing changed" and "no part before" alike.
        elif row.changed is None and annotator:
            row.changed = [key for key in keys if row.values.get(key) != previous.values.get(key)]
    return found


def without_stored(study: Study, rows: dict[Identity, Row], refusal: Refusal) -> list[Row]:
    """The rows that the study lacks. It must be locked."""
    names = {annotator for annotator, *_ in rows}
    annotators = {pk: name for name, pk in _annotators(study).items() if name in names}
    assignments = {
        pk: (annotators.get(annotator, ""), source)
        for pk, annotator, source in study.assignments.values_list("pk", "annotator", "source")
        if ("" in names if source == ADJUDICATED else annotator in annotators)
    }
    rows = dict(rows)
    for chunk in chunks(assignments):
        fields = ("assignment", "text", "experiencer", "part", "values", "confidence")
        answers = Answer.objects.filter(assignment__in=chunk).values_list(*fields)
        for assignment, text, experiencer, part, values, confidence in answers:
            row = rows.pop(identity(*assignments[assignment], text, experiencer, part), None)
            given = {key: value for key, value in values.items() if value is not None}
            if row and (row.values != given or row.confidence not in (None, confidence)):
                raise refusal(
                    row,
                    f"the study holds a different answer from {row.origin.annotator} for this part, and an import "
                    "never overwrites. Remove the row, or import into a new study.",
                )
    return list(rows.values())


def insert(study: Study, rows: Sequence[Row], progress: Callable[[int], None]) -> None:
    assignments = _assignments(study, list(dict.fromkeys(row.origin for row in rows)))
    fields = ("assignment", "text", "part", "experiencer", "values", "confidence", "prefilled", "changed", "seconds")
    for done, chunk in enumerate(chunks(rows)):
        progress(done * CHUNK)
        insert_rows(Answer, fields, [(assignments[row.origin], *_cells(row)) for row in chunk])


def chunks(items: Iterable[Any]) -> Iterator[list[Any]]:
    source = iter(items)
    while chunk := list(islice(source, CHUNK)):
        yield chunk


def _cells(row: Row) -> tuple[Any, ...]:
    changed = None if row.changed is None else to_json(row.changed)
    return row.text, row.part, row.experiencer, to_json(row.values), row.confidence, row.prefilled, changed, row.seconds


def _annotators(study: Study) -> dict[str, int]:
    """By the names that a file may give them: the pseudonym, or the Prolific ID."""
    known = study.annotators.values_list("pk", "pseudonym", "prolific_id")
    return {name: pk for pk, *names in known for name in names if name}


def _assignments(study: Study, origins: Sequence[Origin]) -> dict[Origin, int]:
    """Rows join the assignment that an earlier import made for the same origin."""
    annotators = _annotators(study)
    # A Prolific ID gets a pseudonym like anyone's, or it would show in every export and report.
    newcomers = {
        name: Annotator(study=study, **{"prolific_id" if PROLIFIC_ID.fullmatch(name) else "pseudonym": name})
        for name in dict.fromkeys(origin.annotator for origin in origins)
        if name not in annotators
    }
    Annotator.objects.bulk_create(newcomers.values(), batch_size=CHUNK)
    annotators |= {name: annotator.pk for name, annotator in newcomers.items()}

    earlier = with_standing(study.assignments.filter(round=None))
    fields = ("pk", "provenance", "annotator", "source", "standing", "arm")
    known = {(*rest, *map(given.get, PROVENANCE)): pk for pk, given, *rest in earlier.values_list(*fields)}
    keys = {origin: (annotators[origin.annotator], *origin[1:]) for origin in origins}
    new = {key: _assignment(study, key[0], origin) for origin, key in keys.items() if key not in known}
    Assignment.objects.bulk_create(new.values(), batch_size=CHUNK)
    return {origin: known.get(key) or new[key].pk for origin, key in keys.items()}


def _assignment(study: Study, annotator: int, origin: Origin) -> Assignment:
    return Assignment(
        study=study,
        annotator_id=annotator,
        provenance={name: getattr(origin, name) for name in PROVENANCE if getattr(origin, name) is not None},
        source=origin.source,
        status=origin.standing if origin.standing in Status.values else Status.FINISHED,
        failed_checks=origin.standing == "failed_checks",
        review=Assignment.Review.EXCLUDED if origin.standing == "excluded" else "",
        review_reason="Excluded in the imported file." if origin.standing == "excluded" else "",
        arm=origin.arm,
        stage="end",
        ended_at=timezone.now(),
    )
