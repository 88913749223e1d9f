"""Which annotator a name stands for.

Only pseudonyms, and the names in an imported file, ever leave the database.
"""

import hashlib
import re
import unicodedata

from django.db.models import QuerySet
from django.dispatch import Signal

from annotation import history, revisions
from annotation.models import Annotator, Study, new_pseudonym
from annotation.people import lots
from annotation.people.redacting import without_ids
from annotation.recruiters import all_recruiters
from partwise.searching import named

PSEUDONYM = re.compile(r"a-[0-9a-f]{12}")
# Combined labels stand under these names, which are nobody's.
ADJUDICATED, MAJORITY, CONSENSUS = "adjudicated", "majority", "consensus"
NOT_PEOPLE = (ADJUDICATED, MAJORITY, CONSENSUS)

# Sent with `annotator`, inside the transaction in which their name has become an outside ID.
claimed = Signal()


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


def could_be_a_name(words: str) -> bool:
    return words not in NOT_PEOPLE and not PSEUDONYM.fullmatch(words)


def claim(annotator: Annotator, outside_id: str, *, lots_are_kept: bool = False) -> None:
    """Someone who was only a name in an imported file has come in person, so the name goes inside.

    The study must be locked.
    """
    if is_named(annotator):
        if not lots_are_kept:
            lots.keep(annotator)
        rename(annotator, new_pseudonym())
    annotator.outside_id = outside_id
    annotator.save(update_fields=["outside_id", "pseudonym", "digests"])
    claimed.send(Annotator, annotator=annotator)


def rename(annotator: Annotator, pseudonym: str) -> None:
    """In the history too. The caller keeps their lots first, and saves them."""
    name, annotator.pseudonym = annotator.pseudonym, pseudonym
    annotator.digests.append(digest(annotator.study, name))
    revisions.revise(annotator.study_id)
    for entry in history.of(annotator):
        entry.message = entry.message.replace(f"annotator {name}.", f"annotator {annotator}.")
        entry.save(update_fields=["message"])


def folded(name: str) -> str:
    """A team member's name, as it is compared: whatever the case, the spaces and the encoding."""
    return unicodedata.normalize("NFC", " ".join(name.split()).casefold())


def spellings(study: Study, name: str) -> list[str]:
    """The forms under which a name is looked for, the exact one first."""
    exact = outside_id_in(name) or name
    if study.recruiter.has_regulars and folded(name) != exact:
        return [exact, folded(name)]
    return [exact]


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
    if not pasted:
        return None
    return find_by_id(study, pasted) or find_by_name(study, pasted)


def find_by_name(study: Study, pasted: str) -> Annotator | None:
    # Of two names that differ only in case, neither may be taken for the one to erase.
    namesakes = list(named(people(study.annotators.all()), "pseudonym", pasted)[:2])
    if namesakes:
        return namesakes[0] if len(namesakes) == 1 else None
    wanted = digest(study, pasted)
    known_by_digest = study.annotators.filter(erased="").exclude(digests=[]).order_by("pk")
    return next((annotator for annotator in known_by_digest if wanted in annotator.digests), None)


def find_by_id(study: Study, pasted: str) -> Annotator | None:
    with_ids = study.annotators.exclude(outside_id="")
    if study.recruiter.has_regulars:
        return next((each for each in with_ids if folded(each.outside_id) == folded(pasted)), None)
    # An address may be made of the ID.
    name = pasted.partition("@")[0]
    by_whole = with_ids.filter(outside_id=pasted).first()
    return by_whole or with_ids.filter(outside_id__in=[name, name.lower()]).first()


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
            self.by_name.update(
                dict.fromkeys(spellings(self.study, annotator.outside_id), annotator)
            )
        self.by_digest.update(dict.fromkeys(annotator.digests, annotator))

    def get(self, name: str) -> Annotator | None:
        for spelling in spellings(self.study, name):
            # The digest comes first: someone who was erased stays so, even if they join again.
            found = self.by_digest.get(digest(self.study, spelling)) or self.by_name.get(spelling)
            # Names that only ever stood in files are told apart by their case.
            if found and (spelling == name or not is_named(found)):
                return found
        return None
