"""A researcher's steps that a job carries on from. The admin and the API both call these."""

from collections.abc import Collection
from typing import Any

from django.db import transaction

from annotation.models import Round
from recruiting.prolific.calls.client import Client
from recruiting.prolific.following import syncing
from recruiting.prolific.models import Payout, listing_of
from recruiting.prolific.paying import decisions, payouts
from recruiting.prolific.readings import tracking
from recruiting.prolific.study import spending

# Each takes a call, and the researcher is waiting.
BONUS_READS = 40


def refresh(round: Round) -> int:
    """Returns how many people's bonuses are left for the job to read."""
    client, listing = Client(), listing_of(round, unconfirmed=True) or spending.required(round)
    if not syncing.look(client, listing):
        return 0
    tracking.finishers(round).update(bonuses_due=True)
    try:
        tracking.read_bonuses(client, round, BONUS_READS)
    finally:
        syncing.sync_soon(round)
    return tracking.finishers(round).filter(bonuses_due=True).count()


@transaction.atomic
def approve(round: Round, submissions: Collection[int], user: Any = None, **conditions: bool) -> int:
    count = decisions.approve(round, submissions, user, **conditions)
    syncing.sync_soon(round)
    return count


@transaction.atomic
def confirm_payout(payout: Payout, cost: int, user: Any = None) -> None:
    payouts.confirm(payout, cost, user)
    syncing.sync_soon(payout.round)
