"""Pausing, resuming and stopping the study as its round calls for."""

from typing import NamedTuple

from django.utils import timezone

from annotation.models import Round, Status
from recruiting.prolific.calls import lifecycle
from recruiting.prolific.calls.client import Client
from recruiting.prolific.models import Action, Kind, Listing, State
from recruiting.prolific.readings import mirror
from recruiting.prolific.study import places


class Transition(NamedTuple):
    kind: Kind
    # Prolific's name for it.
    name: str
    leads_from: tuple[str, ...]


# By the state that a round calls for.
TRANSITIONS = {
    "ACTIVE": Transition(Kind.RESUME, "START", leads_from=("PAUSED",)),
    "PAUSED": Transition(Kind.PAUSE, "PAUSE", leads_from=("ACTIVE",)),
    "COMPLETED": Transition(Kind.STOP, "STOP", leads_from=("ACTIVE", "PAUSED")),
}


def wanted_state(listing: Listing) -> str:
    round = listing.round
    round.refresh_from_db(fields=["status"])
    if round.status == Round.Status.CLOSED:
        return "COMPLETED"
    if round.status != Round.Status.OPEN or not has_unfinished_seats(round):
        return "PAUSED"
    # Places cannot be taken away, so only a pause keeps people from those without a seat.
    counted = places.count(listing)
    return "PAUSED" if counted.open and not counted.seats else "ACTIVE"


def has_unfinished_seats(round: Round) -> bool:
    return round.seats.count() > round.assignments.filter(status=Status.FINISHED).count()


def is_due(listing: Listing, wanted: str) -> bool:
    """Prolific restarts a full study when a place comes free, so pausing and stopping repeat."""
    if wanted == "ACTIVE" and listing.carried == "ACTIVE":
        return False  # If it is paused, someone did that on Prolific's site.
    return listing.status in TRANSITIONS[wanted].leads_from


def is_behind(listing: Listing) -> bool:
    return is_due(listing, wanted_state(listing))


def carry_over(client: Client, listing: Listing) -> None:
    """The listing must have just been read back."""
    round = listing.round
    with lifecycle.deciding(round):
        if not listing.reload() or not listing.published:
            return
        wanted = wanted_state(listing)
        if not is_due(listing, wanted):
            # A pause made on Prolific becomes ours to lift only if a researcher has paused the
            # round here too, and not because the round happens to be full.
            if wanted == "ACTIVE" or round.status != Round.Status.OPEN:
                listing.change(carried=wanted)
            return
        transition = TRANSITIONS[wanted]
        action = intend(round, transition.kind)
    send_transition(client, listing, action, transition.name, leads_to=wanted)


def intend(round: Round, kind: Kind) -> Action:
    """Every poll tries again, so a run of refusals shares one row."""
    last = round.actions.filter(submission=None, payout=None).order_by("pk").last()
    if last and last.kind == kind and last.state == State.REFUSED:
        lifecycle.move(last, State.INTENDED, expires_at=timezone.now() + lifecycle.IN_FLIGHT)
    return lifecycle.intend(round, kind)


def send_transition(
    client: Client, listing: Listing, action: Action, name: str, leads_to: str
) -> None:
    lifecycle.carry_out(
        action,
        call=lambda: client.send("POST", f"{listing.path}transition/", {"action": name}),
        learn=lambda _: mirror.store_change(listing, status=leads_to),
        look=lambda: mirror.read_back(client, listing),
    )
