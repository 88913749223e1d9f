"""The main table: one row per annotator, text, part and experiencer.

Rows are built a column at a time, from JSON that is parsed once for each chunk. Work on each row
would take most of the time.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import compress, repeat
from typing import NamedTuple, TypeVar

import orjson
from django.db.models import Count, QuerySet

from annotation.models import Answer, Assignment, Study
from annotation.protocols.schema import Protocol
from annotation.review.standing import with_standing
from annotation.revisions import of_one_revision
from annotation.work.spans import parse_span, span_text
from corpora.models import Text
from corpora.parts import Part, part_text
from partwise.bulk import in_chunks
from results.exports.columns import answer_kinds, own_column
from results.exports.fetching import among, fetch_columns, unparsed
from results.exports.table import Cell, Chunk, Columns, Table, transposed

K = TypeVar("K")
V = TypeVar("V")
# Each field's values, as the text of a JSON list.
Unparsed = Mapping[str, str]

CHUNK_ROWS = 3000
IDS_PER_QUERY = 1000
# For the sizes of chunks. Counting hidden ones too does no harm, and takes half the time.
STORED_ANSWERS = Answer._base_manager
# The columns that an answer's own row gives.
STORED = (
    *("assignment", "text", "part", "experiencer", "values"),
    *("confidence", "prefilled", "changed", "seconds", "position"),
)
# SQLite gives a truth as 0 or 1.
TRUTHS = {0: False, 1: True, None: None}


class About(NamedTuple):
    """The columns that all rows of an assignment share."""

    annotator: str
    round: int | None
    batch: int | None
    status: str
    source: str
    arm: str | None
    reveal: str | None


class Portion(NamedTuple):
    ids: list[int]
    answers: int


def answers_table(study: Study, assignments: QuerySet[Assignment]) -> Table:
    """By assignment, in the order of answering. A progression is never split between chunks."""
    chunks = filter(None, answers_by_assignment(study, assignments))
    answers = Answer.objects.filter(assignment__in=assignments)
    return Table(answer_kinds(study.protocol), chunks, answers.count)


def answers_by_assignment(study: Study, assignments: QuerySet[Assignment]) -> Iterator[Chunk]:
    return of_one_revision(study.pk, _by_assignment(study, assignments))


def answers_by_text(study: Study, assignments: QuerySet[Assignment]) -> Iterator[Chunk]:
    """The same rows, with all that are about one text in one chunk."""
    return of_one_revision(study.pk, _by_text(study, assignments))


def _by_assignment(study: Study, assignments: QuerySet[Assignment]) -> Iterator[Chunk]:
    for about in described_in_chunks(assignments):
        for portion in portions(STORED_ANSWERS.filter(among("assignment", about)), "assignment"):
            answers = Answer.objects.filter(among("assignment", portion.ids))
            if portion.answers <= CHUNK_ROWS:
                yield as_rows(study, answers.order_by("assignment", "pk"), about)
                continue
            # One imported assignment can hold a whole corpus.
            for texts in portions(answers, "text"):
                some = answers.filter(among("text", texts.ids))
                yield as_rows(study, some.order_by("text", "pk"), about)


def _by_text(study: Study, assignments: QuerySet[Assignment]) -> Iterator[Chunk]:
    # Once, so that someone who finishes meanwhile is not among the later texts alone.
    about = described(assignments)
    for texts in in_chunks(study.corpus.texts.values_list("pk"), IDS_PER_QUERY):
        text_ids = [pk for (pk,) in texts]
        for portion in portions(STORED_ANSWERS.filter(among("text", text_ids)), "text"):
            # These include the answers of other studies on the corpus, which `about` leaves out.
            answers = Answer.objects.filter(among("text", portion.ids))
            if rows := as_rows(study, answers.order_by("text", "pk"), about):
                yield rows


def portions(answers: QuerySet[Answer], field: str) -> Iterator[Portion]:
    """Runs of the field's values. Only a run of one can have more answers than CHUNK_ROWS."""
    ids: list[int] = []
    size = 0
    for pk, count in answers.values_list(field).annotate(Count(field)).order_by(field):
        if ids and size + count > CHUNK_ROWS:
            yield Portion(ids, size)
            ids, size = [], 0
        ids.append(pk)
        size += count
    if ids:
        yield Portion(ids, size)


def described(assignments: QuerySet[Assignment]) -> dict[int, About]:
    found: dict[int, About] = {}
    for some in described_in_chunks(assignments):
        found |= some
    return found


def described_in_chunks(assignments: QuerySet[Assignment]) -> Iterator[dict[int, About]]:
    numbers = ("round__number", "batch__number", unparsed("provenance"))
    rows = with_standing(assignments).values_list(
        "pk", "annotator__pseudonym", *numbers, "standing", "source", "arm", "reveal"
    )
    for chunk in in_chunks(rows, IDS_PER_QUERY):
        about = {}
        for pk, name, round, batch, provenance, standing, source, arm, reveal in chunk:
            if round is None:
                imported = orjson.loads(provenance)
                round, batch = imported.get("round"), imported.get("batch")
            about[pk] = About(name, round, batch, standing, source, arm or None, reveal or None)
        yield about


def as_rows(study: Study, answers: QuerySet[Answer], about: Mapping[int, About]) -> Chunk:
    """The rows of those answers whose assignment is described in `about`."""
    found = fetch_columns(answers, STORED)
    is_wanted = [pk in about for pk in orjson.loads(found["assignment"])]
    text_ids = set(compress(orjson.loads(found["text"]), is_wanted))
    if not text_ids:
        return []
    texts = fetch_columns(Text.objects.filter(among("pk", text_ids)), ("id", "key", "parts"))
    build = partial(as_columns, study.protocol, found, is_wanted, about, texts)
    return Columns(sum(is_wanted), build)


def as_columns(
    protocol: Protocol,
    found: Unparsed,
    is_wanted: Sequence[bool],
    about: Mapping[int, About],
    texts: Unparsed,
) -> list[Sequence[Cell]]:
    stored = {field: orjson.loads(text) for field, text in found.items()}
    if not all(is_wanted):
        stored = {field: list(compress(cells, is_wanted)) for field, cells in stored.items()}
    columns: dict[str, Sequence[Cell]] = {
        "assignment": stored["assignment"],
        "part": stored["part"],
        "experiencer": stored["experiencer"],
        "confidence": without_decimals(stored["confidence"]),
        "prefilled": look_up(TRUTHS, stored["prefilled"]),
        "changed": stored["changed"],
        # PostgreSQL writes 3.0 as 3.
        "seconds": [None if cell is None else float(cell) for cell in stored["seconds"]],
    }
    columns |= text_columns(texts, stored["text"], stored["part"], stored["experiencer"])
    shared = transposed(look_up(about, stored["assignment"]))
    columns |= zip(About._fields, shared, strict=True)
    columns[own_column(protocol, "reveal")] = columns.pop("reveal")
    columns[own_column(protocol, "position")] = stored["position"]
    for key in protocol.by_key:
        columns[key] = list(map(dict.get, stored["values"], repeat(key)))
    return [columns[name] for name in answer_kinds(protocol)]


def text_columns(
    stored: Unparsed,
    texts: Sequence[int],
    numbers: Sequence[int],
    experiencers: Sequence[str],
) -> dict[str, list[str]]:
    keys, parts = parsed_texts(stored)
    wording = [part_text(parts[pk][number - 1]) for pk, number in zip(texts, numbers, strict=True)]
    if any(map(parse_span, set(experiencers))):
        marked = list(map(span_text, experiencers, look_up(parts, texts)))
    else:
        marked = [""] * len(texts)
    return {"text_id": look_up(keys, texts), "text": wording, "experiencer_text": marked}


def parsed_texts(stored: Unparsed) -> tuple[dict[int, str], dict[int, list[Part]]]:
    """Each text's key, and its parts."""
    pks, keys, parts = map(orjson.loads, stored.values())
    return dict(zip(pks, keys, strict=True)), dict(zip(pks, parts, strict=True))


def without_decimals(numbers: Sequence[float | None]) -> list[float | None]:
    """3.0 becomes 3."""
    written: dict[float | None, float | None] = {}
    for number in set(numbers):
        written[number] = int(number) if number is not None and number % 1 == 0 else number
    return look_up(written, numbers)


def look_up(mapping: Mapping[K, V], keys: Iterable[K]) -> list[V]:
    return list(map(mapping.__getitem__, keys))
