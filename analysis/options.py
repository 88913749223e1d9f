"""What a researcher can choose about a report."""

from dataclasses import dataclass

from analysis import merges
from annotation.protocols.schema import Protocol
from partwise.errors import Refused
from results.exports.choices import LABELS

MARKED = "marked"
MOST_RESAMPLES = 5000
FEWEST_RESAMPLES = 200


@dataclass(frozen=True)
class ReportOptions:
    labels: str = ""
    """Blank means raw, unless the study has only adjudicated labels."""
    experiencer: str = ""
    merge: str = ""
    resamples: int = 1000
    seed: int = 0

    def check(self, protocol: Protocol) -> None:
        if self.labels not in ("", *LABELS):
            raise Refused(f"The labels are '{self.labels}'. Choose one of {', '.join(LABELS)}.")
        if self.experiencer not in ("", *experiencers(protocol)):
            known = " or ".join(experiencers(protocol))
            raise Refused(f"This study has no experiencer '{self.experiencer}'. Choose {known}, or none for everyone.")
        if self.resamples and not FEWEST_RESAMPLES <= self.resamples <= MOST_RESAMPLES:
            raise Refused(f"Choose {FEWEST_RESAMPLES} to {MOST_RESAMPLES:,} resamples, or 0 for no intervals.")
        if not 0 <= self.seed < 2**32:
            raise Refused("The seed is a whole number from 0 to 4,294,967,295.")
        merges.for_codebook(self.merge, protocol.codebook())


def experiencers(protocol: Protocol) -> list[str]:
    """The protocol's subject, and where there are spans, all of those together."""
    return [protocol.subject] if protocol.experiencers == "subject" else [protocol.subject, MARKED]
