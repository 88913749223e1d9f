"""A file's rows into a study: compared and stored a chunk at a time, and then shown at once."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from django.contrib.auth.models import User
from django.db import transaction

from annotation import history, revisions
from annotation.models import Answer, Assignment, Study
from annotation.studies import admit, check_admits, lock
from corpora.models import Text
from corpora.readers.records import Record
from partwise.errors import Refused
from partwise.heavy.changes import Change
from results.importing import comparing, storing
from results.importing.outcome import Outcome
from results.importing.people import Roster, keep_majority_apart
from results.importing.rows import ADJUDICATED, Origin, Row
from results.importing.spool import Spool

# Short of a piece, so that a chunk's last text does not take a transaction of its own.
CHUNK_ROWS = 3500


class Adding:
    """No other import, erasure or adjudication runs meanwhile. Annotators carry on."""

    def __init__(self, outcome: Outcome, first: Record, spool: Spool, change: Change) -> None:
        self.outcome, self.first, self.change = outcome, first, change
        self.study = study = outcome.study
        with transaction.atomic():
            lock(study.pk)
            self.roster = Roster(study)
        self.chunks = spool.chunks(self.roster.enrol(spool.origins, change), CHUNK_ROWS)
        self.stored = comparing.Stored(study, self.roster.ids, self.refusal)
        self.earlier = storing.Earlier(study.assignments.all())
        unusable = study.corpus.texts.filter(status__in=[Text.Status.DROPPED, Text.Status.REJECTED])
        self.dropped = dict(unusable.values_list("pk", "key"))
        # The rest is about the new rows so far. These two leave out adjudicated ones.
        self.names: set[str] = set()
        self.by_annotator: dict[int, list[int]] = defaultdict(list)
        self.joined: dict[Origin, storing.Joined] = {}
        self.texts: set[int] = set()

    def refusal(self, row: Row, cause: str) -> Refused:
        return self.first._replace(row=row.number).refusal(cause)

    def new_among(self, rows: list[Row]) -> list[Row]:
        protocol, unit = self.study.protocol, self.first.unit
        distinct = comparing.without_repeats(rows, unit, self.refusal)
        about_texts = [question.key for question in protocol.text_questions]
        comparing.spread_text_answers(distinct, about_texts, unit, self.refusal)
        comparing.fill_in_changes(distinct, protocol)
        new = self.stored.lacks(distinct)
        self.outcome.repeated += len(rows) - len(distinct)
        self.outcome.known += len(distinct) - len(new)
        return new

    def insert(self, rows: Sequence[Row]) -> None:
        origins = dict.fromkeys(row.origin for row in rows)
        self.join([origin for origin in origins if origin not in self.joined])
        answers = []
        for row in rows:
            joined = self.joined[row.origin]
            answers.append(storing.as_answer(row, joined.pk))
            if joined.is_excluded and row.origin.standing != "excluded":
                self.outcome.excluded += 1
            if row.text in self.dropped:
                self.outcome.on_dropped_texts.append(self.dropped[row.text])
        self.change.insert(Answer, storing.ANSWER_FIELDS, answers)
        self.texts.update(row.text for row in rows)
        self.outcome.added += len(rows)

    def join(self, origins: Sequence[Origin]) -> None:
        """Find or make an assignment for each."""
        annotators: Mapping[str, int] = self.roster.ids
        unsaved = {}
        for origin in origins:
            annotator = annotators[origin.annotator]
            if found := self.earlier.find(annotator, origin):
                self.joined[origin] = found
            else:
                unsaved[origin] = storing.as_assignment(self.study, annotator, origin)
        ids = self.change.insert(Assignment, storing.ASSIGNMENT_FIELDS, unsaved.values())
        for origin, pk in zip(unsaved, ids, strict=True):
            self.joined[origin] = storing.Joined(pk, origin.standing == "excluded")
        for origin in origins:
            if origin.source != ADJUDICATED:
                self.names.add(origin.annotator)
                self.by_annotator[annotators[origin.annotator]].append(self.joined[origin].pk)

    def commit(self, sources: set[str], user: User | None) -> None:
        with self.change.commit():
            study = lock(self.study.pk)
            if study.protocol.questions != self.study.protocol.questions:
                raise Refused(
                    "The study's questions changed during the import. Import the file again."
                )
            admit(study, simulated=is_simulated(study, sources))
            keep_majority_apart(study, self.names)
            self.roster.settle(self.by_annotator)
            revisions.revise(study.pk)
            history.record(user, study, f"Imported answers from a file: {self.outcome.added:,}.")
        self.outcome.study = study


def check_sources(study: Study, sources: set[str]) -> None:
    check_admits(study, simulated=is_simulated(study, sources))


def is_simulated(study: Study, sources: set[str]) -> bool:
    """Adjudicated rows do not say if they settle real or simulated answers, so they fit either."""
    telling = sources - {ADJUDICATED}
    if not telling:
        return bool(study.simulated)
    if Assignment.Source.SIMULATED in telling and len(telling) > 1:
        raise Refused(
            "The file mixes simulated and real answers, which never share a study. "
            "Import them separately."
        )
    return Assignment.Source.SIMULATED in telling
