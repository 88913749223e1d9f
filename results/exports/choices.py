"""What can be exported. The command, the admin, the API and frozen datasets all come through here."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from operator import itemgetter

from django.db.models import QuerySet

from annotation.models import COUNTED, Assignment, Study
from annotation.protocols.schema import Protocol
from annotation.review import standing
from partwise.errors import Refused
from results.exports.answers import answer_kinds, answers_by_text, answers_table
from results.exports.assignments import assignments_table, checks_table, feedback_table
from results.exports.labels import ADDED, combine
from results.exports.progressions import progressions_table
from results.exports.table import Chunk, Kind, Row, Table

LABELS = {
    "raw": "Every annotator's own answers",
    "majority": "The majority's answer for each part",
    "confident": "The most confident annotator's progression for each text",
    "adjudicated": "The progressions that researchers settled on",
}
COMBINED = ("majority", "confident")
ABOUT_ASSIGNMENTS = {"assignments": assignments_table, "checks": checks_table, "feedback": feedback_table}
TABLES = ("answers", "progressions", *ABOUT_ASSIGNMENTS)


@dataclass
class Export:
    study: Study
    table: str = "answers"
    # By default raw, or adjudicated in a study that has nothing else.
    labels: str = ""
    include: str = "counted"

    def __post_init__(self) -> None:
        self.labels = self.labels or ("raw" if self.table in ABOUT_ASSIGNMENTS else default_labels(self.study))
        for name, known in [("table", TABLES), ("labels", LABELS), ("include", standing.INCLUDE)]:
            if getattr(self, name) not in known:
                raise Refused(f"'{name}' is '{getattr(self, name)}'. Use one of {', '.join(known)}.")
        if self.labels in COMBINED and self.include == "all":
            raise Refused(f"Only assignments that count go into {self.labels} labels. To include all, take raw labels.")
        if self.labels != "raw" and self.table in ABOUT_ASSIGNMENTS:
            raise Refused(f"The table '{self.table}' holds no labels, so it has no {self.labels} form.")

    @property
    def name(self) -> str:
        chosen = [word for word in (self.table, self.labels, self.include) if word not in ("answers", "raw", "counted")]
        return "-".join([self.study.slug, *chosen, *["simulated"] * bool(self.study.simulated)])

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
        if self.labels in COMBINED:
            protocol, chunks = self.study.protocol, answers_by_text(self.study, self.assignments)
            answers = Table(kinds_for(protocol, self.labels), combined(protocol, self.labels, chunks))
        else:
            answers = answers_table(self.study, self.assignments)
        return progressions_table(answers) if self.table == "progressions" else answers


def default_labels(study: Study) -> str:
    return "adjudicated" if not standing.raw_assignments(study).exists() and study.assignments.exists() else "raw"


def kinds_for(protocol: Protocol, labels: str) -> dict[str, Kind]:
    return answer_kinds(protocol) | (ADDED if labels in COMBINED else {})


def combined(protocol: Protocol, labels: str, chunks: Iterable[Chunk]) -> Iterator[list[Row]]:
    kinds, as_row = answer_kinds(protocol), itemgetter(*kinds_for(protocol, labels))
    for chunk in chunks:
        yield list(map(as_row, combine(Table(kinds, iter([chunk])).records(), protocol.questions, labels)))
