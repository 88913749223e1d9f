"""Creating a study, and changing its protocol."""

import re
from collections.abc import Sequence

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Max, QuerySet
from django.dispatch import Signal

from annotation import history
from annotation.models import Round, Study
from annotation.planning import pay
from annotation.protocols.loading import load_protocol
from annotation.protocols.schema import Protocol
from corpora.models import Corpus
from partwise.errors import Refused
from partwise.prepared import prepared

# What must be the same in all rounds, for their answers to form one table.
FROZEN_KEYS = ("questions", "questionnaire", "pages", "subject", "experiencers")
# What a plan depends on.
PLANNED_KEYS = ("experiencers", "pay", "lease_minutes", "recruiting", "batches_per_person")
OPENED = (
    "The study has opened or holds answers, and all its answers must form one table. "
    "To ask or recruit differently, create a new study from this one."
)
PLANNED = "The plan was made with these values. Discard the plan first, then plan again."
# Sent with `round`, before its minutes and reward change. A receiver may refuse.
repricing = Signal()


def get_study(slug: str) -> Study:
    study = Study.objects.filter(slug=slug).first()
    if study is None:
        known = ", ".join(Study.objects.order_by("slug").values_list("slug", flat=True)[:20])
        raise Refused(f"There is no study '{slug}'. Studies: {known or 'none yet'}.")
    return study


@transaction.atomic
def create_study(
    slug: str, corpus: Corpus, protocol_source: str, user: User | None = None
) -> Study:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,49}", slug):
        raise Refused(
            f"'{slug}' cannot name a study. Use up to 50 letters, digits, hyphens and underscores."
        )
    load_protocol(protocol_source).check_columns()
    # A corpus that is being deleted is still in its table.
    if not Corpus.objects.select_for_update(no_key=True).filter(pk=corpus.pk).first():
        raise Refused(f"The corpus '{corpus}' has just been deleted.")
    fields = {"corpus": corpus, "protocol_source": protocol_source}
    study, created = Study.objects.get_or_create(slug=slug, defaults=fields)
    if not created:
        raise Refused(f"A study named '{slug}' exists already. Choose another name.")
    if user is not None:
        study.members.add(user)
    history.record(user, study, "Created the study.")
    return study


def lock(study_id: int) -> Study:
    """Until the transaction ends, whatever else changes its plan, protocol or seats has to wait."""
    for study in locked(study_id):
        return study
    raise Study.DoesNotExist


@prepared
def locked(study_id: int) -> QuerySet[Study]:
    return Study.objects.select_for_update(no_key=True).filter(pk=study_id)


def study_scope(study_id: int) -> str:
    """For partwise.heavy: a study's imports, plans, erasures and deletions take turns."""
    return f"study {study_id}"


def has_opened(study: Study) -> bool:
    return study.rounds.filter(opened_at__isnull=False).exists()


def has_begun(study: Study) -> bool:
    """Whether it has opened, or holds answers that were imported or simulated."""
    return has_opened(study) or study.assignments.exists()


def frozen_keys(study: Study) -> dict[str, str]:
    """The protocol's keys that cannot change now, each with the reason."""
    reasons: dict[str, str] = {}
    if study.rounds.filter(opened_at__isnull=True).exists():
        reasons |= dict.fromkeys(PLANNED_KEYS, PLANNED)
    if has_opened(study):
        reasons["recruiting"] = OPENED
    if has_begun(study):
        reasons |= dict.fromkeys(FROZEN_KEYS, OPENED)
    return reasons


@transaction.atomic
def update_protocol(study: Study, protocol_source: str, user: User | None = None) -> list[Round]:
    """Rounds that have opened keep the protocol that they opened with. Later ones take this.

    Returns the rounds whose minutes and reward have changed with it, for `new_terms`.
    """
    new = load_protocol(protocol_source)
    stored = lock(study.pk)
    old = stored.protocol
    check_change(study, old, new)
    study.protocol_source = protocol_source
    if protocol_source == stored.protocol_source:
        return []
    study.save(update_fields=["protocol_source"])
    repriced = reprice(study, old, new)
    history.record(user, study, f"Changed the protocol. {new_terms(repriced)}".strip())
    return repriced


def check_change(study: Study, old: Protocol, new: Protocol) -> None:
    for key, reason in frozen_keys(study).items():
        if getattr(new, key) != getattr(old, key):
            raise Refused(f"{key}: this cannot change. {reason}")
    if (new.questions, new.questionnaire) != (old.questions, old.questionnaire):
        new.check_columns()


def reprice(study: Study, old: Protocol, new: Protocol) -> list[Round]:
    """Practice, gold texts and reading time are work, so rounds that will ask for it must pay."""
    changed: list[Round] = []
    unopened = study.rounds.filter(opened_at__isnull=True).annotate(work=Max("batches__work"))
    for round in unopened.order_by("number"):
        terms = pay.terms_for(new, round.work)
        if terms != pay.terms_for(old, round.work):
            repricing.send(Round, round=round)
            round.minutes, round.reward, round.lease_minutes = terms
            round.save(update_fields=terms._fields)
            changed.append(round)
    return changed


def new_terms(repriced: Sequence[Round]) -> str:
    """What the researcher must be told of time and pay, if anything."""
    if not repriced:
        return ""
    if not repriced[0].recruiter.pays:
        return " ".join(f"{new_minutes(round)}." for round in repriced)
    sentences = ["The time and the reward of planned rounds have changed."]
    for round in repriced:
        reward = pay.money(round.reward, round.protocol.pay.currency)
        sentences.append(f"{new_minutes(round)} and pays {reward} a seat.")
    sentences.append(
        "If you have already entered the old figures where you recruit, change them there."
    )
    return " ".join(sentences)


def new_minutes(round: Round) -> str:
    return f"Round {round.number} now takes {round.minutes} minutes"


def admit(study: Study, *, simulated: bool) -> None:
    """Note that real or simulated answers enter a locked study. It never holds both."""
    if study.simulated != simulated:
        check_admits(study, simulated=simulated)
        study.simulated = simulated
        study.save(update_fields=["simulated"])


def check_admits(study: Study, *, simulated: bool) -> None:
    if study.simulated == simulated:
        return
    if study.simulated is not None:
        held, other = ("simulated", "real") if study.simulated else ("real", "simulated")
        raise Refused(
            f"The study '{study}' holds {held} answers. Create another study for {other} ones."
        )
    if simulated and has_opened(study):
        raise Refused(
            f"A round of '{study}' has been opened to real people, and simulated answers would "
            "shut them out. Create another study on the same corpus for simulated ones."
        )
