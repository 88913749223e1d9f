"""What to look at before a round opens. None of it stops anyone."""

import hashlib
import re
from functools import cache
from ipaddress import ip_address
from typing import NamedTuple
from urllib.parse import urlsplit

from django.conf import settings
from django.urls import reverse

from annotation.models import Round, Study
from annotation.planning import pay
from annotation.protocols.loading import PRESETS, load_protocol, preset
from annotation.protocols.wording import Wording
from corpora.models import Text

FREEZES = (
    "Opening freezes this round's texts and its copy of the protocol. For the whole study, it "
    "freezes the questions, the questionnaire, the pages, who is rated and how you recruit. "
    "Wording, checks and pay can still change for later rounds."
)
# An e-mail address, a web address or a telephone number.
CONTACT = re.compile(r"\w@\w[\w-]*\.\w|https?://\w|www\.\w|(?:\d[ ()/.-]{0,2}){8}")
PRIVATE_ENDINGS = (".localhost", ".local", ".internal", ".lan", ".home.arpa")


class Point(NamedTuple):
    name: str
    is_met: bool
    # How things stand. If the point is not met, the advice says what to do, and where.
    finding: str
    advice: str = ""
    action: str = ""
    url: str = ""

    @property
    def notice(self) -> str:
        return f"{self.finding} {self.advice}"


def checklist(round: Round) -> list[Point]:
    checks = (consent, contact, address, review, fair_pay, previewed)
    return [point for check in checks if (point := check(round))]


def notices(round: Round) -> list[str]:
    """For a command or the API to pass on. A round that has opened before has none."""
    if round.opened_at is not None:
        return []
    return [point.notice for point in checklist(round) if not point.is_met] + [FREEZES]


def editor_url(round: Round, tab: str) -> str:
    return f"{reverse('study_protocol', args=[round.study.slug])}?tab={tab}"


@cache
def our_consents() -> set[str]:
    wordings = [Wording(), *(load_protocol(preset(name)).wording for name in PRESETS)]
    return {wording.consent.strip() for wording in wordings}


def consent(round: Round) -> Point:
    wording = round.protocol.wording
    words = wording.consent.strip()
    if words and "consent" in wording.model_fields_set and words not in our_consents():
        return Point("consent", True, "The consent is in your own words.")
    return Point(
        "consent",
        False,
        "The consent is still the preset's." if words else "The consent is empty.",
        "Make it, and the welcome above it, say what your ethics approval says.",
        "Edit the consent",
        editor_url(round, "welcome"),
    )


def contact(round: Round) -> Point:
    wording = round.protocol.wording
    if CONTACT.search(f"{wording.welcome}\n{wording.consent}"):
        return Point("contact", True, "The welcome says how to reach you.")
    return Point(
        "contact",
        False,
        "No contact is given.",
        "Put your name and an e-mail address, a web address or a telephone number in the welcome.",
        "Edit the welcome",
        editor_url(round, "welcome"),
    )


def address(round: Round) -> Point:
    """From the address's form alone. Nothing is sent to it."""
    url = settings.PARTWISE_URL
    host = urlsplit(url).hostname or ""
    try:
        is_public = ip_address(host).is_global
    except ValueError:
        is_public = "." in host and not host.endswith(PRIVATE_ENDINGS)
    if is_public:
        return Point("address", True, f"The address {url} looks public.")
    return Point(
        "address",
        False,
        f"Participants cannot reach {url} from outside this computer or its network.",
        "Set PARTWISE_URL to the server's public address, and start the server again.",
    )


def review(round: Round) -> Point:
    texts = Text.objects.filter(placements__batch__round=round)
    unread = texts.exclude(status=Text.Status.ACCEPTED).count()
    if not unread:
        return Point("review", True, "Every text of this round has been reviewed and accepted.")
    return Point(
        "review",
        False,
        f"Texts that nobody has accepted in the review: {unread:,} of {texts.count():,}.",
        "They may be badly split or upsetting, and cannot be corrected once the round opens.",
        "Review the texts",
        reverse("admin:corpora_review", args=[round.study.corpus_id]),
    )


def fair_pay(round: Round) -> Point | None:
    currency = round.protocol.pay.currency
    minimum = round.recruiter.minimum_rate(currency)
    if not minimum:
        return None
    hourly = pay.money(round.reward * 60 / round.minutes, currency)
    lowest = pay.money(minimum * 100, currency)
    if round.reward >= pay.reward_for(round.minutes, minimum):
        return Point("pay", True, f"The pay is {hourly} an hour, and the minimum is {lowest}.")
    return Point(
        "pay",
        False,
        f"The pay of {hourly} an hour is under the minimum of {lowest}.",
        "Discard the plan, raise the hourly rate in the protocol, and plan again.",
        "Go to the plan",
        reverse("study", args=[round.study.slug]),
    )


def previewed(round: Round) -> Point:
    study = round.study
    if study.previewed == digest_of(study):
        return Point("preview", True, "This version of the protocol has been previewed.")
    finding = "Nobody has previewed the study yet."
    if study.previewed:
        finding = "The protocol has changed since its last preview."
    return Point(
        "preview",
        False,
        finding,
        "Go through it once as an annotator would.",
        "Preview it",
        f"{reverse('study_preview', args=[study.slug])}?round={round.number}",
    )


def note_preview(study: Study) -> None:
    if study.previewed != (digest := digest_of(study)):
        Study.objects.filter(pk=study.pk).update(previewed=digest)


def digest_of(study: Study) -> str:
    """Of what the protocol says, so that a new comment calls for no new preview."""
    said = study.protocol.model_dump_json(exclude_defaults=True)
    return hashlib.sha256(said.encode()).hexdigest()
