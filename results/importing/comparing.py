"""A file's rows against each other, and against what the study holds."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

import orjson
from django.db.models import QuerySet

from annotation.models import MAY_CONTINUE, Answer, Study
from annotation.people.redacting import without_ids
from annotation.protocols.questions.base import Value
from annotation.protocols.schema import Protocol
from partwise.bulk import batched
from partwise.errors import Refused
from results.exports.fetching import among, unparsed
from results.importing.rows import ADJUDICATED, Row

IDS_PER_QUERY = 5000
MANY_ROWS = 200

# What an answer is known by: its author, text, experiencer and part.
Identity = tuple[str, int, str, int]
# A stored answer, with its values and its confidence.
Held = tuple[Identity, dict[str, Value], float | None]
# Makes the error that names a row's place in the file.
Refusal = Callable[[Row, str], Refused]


def without_repeats(rows: Iterable[Row], unit: str, refusal: Refusal) -> dict[Identity, Row]:
    """Each answer once. A text's confidence, which any of its rows may give, is put on all."""
    found: dict[Identity, Row] = {}
    # By author and text, the first row that gives a confidence.
    with_confidence: dict[tuple[str, int], Row] = {}
    for row in rows:
        who = row.origin.author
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


class Stored:
    """What the study holds from a file's annotators, whose ids are by pseudonym."""

    def __init__(self, study: Study, annotators: Mapping[str, int], refusal: Refusal) -> None:
        self.refusal = refusal
        names = {pk: name for name, pk in annotators.items()}
        # Read first, so that someone who finishes meanwhile is in one of the two.
        unfinished = study.assignments.filter(status__in=MAY_CONTINUE, batch__isnull=False)
        self.in_hand = set()
        for annotator, text in unfinished.values_list("annotator", "batch__placements__text"):
            if annotator in names:
                self.in_hand.add((names[annotator], text))
        # By author.
        self.assignments: dict[str, list[int]] = defaultdict(list)
        for pk, annotator, source in study.assignments.values_list("pk", "annotator", "source"):
            if source == ADJUDICATED:
                self.assignments[""].append(pk)
            elif annotator in names:
                self.assignments[names[annotator]].append(pk)

    def lacks(self, rows: Mapping[Identity, Row]) -> list[Row]:
        new = dict(rows)
        for identity, values, confidence in self.answers_near(rows):
            row = new.pop(identity, None)
            if row and not says_the_same(row, values, confidence):
                raise self.refusal(
                    row,
                    "the study holds a different answer from this annotator for this part, and an "
                    "import never overwrites. Remove the row, or import into a new study.",
                )
        for (who, text, _, _), row in new.items():
            # Someone who can still finish a batch would then answer its texts a second time.
            if (who, text) in self.in_hand:
                raise self.refusal(
                    row,
                    "this annotator has begun a batch that holds this text, and nobody answers a "
                    "text twice. Remove their rows for it.",
                )
        return list(new.values())

    def answers_near(self, rows: Iterable[Identity]) -> Iterator[Held]:
        texts = defaultdict(list)
        for who, text, _, _ in rows:
            if who in self.assignments:
                texts[who].append(text)
        others: dict[int, str] = {}
        for who, their_texts in texts.items():
            theirs = dict.fromkeys(self.assignments[who], who)
            if len(their_texts) < MANY_ROWS:
                others |= theirs
            else:
                # They may fill many chunks, and all that they have must not be read for each.
                yield from held_by(theirs, Answer.objects.filter(text__in=set(their_texts)))
        yield from held_by(others, Answer.objects.all())


def held_by(authors: Mapping[int, str], answers: QuerySet[Answer]) -> Iterator[Held]:
    """`authors` are by assignment."""
    fields = ("assignment", "text", "experiencer", "part", unparsed("values"), "confidence")
    for some in batched(authors, IDS_PER_QUERY):
        found = answers.filter(among("assignment", some)).values_list(*fields)
        for assignment, text, experiencer, part, values, confidence in found.iterator():
            yield (authors[assignment], text, experiencer, part), orjson.loads(values), confidence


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
