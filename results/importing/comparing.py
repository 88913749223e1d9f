"""A file's rows against each other, and against what the study holds."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from annotation.models import MAY_CONTINUE, Answer, Study
from annotation.people.identities import is_private
from annotation.people.redacting import without_ids
from annotation.protocols.questions.base import Value
from annotation.protocols.schema import Protocol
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


def spread_text_answers(
    rows: Mapping[Identity, Row], keys: Sequence[str], unit: str, refusal: Refusal
) -> None:
    """An answer about a whole text, which any of its rows may give, is put on all."""
    for key in keys:
        answering: dict[tuple[str, int], Row] = {}
        for (who, text, _, _), row in rows.items():
            if key in row.values:
                first = answering.setdefault((who, text), row)
                if first.values[key] != row.values[key]:
                    raise refusal(
                        row, f"a text has one {key}, but {unit} {first.number} gives it another."
                    )
        for (who, text, _, _), row in rows.items():
            if first_answer := answering.get((who, text)):
                row.values[key] = first_answer.values[key]


def fill_in_changes(rows: Mapping[Identity, Row], protocol: Protocol) -> None:
    """Work out `changed` where the file does not say."""
    keys = [question.key for question in protocol.part_questions]
    latest: dict[tuple[str, int, str], Row] = {}
    for (who, text, experiencer, part), row in sorted(rows.items(), key=lambda item: item[1].part):
        previous = latest.get((who, text, experiencer))
        latest[who, text, experiencer] = row
        # Only a speaker's progression skips parts.
        if previous is None or (previous.part < part - 1 and not protocol.is_by_turns):
            # A table writes "nothing changed" and "no part before" alike.
            row.changed = row.changed or None
        elif row.changed is None and row.origin.source != ADJUDICATED:
            row.changed = [key for key in keys if row.values.get(key) != previous.values.get(key)]


def refuse_namesakes(study: Study, rows: Sequence[Row]) -> None:
    """Ann and ann may be one person or two, and agreement depends on which."""
    stored = set(study.annotators.values_list("pseudonym", flat=True))
    spellings = {name.casefold(): name for name in stored}
    for name in dict.fromkeys(row.origin.annotator for row in rows):
        other = spellings.setdefault(name.casefold(), name)
        if other != name and name not in stored and not is_private(name):
            raise Refused(
                f"The annotators '{other}' and '{name}' differ only in case. If they are one person, "
                "spell them alike. If they are two, give them different names."
            )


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


def check_not_in_hand(study: Study, rows: Iterable[Row], refusal: Refusal) -> None:
    """Someone who can still finish a batch would then answer its texts a second time."""
    unfinished = study.assignments.filter(status__in=MAY_CONTINUE, batch__isnull=False)
    in_hand = set(unfinished.values_list("annotator__pseudonym", "batch__placements__text"))
    if not in_hand:
        return
    for row in rows:
        if (row.origin.annotator, row.text) in in_hand and row.origin.source != ADJUDICATED:
            raise refusal(
                row,
                "this annotator has begun a batch that holds this text, and nobody answers a text "
                "twice. Remove their rows for it.",
            )
