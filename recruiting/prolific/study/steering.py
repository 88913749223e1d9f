"""Pausing, resuming and stopping the study as its round calls for."""

from django.utils import timezone

from annotation.models import Round, Status
from recruiting.prolific.calls import lifecycle
from recruiting.prolific.calls.client import Client
from recruiting.prolific.models import Action, Kind, Listing, State
from recruiting.prolific.readings import mirror
from recruiting.prolific.study import places

# For each state that a round can call for: our action, Prolific's name for it, and the states that it leads from.
TRANSITIONS = {
    "ACTIVE": (Kind.RESUME, "START", ("PAUSED",)),
    "PAUSED": (Kind.PAUSE, "PAUSE", ("ACTIVE",)),
    "COMPLETED": (Kind.STOP, "STOP", ("ACTIVE", "PAUSED")),
}


def wanted_state(listing: Listing) -> str:
    round = listing.round
    round.refresh_from_db(fields=["status"])
    if round.status == Round.Status.CLOSED:
        return "COMPLETED"
    if round.status != Round.Status.OPEN or not has_unfinished_seats(round):
        return "PAUSED"
    # Places cannot be taken away. A pause is the only way to keep people from those that have no seat behind them.
    counted = places.count(listing)
    return "PAUSED" if counted.open and not counted.seats else "ACTIVE"


def has_unfinished_seats(round: Round) -> bool:
    return round.seats.count() > round.assignments.filter(status=Status.FINISHED).count()


def is_due(listing: Listing, wanted: str) -> bool:
    """Prolific restarts a full study when a place comes free, so pausing and stopping are repeated. Resuming is not."""
    *_, sources = TRANSITIONS[wanted]
    return listing.status in sources and not (wanted == listing.carried == "ACTIVE")


def is_behind(listing: Listing) -> bool:
    return is_due(listing, wanted_state(listing))


def carry_over(client: Client, listing: Listing) -> None:
    """The listing must have just been read back."""
    round = listing.round
    with lifecycle.deciding(round):
        if not listing.reload() or not listing.published:
            return
        wanted = wanted_state(listing)
        kind, transition, _ = TRANSITIONS[wanted]
        if not is_due(listing, wanted):
            # A pause made on Prolific becomes ours to lift only if a researcher has paused the round here too.
            if wanted == "ACTIVE" or round.status != Round.Status.OPEN:
                listing.change(carried=wanted)
            return
        action = intend(round, kind)
    lifecycle.carry_out(
        action,
        call=lambda: client.send("POST", f"{listing.path}transition/", {"action": transition}),
        learn=lambda _: mirror.store_change(listing, status=wanted),
        look=lambda: mirror.read_back(client, listing),
    )


def intend(round: Round, kind: Kind) -> Action:
    """Every poll tries again, so a run of refusals shares one row."""
    last = round.actions.filter(submission=None, payout=None).order_by("pk").last()
    if last and (last.kind, last.state) == (kind, State.REFUSED):
        lifecycle.move(last, State.INTENDED, expires_at=timezone.now() + lifecycle.IN_FLIGHT)
    return lifecycle.intend(round, kind)
