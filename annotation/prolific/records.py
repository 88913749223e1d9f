"""What Prolific says about a submission, in one shape, whether it came in a list, alone or in a file."""

import hashlib
import re
from datetime import UTC, datetime
from typing import Any, NamedTuple

from django.utils import timezone

from annotation.prolific.client import Client, Unreachable

RESERVED, ACTIVE, AWAITING = "RESERVED", "ACTIVE", "AWAITING REVIEW"
APPROVED, PARTLY_APPROVED = "APPROVED", "PARTIALLY APPROVED"
RETURNED, TIMED_OUT, REJECTED, SCREENED_OUT = "RETURNED", "TIMED OUT", "REJECTED", "SCREENED OUT"
# Ours, for an arrival that Prolific turned out not to know.
NOT_FOUND = "NOT FOUND"

WORKING = (RESERVED, ACTIVE)
PAID = (APPROVED, PARTLY_APPROVED)
LEFT = (RETURNED, TIMED_OUT)
# These give their place on Prolific to someone else.
VACATED = (*LEFT, REJECTED, SCREENED_OUT)
ENDED = (AWAITING, *PAID, *VACATED)

# Prolific promises no format. This one is safe in an address, and in a line of bonuses.
PLAIN_ID = re.compile(r"[A-Za-z0-9_-]{1,64}")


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


def plain_status(status: Any) -> str:
    """Prolific writes TIMED-OUT, AWAITING REVIEW and AWAITING_REVIEW."""
    return " ".join(re.findall("[A-Z]+", str(status or "").upper()))[:30] or "UNKNOWN"


def digest(submission_id: str) -> str:
    return hashlib.sha256(submission_id.encode()).hexdigest()


def moment(text: Any) -> datetime | None:
    try:
        parsed = datetime.fromisoformat(text)
        return parsed.astimezone(UTC) if parsed.tzinfo else parsed.replace(tzinfo=UTC)
    except (TypeError, ValueError, OverflowError):
        return None


def from_api(row: dict[str, Any], read_at: datetime) -> Record:
    if not PLAIN_ID.fullmatch(str(row.get("id") or "")):
        raise Unreachable("Prolific sent a submission without an id.")
    bonuses = row.get("bonus_payments")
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
        studies=tuple(filter(None, [row.get("study_id"), row.get("parent_study_id")])),
    )


def read_one(client: Client, submission_id: str) -> Record:
    now = timezone.now()
    return from_api(client.get(f"/submissions/{submission_id}/"), now)


def read_all(client: Client, study_id: str, **query: str) -> list[Record]:
    records, now = [], timezone.now()
    for page in client.pages("/submissions/", study=study_id, page=1, page_size=100, ordering="started_at", **query):
        records += [from_api(row, now) for row in page]
        now = timezone.now()
    return records
