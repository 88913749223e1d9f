"""Who a file's annotators are in the study, which people go on joining during an import."""

from collections.abc import Collection, Iterator, Mapping

from django.db.models import Max

from annotation.models import Annotator, Answer, Assignment, Study
from annotation.people import identities
from annotation.review.standing import raw_assignments
from partwise.bulk import update_rows
from partwise.errors import Refused
from partwise.heavy.changes import Change
from partwise.jsontext import to_json
from results.importing.rows import ADJUDICATED, Origin

COMBINED = {identities.MAJORITY, identities.CONSENSUS}


class Roster:
    def __init__(self, study: Study) -> None:
        """The study must be locked. That is brief, since its people are read later."""
        self.study = study
        self.last_annotator = Annotator._base_manager.aggregate(last=Max("pk"))["last"] or 0
        self.last_assignment = Assignment._base_manager.aggregate(last=Max("pk"))["last"] or 0
        # By pseudonym, as it was when the import began.
        self.ids: dict[str, int] = {}
        self.newcomers_names: set[str] = set()
        self.outside_ids: dict[int, str] = {}

    def enrol(self, origins: Collection[Origin], change: Change) -> list[Origin | None]:
        """Each origin under its annotator's pseudonym, or None if their answers were erased."""
        directory = identities.Directory(self.study)
        refuse_namesakes(directory, origins)
        found: dict[str, Annotator] = {}
        newcomers = []
        for name in dict.fromkeys(origin.annotator for origin in origins):
            annotator = directory.get(name)
            if annotator is None:
                annotator = identities.new_annotator(self.study, name)
                directory.add(annotator)
                newcomers.append(annotator)
                self.newcomers_names.add(identities.folded(annotator.outside_id or name))
            found[name] = annotator
        self.insert(newcomers, change)
        self.ids = {annotator.pseudonym: annotator.pk for annotator in found.values()}
        return list(renamed(origins, found))

    def insert(self, newcomers: list[Annotator], change: Change) -> None:
        """Without their IDs, since a hidden row with one would keep that person from arriving."""
        rows = ((self.study.pk, each.pseudonym, to_json(each.digests)) for each in newcomers)
        ids = change.insert(Annotator, ["study", "pseudonym", "digests"], rows)
        for annotator, pk in zip(newcomers, ids, strict=True):
            annotator.pk = pk
            if annotator.outside_id:
                self.outside_ids[pk] = annotator.outside_id

    def settle(self, assignments: Mapping[int, list[int]]) -> None:
        """With the study locked again. `assignments` got raw answers, and are by annotator."""
        if self.has_a_newcomer_arrived() or self.is_a_text_given_again(assignments):
            raise Refused(
                "One of the file's annotators joined the study or began a batch during the import, "
                "so nothing was added. Import the file again."
            )
        update_rows(Annotator, "outside_id", self.outside_ids)

    def has_a_newcomer_arrived(self) -> bool:
        arrived = Annotator.objects.filter(pk__gt=self.last_annotator).exclude(outside_id="")
        return any(
            study == self.study.pk and identities.folded(outside_id) in self.newcomers_names
            for study, outside_id in arrived.values_list("study", "outside_id")
        )

    def is_a_text_given_again(self, assignments: Mapping[int, list[int]]) -> bool:
        """Seating did not see the hidden answers."""
        seated = Assignment.objects.filter(pk__gt=self.last_assignment, batch__isnull=False)
        for annotator, batch in seated.values_list("annotator", "batch"):
            if theirs := assignments.get(annotator):
                answers = Answer._base_manager.filter(assignment__in=theirs)
                if answers.filter(text__placements__batch=batch).exists():
                    return True
        return False


def renamed(origins: Collection[Origin], found: Mapping[str, Annotator]) -> Iterator[Origin | None]:
    for origin in origins:
        annotator = found[origin.annotator]
        # An adjudication is the study's decision, and outlives whoever made it.
        if annotator.erased == Annotator.Erased.ANSWERS and origin.source != ADJUDICATED:
            yield None
        elif annotator.pseudonym == origin.annotator:
            yield origin
        else:
            yield origin._replace(annotator=annotator.pseudonym)


def refuse_namesakes(directory: identities.Directory, origins: Collection[Origin]) -> None:
    """Ann and ann may be one person or two, and agreement depends on which."""
    stored = {annotator.pseudonym for annotator in directory.by_name.values()}
    spellings = {name.casefold(): name for name in stored}
    for name in dict.fromkeys(origin.annotator for origin in origins):
        other = spellings.setdefault(name.casefold(), name)
        if other != name and name not in stored and not identities.is_private(name):
            raise Refused(
                f"The annotators '{other}' and '{name}' differ only in case. "
                "If they are one person, spell them alike. If they are two, give them different names."
            )


def keep_majority_apart(study: Study, names: set[str]) -> None:
    """The majority agrees with those it was made from. As an annotator, it inflates agreement.

    `names` are of those who bring raw answers.
    """
    if not names:
        return
    raw = raw_assignments(study)
    combined = names & COMBINED
    for annotator in study.annotators.filter(pseudonym__in=COMBINED):
        if annotator.assignments.exclude(source=ADJUDICATED).exists():
            combined.add(annotator.pseudonym)
    if not combined:
        return
    if len(names | combined) > 1 or raw.exclude(annotator__pseudonym__in=combined).exists():
        raise Refused(
            "Majority or consensus labels cannot stand among the annotators of a study. "
            "Import them as adjudicated, or keep them in a study of their own."
        )
