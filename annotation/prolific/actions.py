"""A researcher's steps that a job carries on from. The admin and the API both call these."""

from collections.abc import Collection
from typing import Any

from annotation.models import Round
from annotation.prolific import decisions, listings, payouts, syncing
from annotation.prolific.client import Client
from annotation.prolific.models import Payout


def refresh(round: Round) -> None:
    syncing.look(Client(), listings.required(round))
    syncing.sync_soon(round)


def approve(round: Round, submissions: Collection[int], user: Any = None) -> int:
    count = decisions.approve(round, submissions, user)
    syncing.sync_soon(round)
    return count


def confirm_payout(payout: Payout, cost: int, user: Any = None) -> None:
    payouts.confirm(payout, cost, user)
    syncing.sync_soon(payout.round)
