"""A file's rows against each other, and against what the study holds."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from annotation.models import Answer, Study
from annotation.people.redacting import without_ids
from annotation.protocols.questions.base import Value
from partwise.bulk import batched
from partwise.errors import Refused
from results.importing.rows import ADJUDICATED, Row

IDS_PER_QUERY = 5000

# What an answer is known by: its author, text, experiencer and part.
Identity = tuple[str, int, str, int]
# Makes the error that names a row's place in the file.
Refusal = Callable[[Row, str], Refused]


def author(annotator: str, source: str) -> str:
    """A part has one adjudicated answer, whoever gave it."""
    return "" if source == ADJUDICATED else annotator


def without_repeats(rows: Iterable[Row], unit: str, refusal: Refusal) -> dict[Identity, Row]:
    """Each answer once. A text's confidence, which any of its rows may give, is put on all."""
    found: dict[Identity, Row] = {}
    # By author and text, the first row that gives a confidence.
    with_confidence: dict[tuple[str, int], Row] = {}
    for row in rows:
        who = author(row.origin.annotator, row.origin.source)
        first = found.setdefault((who, row.text, row.experiencer, row.part), row)
        if first.values != row.values:
            cause = f"it answers the same part as {unit} {first.number}, but differently."
            raise refusal(row, f"{cause} Remove one.")
        if row.confidence is None or row.origin.is_combined:
            continue
        first = with_confidence.setdefault((who, row.text), row)
        if first.confidence != row.confidence:
            cause = f"a text has one confidence, but {unit} {first.number} gives it another."
            raise refusal(row, cause)

    for (who, text, _, _), row in found.items():
        if rated := with_confidence.get((who, text)):
            row.confidence = rated.confidence
    return found


def fill_in_changes(rows: Mapping[Identity, Row], keys: Sequence[str]) -> None:
    """Work out `changed` where the file does not say."""
    for (who, text, experiencer, part), row in rows.items():
        previous = rows.get((who, text, experiencer, part - 1))
        if previous is None:
            # A table writes "nothing changed" and "no part before" alike.
            row.changed = row.changed or None
        elif row.changed is None and row.origin.source != ADJUDICATED:
            row.changed = [key for key in keys if row.values.get(key) != previous.values.get(key)]


def without_stored(study: Study, rows: Mapping[Identity, Row], refusal: Refusal) -> list[Row]:
    """The rows that the study lacks. It must be locked."""
    in_file = {who for who, *_ in rows}
    authors = {}
    for pk, name, source in study.assignments.values_list("pk", "annotator__pseudonym", "source"):
        if (who := author(name, source)) in in_file:
            authors[pk] = who

    new = dict(rows)
    fields = ("assignment", "text", "experiencer", "part", "values", "confidence")
    for assignments in batched(authors, IDS_PER_QUERY):
        stored = Answer.objects.filter(assignment__in=assignments).values_list(*fields)
        for assignment, text, experiencer, part, values, confidence in stored:
            row = new.pop((authors[assignment], text, experiencer, part), None)
            if row and not says_the_same(row, values, confidence):
                raise refusal(
                    row,
                    "the study holds a different answer from this annotator for this part, and an "
                    "import never overwrites. Remove the row, or import into a new study.",
                )
    return list(new.values())


def says_the_same(row: Row, values: Mapping[str, Value], confidence: float | None) -> bool:
    if row.confidence not in (None, confidence):
        return False
    return row.values == values or essence(row.values) == essence(values)


def essence(values: Mapping[str, Value]) -> dict[str, Value]:
    """What any file keeps of an answer. Some write a choice of no option as an empty cell."""
    kept: dict[str, Value] = {}
    for key, value in values.items():
        if value not in (None, []):
            kept[key] = without_ids(value) if isinstance(value, str) else value
    return kept
