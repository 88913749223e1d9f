"""What an import did, and what the researcher is told of it."""

from dataclasses import dataclass, field

from django.template.defaultfilters import pluralize

from annotation.models import Study


@dataclass
class Outcome:
    study: Study
    added: int = 0
    # Answers that the study held already.
    known: int = 0
    # Rows that were left out.
    blank: int = 0
    repeated: int = 0
    erased: int = 0
    # Added answers that belong to excluded work.
    excluded: int = 0
    # The text's id for each answer that was added to a dropped or rejected text.
    on_dropped_texts: list[str] = field(default_factory=list)
    unknown_columns: list[str] = field(default_factory=list)
    is_adjudicated: bool = False
    has_ids: bool = False

    @property
    def message(self) -> str:
        added = f"Added {self.added:,} answer{pluralize(self.added)} to {self.study}."
        return f"{added} {self.known:,} were there already." if self.known else added

    @property
    def notices(self) -> list[str]:
        notices = []
        if self.unknown_columns:
            names = ", ".join(name[:40] for name in self.unknown_columns[:30])
            notices.append(f"These columns match no question, and were left out: {names}.")
        counts = {
            "Rows with no answer, left out": self.blank,
            "Rows that repeat an earlier one, left out": self.repeated,
            "Rows of annotators whose answers were erased, left out": self.erased,
            "Answers that belong to work that you excluded, and so do not count": self.excluded,
        }
        notices += [f"{what}: {count:,}." for what, count in counts.items() if count]
        if self.is_adjudicated:
            notices.append(
                "These are adjudicated labels. "
                "Beside raw ones, they export only when you choose them."
            )
        if self.has_ids:
            notices.append("Annotators named by a Prolific ID appear under a pseudonym.")
        if self.on_dropped_texts:
            some = list(dict.fromkeys(self.on_dropped_texts))[:5]
            notices.append(
                "Answers for texts that the corpus has dropped or rejected: "
                f"{len(self.on_dropped_texts):,}, such as those for {', '.join(some)}. "
                "They are stored, and count like any others."
            )
        return notices
