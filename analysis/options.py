"""What a researcher can choose about a report."""

from dataclasses import dataclass

from annotation.protocols.schema import Protocol
from partwise.errors import Refused
from results.exports.choices import LABELS

from analysis import merges
from analysis.contents import StoredOptions

MARKED = "marked"
MOST_RESAMPLES = 5000
FEWEST_RESAMPLES = 200


@dataclass(frozen=True)
class ReportOptions:
    # Blank means raw, unless the study has only adjudicated labels.
    labels: str = ""
    experiencer: str = ""
    merge: str = ""
    resamples: int = 1000
    seed: int = 0

    def check(self, protocol: Protocol) -> None:
        if self.labels not in ("", *LABELS):
            raise Refused(f"The labels are '{self.labels}'. Choose one of {', '.join(LABELS)}.")
        if self.experiencer not in ("", *experiencers(protocol)):
            known = " or ".join(experiencers(protocol))
            remedy = f"Choose {known}, or none for everyone."
            raise Refused(f"This study has no experiencer '{self.experiencer}'. {remedy}")
        if self.resamples and not FEWEST_RESAMPLES <= self.resamples <= MOST_RESAMPLES:
            allowed = f"{FEWEST_RESAMPLES} to {MOST_RESAMPLES:,}"
            raise Refused(f"Choose {allowed} resamples, or 0 for no intervals.")
        if not 0 <= self.seed < 2**32:
            raise Refused("The seed is a whole number from 0 to 4,294,967,295.")
        merges.for_codebook(self.merge, protocol.codebook())

    def as_stored(self) -> StoredOptions:
        return {
            "labels": self.labels,
            "experiencer": self.experiencer,
            "merge": self.merge,
            "resamples": self.resamples,
            "seed": self.seed,
        }


def experiencers(protocol: Protocol) -> list[str]:
    """The protocol's subject, and where there are spans, all of those together."""
    if protocol.experiencers == "subject":
        return [protocol.subject]
    return [protocol.subject, MARKED]
