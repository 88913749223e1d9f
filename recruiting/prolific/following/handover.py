"""A researcher's steps that the job carries on from. The admin and the API both call these."""

from collections.abc import Collection

from django.contrib.auth.models import User
from django.db import transaction

from annotation.models import Round
from recruiting.prolific.calls.client import Client
from recruiting.prolific.following import syncing
from recruiting.prolific.models import Payout, listing_of, required_listing
from recruiting.prolific.paying import approvals, payouts
from recruiting.prolific.readings import tracking

# Each takes a call, and the researcher is waiting.
BONUS_READS = 40


def refresh(round: Round) -> int:
    """Returns how many people's bonuses are left for the job to read."""
    client = Client()
    listing = listing_of(round, unconfirmed=True) or required_listing(round)
    if not syncing.look(client, listing):
        return 0
    tracking.finishers(round).update(bonuses_due=True)
    try:
        tracking.read_bonuses(client, round, BONUS_READS)
    finally:
        syncing.sync_soon(round)
    return tracking.finishers(round).filter(bonuses_due=True).count()


def approve(
    round: Round,
    submissions: Collection[int],
    user: User | None = None,
    *,
    only_payable: bool = False,
    despite_bonus: bool = False,
) -> int:
    count = approvals.approve(
        round, submissions, user, only_payable=only_payable, despite_bonus=despite_bonus
    )
    syncing.sync_soon(round)
    return count


@transaction.atomic
def confirm_payout(payout: Payout, cost: int, user: User | None = None) -> None:
    """In one transaction, so that the decision is not stored without the job that sends it."""
    payouts.confirm(payout, cost, user)
    syncing.sync_soon(payout.round)
