"""Checked rows into the database. An answer that is there already is never changed."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from django.utils import timezone

from annotation.models import Annotator, Answer, Assignment, Status, Study
from annotation.people import identities
from annotation.people.redacting import without_ids
from annotation.protocols.questions.base import Value
from partwise.bulk import insert_rows, to_json
from partwise.errors import Refused
from results.importing.rows import ADJUDICATED, Origin, Row

PROVENANCE = ("round", "batch", "assignment")
CHUNK = 5000

Identity = tuple[str, int, str, int]
Refusal = Callable[[Row, str], Refused]


def identity(annotator: str, source: str, text: int, experiencer: str, part: int) -> Identity:
    """What an answer is known by. A part has one adjudicated answer, whoever gave it."""
    return "" if source == ADJUDICATED else annotator, text, experiencer, part


def by_pseudonym(study: Study, rows: Sequence[Row]) -> list[Row]:
    """The rows under their annotators' pseudonyms, without those of anyone whose answers were erased.

    The study must be locked, in a transaction that is undone if the import is refused: newcomers are stored here.
    """
    directory, newcomers = identities.Directory(study), []
    origins: dict[Origin, Origin | None] = {}
    for origin in dict.fromkeys(row.origin for row in rows):
        annotator = directory.get(origin.annotator)
        if annotator is None:
            annotator = identities.new_annotator(study, origin.annotator)
            directory.add(annotator)
            newcomers.append(annotator)
        is_erased = annotator.erased == Annotator.Erased.ANSWERS and origin.source != ADJUDICATED
        origins[origin] = None if is_erased else origin._replace(annotator=annotator.pseudonym)
    Annotator.objects.bulk_create(newcomers, batch_size=CHUNK)
    kept = []
    for row in rows:
        if renamed := origins[row.origin]:
            row.origin = renamed
            kept.append(row)
    return kept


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
    assignments = {
        pk: (name, source)
        for pk, name, source in study.assignments.values_list("pk", "annotator__pseudonym", "source")
        if ("" if source == ADJUDICATED else name) in names
    }
    rows = dict(rows)
    for chunk in chunks(assignments):
        fields = ("assignment", "text", "experiencer", "part", "values", "confidence")
        answers = Answer.objects.filter(assignment__in=chunk).values_list(*fields)
        for assignment, text, experiencer, part, values, confidence in answers:
            row = rows.pop(identity(*assignments[assignment], text, experiencer, part), None)
            if row is None:
                continue
            is_same = row.values == values or _essence(row.values) == _essence(values)
            if not is_same or row.confidence not in (None, confidence):
                raise refusal(
                    row,
                    "the study holds a different answer from this annotator for this part, and an import never "
                    "overwrites. Remove the row, or import into a new study.",
                )
    return list(rows.values())


def _essence(values: Mapping[str, Value]) -> dict[str, Value]:
    """What any file keeps of an answer. Some write a choice of no option as an empty cell."""
    given = {key: value for key, value in values.items() if value not in (None, [])}
    return {key: without_ids(value) if isinstance(value, str) else value for key, value in given.items()}


def insert(study: Study, rows: Sequence[Row], progress: Callable[[int], object]) -> dict[Origin, Assignment]:
    """The rows must name their annotators by pseudonym. Returns the assignments that they joined."""
    assignments = _assignments(study, list(dict.fromkeys(row.origin for row in rows)))
    fields = ("assignment", "text", "part", "experiencer", "values", "confidence", "prefilled", "changed", "seconds")
    for done, chunk in enumerate(chunks(rows)):
        progress(done * CHUNK)
        insert_rows(Answer, fields, [(assignments[row.origin].pk, *_cells(row)) for row in chunk])
    return assignments


def chunks(items: Iterable[Any]) -> Iterator[list[Any]]:
    source = iter(items)
    while chunk := list(islice(source, CHUNK)):
        yield chunk


def _cells(row: Row) -> tuple[Any, ...]:
    changed = None if row.changed is None else to_json(row.changed)
    return row.text, row.part, row.experiencer, to_json(row.values), row.confidence, row.prefilled, changed, row.seconds


def _assignments(study: Study, origins: Sequence[Origin]) -> dict[Origin, Assignment]:
    """Rows join the assignment that an earlier import made for the same origin."""
    annotators = dict(study.annotators.values_list("pseudonym", "pk"))
    earlier = defaultdict(list)
    for assignment in study.assignments.filter(round=None).order_by("pk"):
        earlier[_work_of(assignment)].append(assignment)
    found, new = {}, []
    for origin in origins:
        wanted = _assignment(study, annotators[origin.annotator], origin)
        same = [assignment for assignment in earlier[_work_of(wanted)] if _takes_rows_of(assignment, wanted)]
        found[origin] = same[0] if same else wanted
        if not same:
            new.append(wanted)
    Assignment.objects.bulk_create(new, batch_size=CHUNK)
    return found


def _work_of(assignment: Assignment) -> tuple[object, ...]:
    return assignment.annotator_id, assignment.source, assignment.arm, *map(assignment.provenance.get, PROVENANCE)


def _takes_rows_of(stored: Assignment, wanted: Assignment) -> bool:
    """A researcher's exclusion holds for more rows of the same work, whatever a file says of them."""
    excluded = Assignment.Review.EXCLUDED
    if stored.review == excluded:
        return stored.source != ADJUDICATED or wanted.review == excluded
    same = all(getattr(stored, name) == getattr(wanted, name) for name in ("status", "failed_checks", "held_back"))
    return wanted.review != excluded and same


def _assignment(study: Study, annotator: int, origin: Origin) -> Assignment:
    return Assignment(
        study=study,
        annotator_id=annotator,
        provenance={name: getattr(origin, name) for name in PROVENANCE if getattr(origin, name) is not None},
        source=origin.source,
        status=origin.standing if origin.standing in Status.values else Status.FINISHED,
        failed_checks=origin.standing == "failed_checks",
        held_back=origin.standing == "held_back",
        review=Assignment.Review.EXCLUDED if origin.standing == "excluded" else "",
        review_reason="Excluded in the imported file." if origin.standing == "excluded" else "",
        arm=origin.arm,
        stage="end",
        ended_at=timezone.now(),
    )
