"""What a researcher can choose about a report."""

from dataclasses import dataclass

from django.db.models import Count

from analysis.contents import StoredOptions
from annotation.models import Answer, Study
from annotation.protocols import merges
from partwise.errors import Refused
from results.exports.choices import LABELS

MARKED = "marked"
MOST_RESAMPLES = 5000
FEWEST_RESAMPLES = 200
NARROWEST = 0.01
# Speakers, in a list to choose from and in a message.
OFFERED_AT_MOST = 200
NAMED_AT_MOST = 5


@dataclass(frozen=True)
class ReportOptions:
    # Blank means raw, unless the study has only adjudicated labels.
    labels: str = ""
    experiencer: str = ""
    # Blank means the study's own.
    merge: str = ""
    resamples: int = 1000
    seed: int = 0
    # Of the interval of alpha that the planner aims for.
    width: float = 0.1

    def check(self, study: Study) -> None:
        if self.labels not in ("", *LABELS):
            raise Refused(f"The labels are '{self.labels}'. Choose one of {', '.join(LABELS)}.")
        if self.experiencer and not has_experiencer(study, self.experiencer):
            known = " or ".join(experiencers(study)[:NAMED_AT_MOST]) or "a speaker who was rated"
            remedy = f"Choose {known}, or none for everyone."
            raise Refused(f"This study has no experiencer '{self.experiencer}'. {remedy}")
        if self.resamples and not FEWEST_RESAMPLES <= self.resamples <= MOST_RESAMPLES:
            allowed = f"{FEWEST_RESAMPLES} to {MOST_RESAMPLES:,}"
            raise Refused(f"Choose {allowed} resamples, or 0 for no intervals.")
        if not 0 <= self.seed < 2**32:
            raise Refused("The seed is a whole number from 0 to 4,294,967,295.")
        if not NARROWEST <= self.width <= 1:
            raise Refused(f"The width of the interval to plan for is from {NARROWEST} to 1.")
        merges.for_codebook(self.merge, study.protocol.codebook())

    def as_stored(self) -> StoredOptions:
        return {
            "labels": self.labels,
            "experiencer": self.experiencer,
            "merge": self.merge,
            "resamples": self.resamples,
            "seed": self.seed,
            "width": self.width,
        }


def experiencers(study: Study) -> list[str]:
    """Those to offer: the subject and all spans together, or the speakers who were rated most."""
    protocol = study.protocol
    if protocol.is_by_turns:
        speakers = Answer.objects.filter(assignment__study=study).values_list("experiencer")
        ranked = speakers.annotate(answers=Count("pk")).order_by("-answers", "experiencer")
        return [name for name, _ in ranked[:OFFERED_AT_MOST]]
    if protocol.experiencers == "subject":
        return [protocol.subject]
    return [protocol.subject, MARKED]


def has_experiencer(study: Study, name: str) -> bool:
    if not study.protocol.is_by_turns:
        return name in experiencers(study)
    # PostgreSQL raises an error at a NUL, which no name holds.
    answers = Answer.objects.filter(assignment__study=study, experiencer=name)
    return "\0" not in name and answers.exists()
