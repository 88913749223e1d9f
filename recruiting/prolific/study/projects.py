"""The projects of the account on Prolific, and what their workspaces pay in."""

from contextlib import suppress
from typing import NamedTuple

from django.conf import settings

from partwise.errors import Refused
from recruiting.prolific.calls.client import Client, Declined


class Project(NamedTuple):
    id: str
    # As "Workspace / Project".
    title: str
    workspace: str

    def is_called(self, name: str) -> bool:
        _, _, own_title = self.title.partition(" / ")
        return name in (self.id, self.title, own_title)


def of_account() -> list[Project]:
    client = Client()
    found = []
    for workspace in client.all("/workspaces/"):
        for project in client.all(f"/workspaces/{workspace['id']}/projects/"):
            title = f"{workspace['title']} / {project['title']}"
            found.append(Project(project["id"], title, workspace["id"]))
    return found


def choose(name: str) -> Project:
    """`name` is an id or a title, and may be empty if the account has only one project."""
    known = of_account()
    found = [project for project in known if project.is_called(name)] if name else known
    if len(found) == 1:
        return found[0]
    names = "; ".join(f"{project.title} ({project.id})" for project in known)
    names = names or "none, so create one on Prolific"
    raise Refused(f"Name one project for the study. The account's projects: {names}.")


def check_currency(client: Client, workspace: str, promised: str) -> None:
    currency = client.get(f"/workspaces/{workspace}/balance/").get("currency_code")
    if currency and currency != promised:
        raise Refused(
            f"The workspace pays in {currency}, but the protocol promises {promised}. "
            "Choose another project, or change pay.currency in the protocol."
        )


def minimum_rate(client: Client, workspace: str, currency: str) -> float:
    """In pounds or dollars an hour: ours, or Prolific's current one if that is higher."""
    pence = 0
    with suppress(Declined):
        advice = client.get("/reward-recommendations/", workspace_id=workspace, currency=currency)
        pence = advice.get("min_reward_per_hour") or 0
    return max(settings.PROLIFIC_MINIMUM_RATES[currency], pence / 100)
