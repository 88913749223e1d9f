"""Taking Prolific's participant and submission IDs out of what people type."""

import re

from annotation.models import Annotator, Assignment

USUAL_ID = re.compile(r"(?<![0-9a-f])[0-9a-f]{24}(?![0-9a-f])", re.IGNORECASE)
# Prolific promises no format. A shorter, made-up ID could be an ordinary word.
POSSIBLE_ID = re.compile(r"[A-Za-z0-9]{12,64}")


def without_ids(typed: str) -> str:
    """Anything in the usual form, whoever it belongs to. This takes no query, so it can run on every row."""
    return USUAL_ID.sub("[ID]", typed)


def without_any_ids(typed: str) -> str:
    """Also the IDs on record that have another form. For words that are about to be stored."""
    typed = without_ids(typed)
    words = POSSIBLE_ID.findall(typed)
    words += [word.lower() for word in words]
    ids = [
        *Annotator.objects.filter(outside_id__in=words).values_list("outside_id", flat=True),
        *Assignment.objects.filter(session_id__in=words).values_list("session_id", flat=True),
    ]
    return re.sub("|".join(ids), "[ID]", typed, flags=re.I) if ids else typed
