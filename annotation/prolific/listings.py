"""A round's study on Prolific: publishing it, adding places, and keeping its state in step with the round's."""

from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from django.conf import settings
from django.utils import timezone

from annotation import history, pay, rounds, seats
from annotation.models import HOLDING, Round, Status
from annotation.prolific import records, tracking
from annotation.prolific.client import Client, Unreachable
from annotation.prolific.models import Listing, listing_of
from partwise.errors import Refused

STOPPED = ("COMPLETED", "AWAITING REVIEW")
# For each state that a round can call for: Prolific's action, and the states that it leads from.
TRANSITIONS = {
    "ACTIVE": ("START", ("PAUSED",)),
    "PAUSED": ("PAUSE", ("ACTIVE",)),
    "COMPLETED": ("STOP", ("ACTIVE", "PAUSED")),
}


class Quote(NamedTuple):
    """What a step costs, by Prolific's own calculator. `total` is the study's number of places afterwards."""

    places: int
    total: int
    reward: int
    cost: int
    balance: int | None
    currency: str

    @property
    def rewards(self) -> int:
        return self.places * self.reward

    @property
    def fees(self) -> int:
        return self.cost - self.rewards

    def check(self, confirmed: int) -> None:
        cost = pay.money(self.cost, self.currency)
        if confirmed != self.cost:
            raise Refused(f"The cost is {cost}, not {pay.money(confirmed, self.currency)}. Look at it again.")
        if self.balance is not None and self.balance < self.cost:
            held = pay.money(self.balance, self.currency)
            raise Refused(f"This costs {cost}, and the workspace has {held}. Add money on Prolific first.")


def required(round: Round) -> Listing:
    if listing := listing_of(round):
        return listing
    remedy = "Create its draft first." if settings.PROLIFIC_API_TOKEN else "That needs PROLIFIC_API_TOKEN."
    raise Refused(f"Round {round.number} has no study that Partwise manages on Prolific. {remedy}")


def server_is_local() -> bool:
    return urlsplit(settings.PARTWISE_URL).hostname in ("127.0.0.1", "localhost", "::1", "0.0.0.0")


def check_recruiting(round: Round) -> None:
    round.refresh_from_db()
    if round.status == Round.Status.CLOSED:
        raise Refused(f"Round {round.number} is closed. Open it again to recruit for it.")
    if round.study.simulated:
        raise Refused(f"The study '{round.study}' holds simulated answers. Create another study for real ones.")


def read_back(client: Client, listing: Listing) -> dict[str, Any]:
    """A draft can be edited on Prolific, and participants are promised what it says there. So the round follows."""
    study, round = client.get(listing.path), listing.round
    listing.change(
        status=records.plain_status(study.get("status")), places=study.get("total_available_places") or listing.places
    )
    terms = {
        "reward": int(study.get("reward") or round.reward),
        "minutes": int(study.get("estimated_completion_time") or round.minutes),
        "lease_minutes": study.get("maximum_allowed_time") or round.lease_minutes,
    }
    if any(getattr(round, name) != value for name, value in terms.items()):
        Round.objects.filter(pk=round.pk).update(**terms)
        vars(round).update(terms)
    return study


def quote(client: Client, listing: Listing, places: int, total: int) -> Quote:
    reward = listing.round.reward
    cost = client.post("/study-cost-calculator/", reward=reward, total_available_places=places).get("total_cost")
    if not isinstance(cost, int | float):
        raise Unreachable("Prolific did not say what this costs.")
    balance = client.get(f"/workspaces/{listing.workspace}/balance/").get("available_balance")
    return Quote(places, total, reward, round(cost), balance, listing.round.protocol.pay.currency)


def publishing_quote(round: Round) -> Quote:
    client, listing = Client(), required(round)
    read_back(client, listing)
    return quote(client, listing, listing.places, listing.places)


def publish(round: Round, cost: int, user: Any = None) -> None:
    """Open the round and publish its study, if `cost` is still what that costs. A repeat changes nothing."""
    client, listing = Client(), required(round)
    check_recruiting(round)
    if server_is_local():
        raise Refused(
            f"Participants cannot reach {settings.PARTWISE_URL}. Set PARTWISE_URL to the server's public address, "
            "then delete the draft and create it again."
        )
    study = read_back(client, listing)
    if listing.published:
        return
    if not (study.get("external_study_url") or "").startswith(round.entry_url):
        raise Refused(f"The draft does not lead to {round.entry_url}. Delete it, and create it again.")
    quote(client, listing, listing.places, listing.places).check(cost)
    rounds.open_round(round)
    listing.change(carried="ACTIVE", due_at=timezone.now())
    try:
        client.send("POST", f"{listing.path}transition/", {"action": "PUBLISH"})
    except Refused:
        # The answer may have been lost, or a second click may have been first.
        read_back(client, listing)
        if not listing.published:
            raise
    else:
        listing.change(status="PUBLISHING")
    note_spending(user, round, f"Published round {round.number} on Prolific", cost)
    with suppress(Refused):  # It has happened, whether or not Prolific answers again.
        read_back(client, listing)


def note_spending(user: Any, round: Round, what: str, cost: int) -> None:
    history.record(user, round.study, f"{what}, for {pay.money(cost, round.protocol.pay.currency)}.", round)


def wanted_state(round: Round) -> str:
    round.refresh_from_db(fields=["status"])
    if round.status == Round.Status.CLOSED:
        return "COMPLETED"
    # A late finisher fills a seat without using a place. Whoever took that place would only be turned away.
    unfinished = round.seats.count() > round.assignments.filter(status=Status.FINISHED).count()
    return "ACTIVE" if round.status == Round.Status.OPEN and unfinished else "PAUSED"


def carry_over(client: Client, listing: Listing) -> None:
    """Pause, resume or stop the study as the round calls for. The listing must have just been read back."""
    wanted = wanted_state(listing.round)
    action, sources = TRANSITIONS[wanted]
    resuming = wanted == "ACTIVE"
    if resuming and listing.carried == wanted:
        return
    if not resuming:
        listing.change(carried=wanted)
    # Prolific restarts a full study when a place comes free, so pausing and stopping are repeated. Resuming is not.
    if listing.status in sources:
        client.send("POST", f"{listing.path}transition/", {"action": action})
        read_back(client, listing)
    listing.change(carried=wanted)


def free_seats(round: Round) -> int:
    seats.expire_leases(round.study_id)
    return round.seats.filter(taken=False).count()


def open_places(listing: Listing) -> int:
    used = listing.round.submissions.exclude(status__in=(*records.VACATED, records.NOT_FOUND))
    return max(listing.places - used.count(), 0)


def missing_places(listing: Listing) -> int:
    """How many free seats Prolific will send nobody for, by what it last told us."""
    round = listing.round
    if round.status != Round.Status.OPEN or not listing.published:
        return 0
    # Someone who holds a place but no seat is about to consent, or to give the place back.
    undecided = round.submissions.filter(status__in=records.WORKING).exclude(assignment__status__in=HOLDING)
    wanted = free_seats(round) - undecided.count()
    # A stopped study starts again only if its places go up.
    return max(wanted - open_places(listing), int(wanted > 0 and listing.status in STOPPED))


def places_quote(round: Round) -> Quote:
    client, listing = Client(), required(round)
    check_recruiting(round)
    read_back(client, listing)
    tracking.refresh(client, listing)
    if round.status != Round.Status.OPEN or not listing.published:
        raise Refused("Places can be added only while the round is open and its study is published.")
    if not (missing := missing_places(listing)):
        raise Refused("Prolific has a place for every free seat already.")
    restarted = open_places(listing) if listing.status in STOPPED else 0
    return quote(client, listing, missing + restarted, listing.places + missing)


def add_places(round: Round, total: int, cost: int, user: Any = None) -> None:
    """Raise the places to `total`, as quoted. Prolific takes the new total, so a repeat adds none."""
    client, listing = Client(), required(round)
    check_recruiting(round)
    read_back(client, listing)
    if listing.places >= total:
        return
    quoted = places_quote(round)
    if quoted.total != total:
        raise Refused(f"The study now needs {quoted.total} places in all, not {total}. Look at it again.")
    quoted.check(cost)
    listing.change(due_at=timezone.now())
    try:
        client.send("PATCH", listing.path, {"total_available_places": total})
    except Unreachable:
        read_back(client, listing)
        if listing.places < total:
            raise
    listing.change(places=total)
    note_spending(user, round, f"Raised round {round.number} to {total} places on Prolific", cost)
    # More places restart a stopped study, and the round may have been closed during the call.
    with suppress(Refused):
        read_back(client, listing)
        carry_over(client, listing)
