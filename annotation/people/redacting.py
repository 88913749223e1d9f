"""Taking outside IDs out of what people type."""

import re
from collections.abc import Iterable
from functools import cache

from annotation.models import Annotator, Assignment
from annotation.recruiters import all_recruiters

# IDs have no fixed format. A shorter, made-up one could be an ordinary word.
POSSIBLE_ID = re.compile(r"[A-Za-z0-9]{12,64}")
REDACTED = "[ID]"
SHORTEST_NAME = 3


@cache
def id_patterns() -> list[re.Pattern[str]]:
    """Of every way of recruiting, since an imported file can come from any."""
    return [each.id_pattern for each in all_recruiters().values() if each.id_pattern]


def without_ids(typed: str) -> str:
    """Anything in a usual form, whoever's it is. It takes no query, so every row can have it."""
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


def without_names(typed: str, names: Iterable[str]) -> str:
    """Only as whole words. A name that could be an ordinary word stays where it has no capital."""
    patterns = []
    for name in sorted(names, key=len, reverse=True):
        if len(name) < SHORTEST_NAME:
            continue
        if name.isalpha():
            patterns += [name, name.capitalize()]
        else:
            patterns.append(f"(?i:{re.escape(name)})")
    if not patterns:
        return typed
    return re.sub(rf"(?<!\w)(?:{'|'.join(patterns)})(?!\w)", REDACTED, typed)


def names_around(annotator_id: int) -> list[str]:
    """The outside IDs that words by or about someone may hold: their own, or their whole team's."""
    annotator = Annotator.objects.select_related("study").get(pk=annotator_id)
    recruiter = annotator.study.recruiter
    if recruiter.has_regulars:
        team = annotator.study.annotators.exclude(outside_id="")
        return list(team.values_list("outside_id", flat=True))
    return [] if recruiter.id_pattern else [annotator.outside_id]
