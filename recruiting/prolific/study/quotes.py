"""What publishing and adding places cost, by Prolific's own figures."""

from typing import NamedTuple

from annotation.planning import pay
from partwise.errors import Refused
from recruiting.prolific.calls.client import Client, Unreachable
from recruiting.prolific.models import Listing


class Quote(NamedTuple):
    """Sums are pence or cents."""

    # The places that it pays for, and the study's number of places afterwards.
    places: int
    total: int
    reward: int
    cost: int
    balance: int | None
    currency: str
    # The places that will have no seat behind them.
    spare: int = 0
    # Those that may come back through a return.
    returning: int = 0

    @property
    def rewards(self) -> int:
        return self.places * self.reward

    @property
    def fees(self) -> int:
        return self.cost - self.rewards

    def check(self, confirmed: int) -> None:
        cost = pay.money(self.cost, self.currency)
        if confirmed != self.cost:
            shown = pay.money(confirmed, self.currency)
            raise Refused(f"The cost is {cost}, not {shown}. Look at it again.")
        if self.balance is not None and self.balance < self.cost:
            held = pay.money(self.balance, self.currency)
            raise Refused(
                f"This costs {cost}, and the workspace has {held}. Add money on Prolific first."
            )


def for_draft(client: Client, listing: Listing) -> Quote:
    """The study's own projected cost."""
    answer = client.get(f"{listing.path}cost/", is_projected="true")
    cost, parts = answer.get("total_cost"), answer.get("rewards")
    if cost is None and isinstance(parts, dict):
        # The pay, the fee, the tax and any extras.
        amounts = [part.get("amount") for part in parts.values() if isinstance(part, dict)]
        cost = sum(amount for amount in amounts if isinstance(amount, int | float))
    return with_balance(client, listing, listing.places, listing.places, cost)


def for_places(client: Client, listing: Listing, places: int, total: int) -> Quote:
    """For places that the study does not have yet."""
    question = {"reward": listing.round.reward, "total_available_places": places}
    answer = client.post("/study-cost-calculator/", question)
    return with_balance(client, listing, places, total, answer.get("total_cost"))


def with_balance(client: Client, listing: Listing, places: int, total: int, cost: object) -> Quote:
    """`cost` is whatever Prolific sent. One below the bare rewards must have been misread."""
    reward = listing.round.reward
    if not isinstance(cost, int | float) or round(cost) < places * reward:
        raise Unreachable("Prolific did not say what this costs.")
    balance = client.get(f"/workspaces/{listing.workspace}/balance/").get("available_balance")
    return Quote(places, total, reward, round(cost), balance, listing.round.protocol.pay.currency)
