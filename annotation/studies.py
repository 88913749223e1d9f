"""Creating a study, and changing its protocol."""

import re
from typing import Any

from django.db import transaction

from annotation.models import Study
from annotation.protocols.loading import load_protocol
from corpora.models import Corpus
from partwise.errors import Refused

# What must be the same in all rounds, for their answers to form one table.
FROZEN_KEYS = ("questions", "pages", "subject", "experiencers")


def get_study(slug: str) -> Study:
    study = Study.objects.filter(slug=slug).first()
    if study is None:
        known = ", ".join(Study.objects.order_by("slug").values_list("slug", flat=True)[:20]) or "none yet"
        raise Refused(f"There is no study '{slug}'. Studies: {known}.")
    return study


@transaction.atomic
def create_study(slug: str, corpus: Corpus, protocol_source: str, user: Any = None) -> Study:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,49}", slug):
        raise Refused(f"'{slug}' cannot name a study. Use up to 50 letters, digits, hyphens and underscores.")
    load_protocol(protocol_source)
    study, created = Study.objects.get_or_create(
        slug=slug, defaults={"corpus": corpus, "protocol_source": protocol_source}
    )
    if not created:
        raise Refused(f"A study named '{slug}' exists already. Choose another name.")
    if user is not None:
        study.members.add(user)
    return study


def lock(study_id: int) -> Study:
    """Serialise, until the transaction ends, everything that changes a study's plan, protocol or seats."""
    return Study.objects.select_for_update(no_key=True).get(pk=study_id)


@transaction.atomic
def update_protocol(study: Study, protocol_source: str) -> None:
    """Rounds that have opened keep the protocol that they opened with. Later ones take this."""
    new, old = load_protocol(protocol_source), lock(study.pk).protocol
    frozen = [key for key in FROZEN_KEYS if getattr(new, key) != getattr(old, key)]
    if frozen and (study.rounds.filter(opened_at__isnull=False).exists() or study.assignments.exists()):
        raise Refused(
            f"{frozen[0]}: this cannot change, because the study has opened or holds answers. "
            "Wording and settings can still change for later rounds. For other questions, create a new study."
        )
    planned = [key for key in ("experiencers", "pay", "lease_minutes") if getattr(new, key) != getattr(old, key)]
    if planned and study.rounds.filter(opened_at__isnull=True).exists():
        raise Refused(f"{planned[0]}: the plan was made with the old value. Discard the plan first, then plan again.")
    study.protocol_source = protocol_source
    study.save(update_fields=["protocol_source"])


def admit(study: Study, *, simulated: bool) -> None:
    """Note that real or simulated answers enter a study, which must be locked. It never holds both."""
    if study.simulated is None:
        study.simulated = simulated
        study.save(update_fields=["simulated"])
    elif study.simulated != simulated:
        held, other = ("simulated", "real") if study.simulated else ("real", "simulated")
        raise Refused(f"The study '{study}' holds {held} answers. Create another study for {other} ones.")
