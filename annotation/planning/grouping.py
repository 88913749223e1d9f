"""Keeping apart the texts that different members of a team have had.

Nobody gets a text twice. In a batch that mixed texts freely, each member of a small team would soon
have had one of them, and nobody could take it.
"""

from collections import defaultdict
from collections.abc import Sequence

from annotation.models import Answer, Seat, Study
from annotation.planning.texts import PlannedText


def by_past_readers(study: Study, texts: Sequence[PlannedText]) -> list[list[PlannedText]]:
    """Groups of texts that the same people have had, and will have had once seats are filled."""
    invited = study.annotators.exclude(outside_id="")
    # Until someone is invited, any name in an imported file may turn out to be a member's.
    people = invited if invited.exists() else study.annotators.all()
    theirs = study.assignments.filter(annotator__in=people)
    seated = theirs.filter(batch__isnull=False).values_list("batch__placements__text", "annotator")
    imported = Answer.objects.filter(assignment__in=theirs.filter(batch=None))
    free = Seat.objects.filter(round__in=study.rounds.all(), taken=False)

    readers, open_batches = defaultdict(set), defaultdict(set)
    for text, annotator in [*seated, *imported.values_list("text", "assignment__annotator")]:
        readers[text].add(annotator)
    for text, batch in free.values_list("batch__placements__text", "batch"):
        open_batches[text].add(batch)

    groups = defaultdict(list)
    for each in texts:
        groups[frozenset(readers[each.id]), frozenset(open_batches[each.id])].append(each)
    return list(groups.values())
