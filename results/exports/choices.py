"""What can be exported. The command, the admin, the API and datasets all come through here."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from operator import itemgetter
from typing import TYPE_CHECKING

from django.db.models import QuerySet

from annotation.models import COUNTED, Assignment, Study
from annotation.people import lots
from annotation.review import standing
from partwise.errors import Refused
from results.exports.answers import answers_by_text, answers_table
from results.exports.assignments import assignments_table, checks_table, feedback_table
from results.exports.columns import COMBINED, answer_kinds
from results.exports.labels import combine
from results.exports.progressions import progressions_table
from results.exports.questionnaire import questionnaire_table
from results.exports.table import Chunk, Table, columns_of, records_of

if TYPE_CHECKING:
    from results.consensus.opinions import Opinions

LABELS = {
    "raw": "Every annotator's own answers",
    "majority": "The majority's answer for each part",
    "consensus": "The likeliest labels, by a model of the annotators",
    "confident": "The most confident annotator's progression for each text",
    "adjudicated": "The progressions that researchers settled on",
}
ABOUT_ASSIGNMENTS = {
    "assignments": assignments_table,
    "checks": checks_table,
    "feedback": feedback_table,
}
WITHOUT_LABELS = (*ABOUT_ASSIGNMENTS, "questionnaire")
TABLES = ("answers", "progressions", *WITHOUT_LABELS)
# The choices that a file's name does not mention.
USUAL = ("answers", "raw", "counted")


@dataclass
class Export:
    study: Study
    table: str = "answers"
    # By default raw, or adjudicated in a study that has nothing else.
    labels: str = ""
    include: str = "counted"

    def __post_init__(self) -> None:
        has_labels = self.table not in WITHOUT_LABELS
        if not self.labels:
            self.labels = default_labels(self.study) if has_labels else "raw"
        check_choice("table", self.table, TABLES)
        check_choice("labels", self.labels, LABELS)
        check_choice("include", self.include, standing.INCLUDE)
        if self.labels in COMBINED and self.include == "all":
            raise Refused(
                f"Only assignments that count go into {self.labels} labels. "
                "To include all, take raw labels."
            )
        if self.labels != "raw" and not has_labels:
            raise Refused(
                f"The table '{self.table}' holds no labels, so it has no {self.labels} form."
            )

    @property
    def name(self) -> str:
        words = [word for word in (self.table, self.labels, self.include) if word not in USUAL]
        if self.study.simulated:
            words.append("simulated")
        return "-".join([self.study.slug, *words])

    @property
    def candidates(self) -> QuerySet[Assignment]:
        if self.labels == "adjudicated":
            return self.study.assignments.filter(source=Assignment.Source.ADJUDICATED)
        return standing.raw_assignments(self.study)

    @property
    def assignments(self) -> QuerySet[Assignment]:
        return self.candidates if self.include == "all" else self.candidates.filter(COUNTED)

    def left_out(self) -> Counter[str]:
        return Counter() if self.include == "all" else standing.not_counted(self.candidates)

    def build(self) -> Table:
        if self.table in ABOUT_ASSIGNMENTS:
            return ABOUT_ASSIGNMENTS[self.table](self.assignments)
        if self.table == "questionnaire":
            people = self.study.annotators.filter(pk__in=self.assignments.values("annotator"))
            return questionnaire_table(self.study, people)
        if self.labels in COMBINED:
            chunks = self._consensus() if self.labels == "consensus" else self._combined()
            answers = Table(answer_kinds(self.study.protocol, self.labels), chunks)
        else:
            answers = answers_table(self.study, self.assignments)
        if self.table == "progressions":
            return progressions_table(answers, self.study.protocol)
        return answers

    def opinions(self) -> "Opinions":
        """All the answers, ready for the model of the annotators."""
        from results.exports.consensus import gather

        names = list(answer_kinds(self.study.protocol))
        chunks = answers_by_text(self.study, self.assignments)
        columns = (dict(zip(names, columns_of(chunk), strict=True)) for chunk in chunks)
        return gather(self.study.protocol, columns)

    def _consensus(self) -> Iterator[Chunk]:
        from results.exports.consensus import consensus_chunks

        names = list(answer_kinds(self.study.protocol, self.labels))
        yield from consensus_chunks(self.opinions(), names)

    def _combined(self) -> Iterator[Chunk]:
        protocol = self.study.protocol
        raw_columns = list(answer_kinds(protocol))
        as_row = itemgetter(*answer_kinds(protocol, self.labels))
        kept_lots = lots.kept(self.study)
        for chunk in answers_by_text(self.study, self.assignments):
            votes = records_of(raw_columns, chunk)
            rows = combine(votes, protocol.questions, self.labels, kept_lots, protocol.is_by_turns)
            yield list(map(as_row, rows))


def check_choice(name: str, chosen: str, known: Collection[str]) -> None:
    if chosen not in known:
        raise Refused(f"'{name}' is '{chosen}'. Use one of {', '.join(known)}.")


def default_labels(study: Study) -> str:
    if standing.raw_assignments(study).exists() or not study.assignments.exists():
        return "raw"
    return "adjudicated"
