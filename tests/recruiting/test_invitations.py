"""Inviting the best annotators back, in each way of recruiting."""

import pytest

from annotation.models import Profile
from annotation.people import erasure, invitations
from annotation.planning.plans import Options, make_plan
from annotation.planning.rounds import open_round
from annotation.review import assessing, decisions
from partwise.errors import Refused
from tests.annotators import Annotator
from tests.factories import make_study
from tests.forms import Form
from tests.recruiting.teams import PROTOCOL, invited

pytestmark = pytest.mark.django_db
WAYS = {
    "prolific": ["recruiting=prolific"],
    "link": ["recruiting=link", "link.id_parameter=PROLIFIC_PID"],
    "browser": ["recruiting=link"],
    "team": ["batches_per_person=1"],
}


def after_a_round(way="prolific"):
    """Three people have done the first round, the first of them best, and the second round is planned."""
    study = make_study([2] * 6, PROTOCOL, WAYS[way])
    first, second = (planned.round for planned in make_plan(study, Options(capacity=2, rounds=2)))
    open_round(first)
    people = invited(study, "Ada", "Ben", "Cyd") if way == "team" else [Annotator(first.entry_url) for _ in range(3)]
    for person in people:
        person.start().until("between" if way == "team" else "end")
    assessing.refresh(study)
    for rank, annotator in enumerate(study.annotators.order_by("pk")):
        Profile.objects.filter(annotator=annotator).update(reliability=1 - rank / 10, reliability_margin=0.2)
    return second, people


def gets_a_seat(round, person, way):
    before = round.assignments.count()
    if way != "team":
        Annotator(round.entry_url, person.client, person.prolific_id).start()
    elif person.arrive().kind == "between":
        person.submit()
    return round.assignments.count() > before


@pytest.mark.parametrize("way", WAYS)
def test_only_the_invited_get_a_seat_until_everyone_is_let_in(way, admin_client):
    round, (best, other, _) = after_a_round(way)
    address = f"/api/v1/rounds/{round.pk}/invitations/"
    found = admin_client.post(address, {"best": 1}, "application/json").json()
    assert found["seats_out_of_reach"] == 2
    assert found["outside_ids"] == ([best.prolific_id] if way in ("prolific", "link") else [])
    assert "Nothing changed" in admin_client.post(address, {"best": 1}, "application/json").json()["message"]
    open_round(round)
    assert not gets_a_seat(round, other, way) and gets_a_seat(round, best, way)
    assert not admin_client.delete(address).json()["by_invitation"]
    assert gets_a_seat(round, other, way)
    with pytest.raises(Refused, match="has opened to everyone"):
        invitations.invite_best(round, 1, None)


def test_someone_who_is_invited_can_type_their_prolific_id():
    round, (best, other, _) = after_a_round()
    invitations.invite_best(round, 1, None)
    open_round(round)
    for person, seats in ((other, 0), (best, 1)):
        visitor = Annotator.at(round.entry_url)
        visitor.arrive()
        visitor.submit(prolific_id=[person.prolific_id])
        assert round.assignments.count() == seats


def test_the_flagged_the_blocked_and_the_erased_are_not_offered(client, django_user_model):
    round, people = after_a_round()
    study = round.study
    best, second, third = study.annotators.order_by("pk")
    Profile.objects.filter(annotator=best).update(flags=[{"name": "One answer", "reason": "Always glad."}])
    decisions.set_blocked(third, True, None)
    assert list(invitations.best_people(study)) == [second]
    with pytest.raises(Refused, match="Nobody was invited"):
        invitations.invite(round, [second.pk, third.pk], None)

    user = django_user_model.objects.create_user("member", is_staff=True)
    study.members.add(user)
    client.force_login(user)
    page = Form.at(client, "/admin/studies/study/rounds/2/invitations/", "Invite those").send()
    assert "Invited 1 annotator back" in page.text and people[1].prolific_id not in page.text
    assert client.get(f"/api/v1/rounds/{round.pk}/invitations/").json()["outside_ids"] is None
    erasure.erase(second, False)
    open_round(round)
    assert not invitations.outside_ids(round) and not gets_a_seat(round, people[1], "prolific")
