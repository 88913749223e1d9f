"""Which annotator a name stands for.

Only pseudonyms, and the names in an imported file, ever leave the database.
"""

import hashlib
import re

from django.db.models import QuerySet

from annotation.models import Annotator, Study
from annotation.people.redacting import without_ids
from annotation.recruiters import all_recruiters
from partwise.searching import named

PSEUDONYM = re.compile(r"a-[0-9a-f]{12}")
# Combined labels stand under these names, which are nobody's.
ADJUDICATED, MAJORITY, CONSENSUS = "adjudicated", "majority", "consensus"
NOT_PEOPLE = (ADJUDICATED, MAJORITY, CONSENSUS)


def people(annotators: QuerySet[Annotator]) -> QuerySet[Annotator]:
    return annotators.exclude(pseudonym__in=NOT_PEOPLE)


def outside_id_in(name: str) -> str:
    """The ID that a name plainly is, in whatever case or form, or else nothing.

    Every way of recruiting is asked, since an imported file can come from any.
    """
    for recruiter in all_recruiters().values():
        if outside_id := recruiter.id_in(name):
            return outside_id
    return ""


def is_private(name: str) -> bool:
    return bool(outside_id_in(name)) or without_ids(name) != name


def is_named(annotator: Annotator) -> bool:
    """Whether they go by a name from an imported file, and not by a pseudonym of ours."""
    return not PSEUDONYM.fullmatch(annotator.pseudonym)


def digest(study: Study, name: str) -> str:
    """Kept of a name that may not be stored, so that a later import knows whom it means."""
    return hashlib.sha256(f"{study.slug}\n{outside_id_in(name) or name}".encode()).hexdigest()


def new_annotator(study: Study, name: str) -> Annotator:
    """Unsaved, for a name in an imported file. One that holds an ID gets a pseudonym."""
    if outside_id := outside_id_in(name):
        return Annotator(study=study, outside_id=outside_id)
    if is_private(name):
        return Annotator(study=study, digests=[digest(study, name)])
    return Annotator(study=study, pseudonym=name)


def find(study: Study, pasted: str) -> Annotator | None:
    """By pseudonym, outside ID or the name in an imported file. Erased names are not found."""
    pasted = pasted.replace("\0", "").strip()
    # An address may be made of the ID.
    name = pasted.partition("@")[0]
    if name and (by_id := study.annotators.filter(outside_id__in=[name, name.lower()]).first()):
        return by_id
    # Of two names that differ only in case, neither may be taken for the one to erase.
    namesakes = list(named(people(study.annotators.all()), "pseudonym", pasted)[:2])
    if namesakes:
        return namesakes[0] if len(namesakes) == 1 else None
    wanted = digest(study, pasted)
    known_by_digest = study.annotators.filter(erased="").exclude(digests=[]).order_by("pk")
    return next((annotator for annotator in known_by_digest if wanted in annotator.digests), None)


class Directory:
    """A study's annotators, by every name that a file may give them."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.by_name: dict[str, Annotator] = {}
        self.by_digest: dict[str, Annotator] = {}
        for annotator in study.annotators.order_by("-pk"):
            self.add(annotator)

    def add(self, annotator: Annotator) -> None:
        self.by_name[annotator.pseudonym] = annotator
        if annotator.outside_id:
            self.by_name[outside_id_in(annotator.outside_id) or annotator.outside_id] = annotator
        self.by_digest.update(dict.fromkeys(annotator.digests, annotator))

    def get(self, name: str) -> Annotator | None:
        # The digest comes first: someone who was erased stays so, even if they have joined again.
        by_digest = self.by_digest.get(digest(self.study, name))
        return by_digest or self.by_name.get(outside_id_in(name) or name)
