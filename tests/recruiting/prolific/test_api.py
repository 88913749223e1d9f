import pytest
from django.contrib.auth.models import Permission, User
from django.core.files.uploadedfile import SimpleUploadedFile
from rest_framework.test import APIClient

from annotation.planning import rounds
from annotation.review import decisions
from recruiting.prolific.calls.records import Record
from recruiting.prolific.models import Payout
from recruiting.prolific.readings import tracking
from tests.annotators import Annotator
from tests.recruiting.prolific.helpers import assignment_of, finisher, late_finisher, planned_round, run_jobs
from tests.recruiting.prolific.stand_in import TOKEN

pytestmark = pytest.mark.django_db


def researcher(name, round=None, payer=True):
    user = User.objects.create_user(name, is_staff=True)
    user.user_permissions.set(Permission.objects.filter(codename="pay") if payer else [])
    if round:
        round.study.members.add(user)
    client = APIClient()
    client.force_authenticate(user)
    return client


def test_a_round_is_recruited_and_paid_through_the_api(prolific):
    round = planned_round(4)
    client = researcher("payer", round)

    def call(method, path, expected=200, **data):
        address = path if path.startswith("/") else f"/rounds/{round.pk}/prolific/{path}"
        response = getattr(client, method)(f"/api/v1{address}", data)
        assert response.status_code == expected, response.text
        assert TOKEN not in response.text
        return response.json()

    assert call("get", "")["study"] is None
    assert "nearest" in call("post", "draft/", 400, screening={"Agee": "18-55"})["detail"]
    call("post", "draft/", 201)
    assert call("delete", "draft/")["study"] is None
    assert call("post", "draft/", 201, hourly_rate=12, screening={"Age": "18-55"})["terms"]["reward"] == 200
    call("post", "publish/", 400)
    assert call("post", "publish/", cost=call("get", "publish/")["cost"])["study"]["status"] == "ACTIVE"
    call("post", "webhooks/")
    good, careless, asked = (finisher(prolific, round) for _ in range(3))
    late = late_finisher(prolific, round)
    decisions.exclude(assignment_of(careless), "Keyboard mashing", None)
    decisions.reopen_seat(assignment_of(careless), None)
    call("post", "refresh/")

    payments = call("get", "payments/")
    assert [each["standing"] for each in payments["people"]] == ["payable", "decide", "payable", "late"]
    assert [each["person"]["prolific_id"] for each in payments["disagreements"]] == [late.prolific_id]
    assert payments["proposals"][0]["assignments"] == [assignment_of(late).pk]
    numbers = [each["submission"] for each in payments["people"]]
    call("post", "approve/", 400, submissions=numbers)
    assert call("post", "approve/", 202, submissions=numbers[:1])["people"][0]["standing"] == "paying"
    call("post", "reject/", submission=numbers[1], category="LOW_EFFORT", message="Every answer was random. " * 5)
    call("post", "request-return/", submission=numbers[2], reason="You asked to withdraw.")
    call("post", f"/payouts/{call('post', 'payouts/', 201, purpose='reward')['id']}/cancel/")
    payout = call("post", "payouts/", 201, purpose="reward")
    call("post", f"/payouts/{payout['id']}/settle/", 400, paid=True)
    call("post", f"/payouts/{payout['id']}/confirm/", cost=payout["cost"])
    run_jobs()
    assert [prolific.earned(each.submission) for each in (good, careless, asked, late)] == [200, 0, 0, 200]
    assert [each["state"] for each in call("get", "/payouts/", round=round.pk)["results"]] == ["cancelled", "paid"]

    for person in (good, asked, late):
        decisions.reopen_seat(assignment_of(person), None)
    quote = call("get", "places/")
    assert call("post", "places/", total=quote["total"], cost=quote["cost"])["study"]["places"] == 6


def test_without_a_token_the_api_gives_lists_and_reads_the_export():
    rounds.open_round(round := planned_round())
    client, base = researcher("payer", round), f"/api/v1/rounds/{round.pk}/prolific/"
    (person := Annotator(round.entry_url).start()).finish()
    assert client.get(base).json()["terms"]["places"] == 3
    assert "PROLIFIC_API_TOKEN" in client.post(f"{base}draft/", {}).json()["detail"]
    assert client.get(f"{base}payments/").json()["approval_list"] == person.prolific_id
    export = f"Submission id,Participant id,Status\n{person.session_id},{person.prolific_id},TIMED-OUT\nx,y,RETURNED"
    response = client.post(f"{base}import/", {"file": SimpleUploadedFile("e.csv", export.encode())}, "multipart")
    assert [each["assignment"] for each in response.json()["people"]] == [assignment_of(person).pk, None]
    assert client.post(f"{base}payouts/", {"purpose": "reward"}).json()["lines"] == f"{person.prolific_id},1.50"


def test_only_members_with_the_permission_see_ids_or_act(prolific, round):
    payout = Payout.objects.create(round=round, purpose="x", by_hand=True, amount=1, cost=1)
    base, calls = f"/api/v1/rounds/{round.pk}/prolific/", len(prolific.calls)
    reads = [f"{base}{name}/" for name in ("publish", "places", "payments")] + [f"/api/v1/payouts/{payout.pk}/"]
    writes = [f"/api/v1/payouts/{payout.pk}/{name}/" for name in ("confirm", "cancel", "settle")]
    names = "draft publish places refresh webhooks import approve request-return reject payouts"
    writes += [f"{base}{name}/" for name in names.split()]
    member = researcher("member", round, payer=False)
    for client, refusal in [(member, 403), (researcher("outsider"), 404), (APIClient(), 401)]:
        answers = [*map(client.get, reads), *map(client.post, writes), client.delete(f"{base}draft/")]
        assert {answer.status_code for answer in answers} == {refusal}
    assert member.get(base).status_code == 200 and len(prolific.calls) == calls


def test_payments_come_in_pages_that_hold_each_person_once():
    rounds.open_round(round := planned_round())
    client, base = researcher("payer", round), f"/api/v1/rounds/{round.pk}/prolific/payments/"
    Annotator(round.entry_url).start().finish()
    tracking.store(round, [Record(f"s{number}", f"p{number}", "AWAITING REVIEW") for number in range(4)])
    pages = [client.get(base, {"limit": 2}).json()]
    Annotator(round.entry_url).start()
    while pages[-1]["next"]:
        pages.append(client.get(pages[-1]["next"]).json())
    listed = [[each["submission_id"] for each in page["people"]] for page in pages]
    assert listed == [[None, "s0"], ["s1", "s2"], ["s3"]]
    assert [len(page["disagreements"]) for page in pages] == [2, 2, 1]
    assert pages[-1]["counts"] == {"unconfirmed": 1, "working": 1, "decide": 4}
    assert [each["status_here"] for each in client.get(base, {"standing": "working"}).json()["people"]] == ["active"]
    assert {client.get(base, {name: "x"}).status_code for name in ("cursor", "limit", "standing", "other")} == {400}
