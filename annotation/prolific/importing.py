"""Reading the statuses in Prolific's export of a study. Its demographic columns are never kept."""

from typing import NamedTuple

from django.core.files.uploadedfile import UploadedFile

from annotation.models import Assignment, Round
from annotation.prolific import records, tracking
from annotation.prolific.models import Submission, listing_of
from annotation.prolific.records import Record, digest
from corpora.readers import records as tables
from corpora.readers.files import Source
from partwise.errors import Refused

MAX_BYTES = 20_000_000
MAX_ROWS = 20_000
REQUIRED = ("submission_id", "participant_id", "status")
OPTIONAL = ("completion_code", "started_at", "completed_at")


class Imported(NamedTuple):
    rows: int
    changed: int


def read_export(source: Source) -> list[Record]:
    if len(source.data) > MAX_BYTES:
        raise Refused(f"{source.name} is larger than the limit of {MAX_BYTES // 10**6} MB. Is it Prolific's export?")
    found: dict[str, Record] = {}
    for row in tables.read_records(source, REQUIRED, optional=OPTIONAL):
        cells = {name: str(row.fields.get(name) or "").strip() for name in (*REQUIRED, *OPTIONAL)}
        if not records.PLAIN_ID.fullmatch(cells["submission_id"]):
            raise row.refusal("the submission id is missing or damaged. Download the file from Prolific again.")
        if not cells["status"]:
            raise row.refusal("the status is missing.")
        # A spreadsheet rewrites times in ways that cannot be told apart. Without them, our own are used.
        start, end = [records.moment(cells[name]) if has_seconds(cells[name]) else None for name in OPTIONAL[1:]]
        status = records.plain_status(cells["status"])
        record = Record(cells["submission_id"], cells["participant_id"], status, cells["completion_code"], start, end)
        if found.setdefault(record.id, record).status != status:
            raise row.refusal("this submission is in the file twice, with different statuses. Import one export.")
        if len(found) > MAX_ROWS:
            raise Refused(f"{source.name} has more than the limit of {MAX_ROWS:,} submissions.")
    return list(found.values())


def has_seconds(time: str) -> bool:
    return time.count(":") >= 2


def import_upload(round: Round, file: UploadedFile) -> Imported:
    return import_export(round, Source(file.name or "", file.read(MAX_BYTES + 1)))


def import_export(round: Round, file: Source) -> Imported:
    if listing_of(round):
        raise Refused("This round's statuses come from Prolific's API, so it needs no file. Refresh them instead.")
    news = read_export(file)
    check_round(round, news)
    return Imported(len(news), tracking.store(round, news))


def check_round(round: Round, news: list[Record]) -> None:
    """The file does not name its study, and the same people can be in several rounds."""
    sessions = {record.id for record in news}
    people = list(round.assignments.values_list("session_id", "annotator__prolific_id"))
    if any(session in sessions for session, _ in people):
        return
    digests = [digest(session) for session in sessions]
    if round.submissions.filter(digest__in=digests).exists():
        return
    elsewhere = (
        Assignment.objects.filter(session_id__in=sessions).exists()
        or Submission.objects.filter(digest__in=digests).exists()
    )
    typed_in = {participant for session, participant in people if participant and not session}
    if elsewhere or typed_in.isdisjoint(record.participant for record in news):
        raise Refused(
            f"No submission in this file belongs to anyone who started round {round.number}. "
            "Is it the export of another study?"
        )
