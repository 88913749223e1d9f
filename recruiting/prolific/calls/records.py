"""What Prolific says about a submission, in one shape: from a list, read alone or in a file."""

import hashlib
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any, NamedTuple

from django.utils import timezone

from recruiting.prolific.calls.client import Client, Unreachable

RESERVED = "RESERVED"
ACTIVE = "ACTIVE"
AWAITING = "AWAITING REVIEW"
APPROVED = "APPROVED"
PARTLY_APPROVED = "PARTIALLY APPROVED"
RETURNED = "RETURNED"
TIMED_OUT = "TIMED OUT"
REJECTED = "REJECTED"
SCREENED_OUT = "SCREENED OUT"
# Ours, for an arrival that Prolific turned out not to know.
NOT_FOUND = "NOT FOUND"

WORKING = (RESERVED, ACTIVE)
APPROVABLE = (*WORKING, AWAITING)
PAID = (APPROVED, PARTLY_APPROVED)
LEFT = (RETURNED, TIMED_OUT)
# These give their place on Prolific to someone else.
VACATED = (*LEFT, REJECTED, SCREENED_OUT)
ENDED = (AWAITING, *PAID, *VACATED)

# How far along each status is.
PROGRESS = {
    RESERVED: 0,
    ACTIVE: 0,
    TIMED_OUT: 1,  # They may still submit.
    AWAITING: 2,
    REJECTED: 3,  # It can be turned into a return.
    SCREENED_OUT: 3,
    RETURNED: 4,
    APPROVED: 5,
    PARTLY_APPROVED: 5,
}

# Prolific promises no format. This one is safe in an address, and in a line of bonuses.
PLAIN_ID = re.compile(r"[A-Za-z0-9_-]{1,64}")
LONGEST_STATUS = 30


class Record(NamedTuple):
    id: str
    participant: str
    status: str
    code: str = ""
    started_at: datetime | None = None
    completed_at: datetime | None = None
    # The rest are None, or empty, where the source does not tell.
    read_at: datetime | None = None
    return_requested: bool | None = None
    bonuses: list[int] | None = None
    studies: tuple[str, ...] = ()
    # From a file whose times a spreadsheet has rewritten:
    # Prolific's own count, and what is left of the times.
    time_taken: float | None = None
    rough_seconds: float | None = None

    @property
    def seconds(self) -> float | None:
        if self.started_at and self.completed_at and self.completed_at > self.started_at:
            return (self.completed_at - self.started_at).total_seconds()
        return self.time_taken


def plain_status(status: object) -> str:
    """Prolific writes TIMED-OUT, AWAITING REVIEW and AWAITING_REVIEW."""
    words = re.findall("[A-Z]+", str(status or "").upper())
    return " ".join(words)[:LONGEST_STATUS] or "UNKNOWN"


def is_plain_id(value: object) -> bool:
    return PLAIN_ID.fullmatch(str(value or "")) is not None


def is_behind(status: str, known: str) -> bool:
    """A file does not say how old it is, but submissions only move forwards."""
    if known not in PROGRESS:
        return False
    # A status that we do not know is taken to be as far as a submission that awaits review.
    return PROGRESS.get(status, PROGRESS[AWAITING]) < PROGRESS[known]


def digest(submission_id: str) -> str:
    return hashlib.sha256(submission_id.encode()).hexdigest()


def moment(text: object) -> datetime | None:
    if not isinstance(text, str):
        return None
    try:
        parsed = datetime.fromisoformat(text)
        return parsed.astimezone(UTC) if parsed.tzinfo else parsed.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return None


def from_api(row: Mapping[str, Any], read_at: datetime) -> Record:
    """A row of a list and a submission that is read alone name their fields differently."""
    if not is_plain_id(row.get("id")):
        raise Unreachable("Prolific sent a submission without an id.")
    bonuses = row.get("bonus_payments")
    studies = (row.get("study_id"), row.get("parent_study_id"))
    return Record(
        id=row["id"],
        participant=row.get("participant_id") or row.get("participant") or "",
        status=plain_status(row.get("status")),
        code=row.get("study_code") or row.get("entered_code") or "",
        started_at=moment(row.get("started_at")),
        completed_at=moment(row.get("completed_at")),
        read_at=read_at,
        return_requested=bool(row["return_requested"]) if "return_requested" in row else None,
        bonuses=None if bonuses is None else [round(amount) for amount in bonuses],
        studies=tuple(study for study in studies if study),
    )


# A reading is dated from before its call, so it never seems newer than what happened meanwhile.


def read_one(client: Client, submission_id: str) -> Record:
    asked_at = timezone.now()
    record = from_api(client.get(f"/submissions/{submission_id}/"), asked_at)
    return record._replace(bonuses=record.bonuses or [])


def read_all(client: Client, study_id: str, **narrowing: str) -> list[Record]:
    query = {"study": study_id, "page": "1", "page_size": "100", "ordering": "started_at"}
    records = []
    asked_at = timezone.now()
    for page in client.pages("/submissions/", **query, **narrowing):
        records += [from_api(row, asked_at) for row in page]
        asked_at = timezone.now()
    return records
