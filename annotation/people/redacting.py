"""Taking outside IDs out of what people type."""

import re
from functools import cache

from annotation.models import Annotator, Assignment
from annotation.recruiters import all_recruiters

# IDs have no fixed format. A shorter, made-up one could be an ordinary word.
POSSIBLE_ID = re.compile(r"[A-Za-z0-9]{12,64}")
REDACTED = "[ID]"


@cache
def id_patterns() -> list[re.Pattern[str]]:
    """Of every way of recruiting, since an imported file can come from any."""
    return [each.id_pattern for each in all_recruiters().values() if each.id_pattern]


def without_ids(typed: str) -> str:
    """Anything in a usual form, whoever's it is. This takes no query, so it can run on every row."""
    for pattern in id_patterns():
        typed = pattern.sub(REDACTED, typed)
    return typed


def without_any_ids(typed: str) -> str:
    """Also the IDs on record that have another form. For words that are about to be stored."""
    typed = without_ids(typed)
    words = POSSIBLE_ID.findall(typed)
    words += [word.lower() for word in words]
    ids = [
        *Annotator.objects.filter(outside_id__in=words).values_list("outside_id", flat=True),
        *Assignment.objects.filter(session_id__in=words).values_list("session_id", flat=True),
    ]
    if not ids:
        return typed
    return re.sub("|".join(ids), REDACTED, typed, flags=re.IGNORECASE)
