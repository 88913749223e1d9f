"""Reading the statuses in Prolific's export of a study. Its demographics are never kept."""

import re
from datetime import datetime
from typing import NamedTuple

from django.core.files.uploadedfile import UploadedFile

from annotation.models import Assignment, Round
from corpora.readers import records as tables
from corpora.readers.files import Source
from partwise.errors import Refused
from recruiting.prolific.calls import records
from recruiting.prolific.calls.records import Record, digest
from recruiting.prolific.models import Submission, listing_of
from recruiting.prolific.readings import tracking

MAX_BYTES = 20_000_000
MAX_ROWS = 20_000
REQUIRED = ("submission_id", "participant_id", "status")
OPTIONAL = ("completion_code", "started_at", "completed_at", "time_taken")
CLOCK = re.compile(
    r"""
    .*\d\D*[ T]  # A date, in any order and language.
    (?P<hours>\d{1,2}) [:.] (?P<minutes>\d\d) (?:[:.](?P<seconds>\d\d))? [.,\d]*
    \s* (?:(?P<half>[ap]) \.?\s?m\.?)?
    """,
    re.IGNORECASE | re.VERBOSE,
)
LONGEST_TIME = 60
# Three digits after a comma or a point could be thousands.
SECONDS = re.compile(r"(\d{1,5})(?:[.,](?:\d{1,2}|\d{4,}))?")
DAY = 24 * 3600


class Imported(NamedTuple):
    rows: int
    changed: int
    # Rows that are behind what is known already, and were left out.
    older: int


def read_export(source: Source) -> list[Record]:
    if len(source.data) > MAX_BYTES:
        limit = f"{MAX_BYTES // 10**6} MB"
        raise Refused(
            f"{source.name} is larger than the limit of {limit}. Is it Prolific's export?"
        )
    found: dict[str, Record] = {}
    for row in tables.read_records(source, REQUIRED, optional=OPTIONAL):
        cells = {name: str(row.fields.get(name) or "").strip() for name in (*REQUIRED, *OPTIONAL)}
        if not records.is_plain_id(cells["submission_id"]):
            raise row.refusal(
                "the submission id is missing or damaged. Download the file from Prolific again."
            )
        if not cells["status"]:
            raise row.refusal("the status is missing.")
        record = record_of(cells)
        first = found.setdefault(record.id, record)
        if first.status != record.status:
            raise row.refusal(
                "this submission is in the file twice, with different statuses. Import one export."
            )
        if len(found) > MAX_ROWS:
            raise Refused(f"{source.name} has more than the limit of {MAX_ROWS:,} submissions.")
    return list(found.values())


def record_of(cells: dict[str, str]) -> Record:
    status = records.plain_status(cells["status"])
    record = Record(
        cells["submission_id"], cells["participant_id"], status, cells["completion_code"]
    )
    started, completed = cells["started_at"], cells["completed_at"]
    if not completed and status in (*records.WORKING, *records.LEFT):
        # Any time taken is then only the time until they left.
        return record._replace(started_at=exact_moment(started))
    taken = SECONDS.fullmatch(cells["time_taken"])
    return record._replace(
        started_at=exact_moment(started),
        completed_at=exact_moment(completed),
        time_taken=float(taken[1]) if taken else None,
        rough_seconds=seconds_between(started, completed),
    )


def exact_moment(time: str) -> datetime | None:
    """A spreadsheet drops the seconds, and writes dates in ways that cannot be told apart."""
    return records.moment(time) if time.count(":") >= 2 else None


def seconds_between(started: str, completed: str) -> int | None:
    """No study may take a whole day, so the times of day are enough."""
    start, end = time_of_day(started), time_of_day(completed)
    if start is None or end is None:
        return None
    return (end - start) % DAY or None


def time_of_day(time: str) -> int | None:
    """In seconds since midnight."""
    found = CLOCK.fullmatch(time[:LONGEST_TIME])
    if found is None:
        return None
    hours, minutes, seconds = int(found["hours"]), int(found["minutes"]), int(found["seconds"] or 0)
    if found["half"]:
        hours %= 12
        if found["half"].lower() == "p":
            hours += 12
    return hours * 3600 + minutes * 60 + seconds


def import_upload(round: Round, file: UploadedFile) -> Imported:
    return import_export(round, Source(file.name or "", file.read(MAX_BYTES + 1)))


def import_export(round: Round, file: Source) -> Imported:
    if listing_of(round):
        raise Refused(
            "This round's statuses come from Prolific's API, so it needs no file. "
            "Refresh them instead."
        )
    news = read_export(file)
    if not is_about(round, news):
        raise Refused(
            f"No submission in this file belongs to anyone who started round {round.number}. "
            "Is it the export of another study?"
        )
    known = dict(round.submissions.values_list("digest", "status"))
    older = [
        each for each in news if records.is_behind(each.status, known.get(digest(each.id), ""))
    ]
    return Imported(rows=len(news), changed=tracking.store(round, news), older=len(older))


def is_about(round: Round, news: list[Record]) -> bool:
    """The file does not name its study, and the same people can be in several rounds."""
    sessions = {record.id for record in news}
    people = list(round.assignments.values_list("session_id", "annotator__outside_id"))
    if any(session in sessions for session, _ in people):
        return True
    # Erasure leaves only these.
    digests = [digest(session) for session in sessions]
    if round.submissions.filter(digest__in=digests).exists():
        return True
    is_of_another_round = (
        Assignment.objects.filter(session_id__in=sessions).exists()
        or Submission.objects.filter(digest__in=digests).exists()
    )
    if is_of_another_round:
        return False
    # Whoever typed their ID has no session here.
    typed_in = {participant for session, participant in people if participant and not session}
    return any(record.participant in typed_in for record in news)
