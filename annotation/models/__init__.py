"""The tables of a study. Django and the migrations look for them here."""

from annotation.models.annotators import Annotator, Assessment, Profile, Questionnaire
from annotation.models.answers import Answer, Check, Lot
from annotation.models.assignments import (
    COLLECTED,
    COMPLETED,
    COUNTED,
    HOLDING,
    MAY_CONTINUE,
    USABLE,
    Assignment,
    Status,
)
from annotation.models.rounds import Batch, Placement, Round, Seat
from annotation.models.studies import Entry, Study
from annotation.models.tokens import OUTCOMES, new_code, new_codes, new_pseudonym, new_token

__all__ = [
    "COLLECTED",
    "COMPLETED",
    "COUNTED",
    "HOLDING",
    "MAY_CONTINUE",
    "OUTCOMES",
    "USABLE",
    "Annotator",
    "Answer",
    "Assessment",
    "Assignment",
    "Batch",
    "Check",
    "Entry",
    "Lot",
    "Placement",
    "Profile",
    "Questionnaire",
    "Round",
    "Seat",
    "Status",
    "Study",
    "new_code",
    "new_codes",
    "new_pseudonym",
    "new_token",
]
