"""Checked rows into the database. The study must be locked."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from django.utils import timezone

from annotation.models import Annotator, Answer, Assignment, Status, Study
from annotation.people import identities
from partwise.bulk import batched, insert_rows
from partwise.jsontext import to_json
from partwise.progress import Progress, quietly
from results.importing.rows import ADJUDICATED, Origin, Row

PROVENANCE = ("round", "batch", "assignment")
ANSWER_FIELDS = (
    *("assignment", "text", "part", "experiencer"),
    *("values", "confidence", "prefilled", "changed", "seconds", "position"),
)
CHUNK = 5000


def by_pseudonym(study: Study, rows: Sequence[Row]) -> list[Row]:
    """The rows under their annotators' pseudonyms, without those whose answers were erased.

    Newcomers are stored here, so a refusal must undo the transaction.
    """
    directory = identities.Directory(study)
    newcomers = []
    renamed: dict[Origin, Origin] = {}
    for origin in origins_of(rows):
        annotator = directory.get(origin.annotator)
        if annotator is None:
            annotator = identities.new_annotator(study, origin.annotator)
            directory.add(annotator)
            newcomers.append(annotator)
        # An adjudication is the study's decision, and outlives whoever made it.
        if annotator.erased != Annotator.Erased.ANSWERS or origin.source == ADJUDICATED:
            renamed[origin] = origin._replace(annotator=annotator.pseudonym)
    Annotator.objects.bulk_create(newcomers, batch_size=CHUNK)
    kept = []
    for row in rows:
        if origin_now := renamed.get(row.origin):
            row.origin = origin_now
            kept.append(row)
    return kept


def origins_of(rows: Sequence[Row]) -> list[Origin]:
    """In the file's order."""
    return list(dict.fromkeys(row.origin for row in rows))


def insert(
    study: Study, rows: Sequence[Row], progress: Progress = quietly
) -> Mapping[Origin, Assignment]:
    """The rows must name their annotators by pseudonym. Returns the assignments they joined."""
    assignments = assignments_for(study, origins_of(rows))
    for number, chunk in enumerate(batched(rows, CHUNK)):
        progress(number * CHUNK, len(rows), "Saving")
        answers = [as_answer(row, assignments[row.origin]) for row in chunk]
        insert_rows(Answer, ANSWER_FIELDS, answers)
    return assignments


def as_answer(row: Row, assignment: Assignment) -> tuple[str | float | None, ...]:
    place = (assignment.pk, row.text, row.part, row.experiencer)
    changed = None if row.changed is None else to_json(row.changed)
    return (
        *place,
        to_json(row.values),
        row.confidence,
        row.prefilled,
        changed,
        row.seconds,
        row.position,
    )


def assignments_for(study: Study, origins: Sequence[Origin]) -> dict[Origin, Assignment]:
    """Rows join the assignment that an earlier import made for the same work."""
    annotators = dict(study.annotators.values_list("pseudonym", "pk"))
    earlier = defaultdict(list)
    for assignment in study.assignments.filter(round=None).order_by("pk"):
        earlier[work_of(assignment)].append(assignment)

    found = {}
    for origin in origins:
        wanted = new_assignment(study, annotators[origin.annotator], origin)
        fitting = [stored for stored in earlier[work_of(wanted)] if takes_rows_of(stored, wanted)]
        found[origin] = fitting[0] if fitting else wanted
    unsaved = [assignment for assignment in found.values() if assignment.pk is None]
    Assignment.objects.bulk_create(unsaved, batch_size=CHUNK)
    return found


def work_of(assignment: Assignment) -> tuple[str | int | None, ...]:
    provenance = map(assignment.provenance.get, PROVENANCE)
    return (
        assignment.annotator_id,
        assignment.source,
        assignment.arm,
        assignment.reveal,
        *provenance,
    )


def takes_rows_of(stored: Assignment, wanted: Assignment) -> bool:
    """A researcher's exclusion holds for more rows of the same work, whatever a file says."""
    excluded = Assignment.Review.EXCLUDED
    if stored.review == excluded:
        return stored.source != ADJUDICATED or wanted.review == excluded
    return (
        wanted.review != excluded
        and stored.status == wanted.status
        and stored.failed_checks == wanted.failed_checks
        and stored.held_back == wanted.held_back
    )


def new_assignment(study: Study, annotator: int, origin: Origin) -> Assignment:
    numbers = {name: getattr(origin, name) for name in PROVENANCE}
    assignment = Assignment(
        study=study,
        annotator_id=annotator,
        provenance={name: number for name, number in numbers.items() if number is not None},
        source=origin.source,
        status=origin.standing if origin.standing in Status.values else Status.FINISHED,
        failed_checks=origin.standing == "failed_checks",
        held_back=origin.standing == "held_back",
        arm=origin.arm,
        reveal=origin.reveal,
        stage="end",
        ended_at=timezone.now(),
    )
    if origin.standing == "excluded":
        assignment.review = Assignment.Review.EXCLUDED
        assignment.review_reason = "Excluded in the imported file."
    return assignment
