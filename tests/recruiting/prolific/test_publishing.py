"""Drafts, publishing and places, when Prolific fails or someone works on its site."""

import pytest
from django.contrib.auth.models import Permission, User

from annotation.models import COUNTED, Assignment, Round
from annotation.planning import plans, rounds
from annotation.protocols.loading import load_protocol
from annotation.review import decisions
from corpora.models import Corpus, Text
from partwise.errors import Refused
from recruiting.prolific.following import handover, syncing
from recruiting.prolific.models import Listing
from recruiting.prolific.study import drafts, spending
from tests.annotators import Annotator
from tests.factories import make_study
from tests.recruiting.prolific.helpers import (
    PROTOCOL,
    assignment_of,
    findings,
    finisher,
    history_of,
    late_finisher,
    pass_time,
    planned_round,
    poll,
    published_round,
    run_jobs,
    starter,
    states,
    visitor,
)

pytestmark = pytest.mark.django_db
ROUND = "/admin/studies/study/rounds/1/"
BASE = f"{ROUND}prolific/"


@pytest.fixture
def draft(prolific):
    drafts.create_draft(round := planned_round())
    return round


def status():
    return Round.objects.get().status


def publish_blindly(prolific, client, how):
    """The reading before the call succeeds, and the one after it fails."""
    prolific.fail("POST", "transition", how)
    prolific.fail("GET", r"^/studies/\w+/$", None)
    prolific.fail("GET", r"^/studies/\w+/$", 503)
    return client.post(f"{BASE}publish/", {"cost": 630}, follow=True).text


@pytest.mark.parametrize("api_is_back", [True, False])
def test_publishing_that_answers_504_is_unknown_and_arrivals_are_admitted(prolific, draft, admin_client, api_is_back):
    page = publish_blindly(prolific, admin_client, ("after", 504))
    assert "not known whether this happened" in page and "The draft is ready" not in page
    shown = admin_client.get(f"/api/v1/rounds/{draft.pk}/prolific/").json()
    assert [(each["kind"], each["state"]) for each in shown["unsettled"]] == [("publish", "unknown")]
    assert shown["unsettled"][0]["words"] in history_of(draft)
    assert "may be, published" in admin_client.post("/admin/studies/study/plan/discard/", follow=True).text
    assert status() == "draft"
    if not api_is_back:
        prolific.fail("GET", "^/submissions/", "down")
    assert starter(prolific, draft).finish().code == draft.codes["done"]
    poll(draft)
    assert (states("publish"), status(), prolific.study["status"]) == (["confirmed"], "open", "ACTIVE")
    assert Assignment.objects.filter(COUNTED).count() == 1
    assert history_of(draft).count("Published round 1 on Prolific, for £6.30.") == 1


def test_publishing_that_never_arrived_is_ruled_out_only_by_a_later_reading(prolific, draft, admin_client):
    publish_blindly(prolific, admin_client, 500)
    poll(draft)
    assert states("publish") == ["unknown"]
    assert "Prolific does not know this link" in Annotator(draft.entry_url).arrive().text
    pass_time(5)
    assert states("publish") == ["unknown"]
    poll(draft)
    assert (states("publish"), status()) == (["refused"], "draft")
    assert "The draft is ready" in admin_client.get(BASE).text


def test_a_refused_repeat_does_not_settle_the_first_try(prolific, draft, admin_client):
    publish_blindly(prolific, admin_client, 504)
    prolific.fail("POST", "transition", 400)
    with pytest.raises(Refused, match="not known"):
        spending.publish(draft, 630)
    prolific.publish()
    spending.publish(draft, 630)
    assert (states("publish"), status(), prolific.balance) == (["confirmed"], "open", 1_000_000 - 630)


def test_refused_publishing_changes_nothing(prolific, draft):
    prolific.fail("POST", "transition", 400)
    with pytest.raises(Refused, match="did not happen"):
        spending.publish(draft, 630)
    assert Round.objects.values_list("status", "opened_at", "protocol_source").get() == ("draft", None, "")
    assert not Text.objects.filter(frozen=True).exists() and states("publish") == ["refused"]
    assert plans.discard_plan(draft.study) == 1


@pytest.mark.parametrize("first", ["arrival", "poll"])
def test_a_draft_that_is_published_on_prolifics_site_opens_the_round(prolific, draft, admin_client, first):
    prolific.study["reward"] = 175
    prolific.publish()
    if first == "poll":
        poll(draft)
    assert starter(prolific, draft).page.kind == "rate"
    poll(draft)
    assert (status(), Round.objects.get().reward, prolific.study["status"]) == ("open", 175, "ACTIVE")
    assert "That was done on Prolific&#x27;s site" in admin_client.get(BASE).text


def test_a_round_that_cannot_open_is_not_published_or_else_is_paused_with_a_notice(prolific, draft, admin_client):
    Corpus.objects.update(needs_review=True)
    with pytest.raises(Refused, match="needs review"):
        spending.publish(draft, 630)
    prolific.publish()
    poll(draft)
    assert (status(), prolific.study["status"]) == ("draft", "PAUSED")
    assert "published on Prolific, but the round is not open" in admin_client.get(ROUND).text
    assert "needs review" in admin_client.get(BASE).text


def test_nobody_gets_the_preview_unless_prolific_says_that_the_study_is_a_draft(prolific, draft):
    elsewhere = visitor(draft, prolific.begin("a study set up by hand"))
    assert "Prolific does not know this link" in elsewhere.arrive().text
    prolific.publish()
    person = visitor(draft, prolific.begin())
    prolific.fail("GET", "^/submissions/", 404)
    assert "Prolific does not know this link" in person.arrive().text
    assert person.start().page.kind == "rate"


def test_an_arrival_at_a_draft_during_an_outage_is_asked_to_come_again(prolific, draft):
    prolific.publish()
    prolific.fail("GET", "^/submissions/", 503)
    person = visitor(draft, prolific.begin())
    assert "We cannot check your link" in person.arrive().text and status() == "draft"
    pass_time(1)
    assert person.start().page.kind == "rate"


def test_a_draft_is_refused_on_a_round_that_is_run_by_hand(prolific, admin_client):
    rounds.open_round(round := planned_round())
    with pytest.raises(Refused, match="set up by hand"):
        drafts.create_draft(round, hourly_rate=20)
    Annotator(round.entry_url).start().finish()
    rounds.pause_round(round)
    assert "Create a draft" not in admin_client.get(BASE).text
    assert "set up by hand" in admin_client.get(f"{BASE}draft/", follow=True).text
    assert admin_client.post(f"/api/v1/rounds/{round.pk}/prolific/draft/", {}, "application/json").status_code == 400
    assert not prolific.studies and Round.objects.get().reward == 150


@pytest.mark.parametrize(("how", "outcome"), [("lost", "confirmed"), (500, "refused")])
def test_the_job_settles_a_draft_that_may_not_exist(prolific, admin_client, how, outcome):
    round = planned_round()
    prolific.fail("POST", "^/studies/$", how)
    prolific.fail("GET", "^/projects/", 503)
    with pytest.raises(Refused, match="not known"):
        drafts.create_draft(round, hourly_rate=12)
    assert "The draft may exist" in admin_client.get(BASE).text
    pass_time(5)
    syncing.sync_job(None, round.pk)
    assert states("draft") == [outcome]
    assert list(Listing.objects.values_list("remote_id", flat=True)) == list(prolific.studies)
    assert Round.objects.get().reward == (200 if prolific.studies else 150)


def test_a_lost_draft_does_not_take_over_a_round_that_was_opened_by_hand_meanwhile(prolific):
    round = planned_round()
    prolific.fail("POST", "^/studies/$", "lost")
    prolific.fail("GET", "^/projects/", 503)
    with pytest.raises(Refused):
        drafts.create_draft(round, hourly_rate=12)
    rounds.open_round(round)
    handover.refresh(round)
    assert not Listing.objects.exists() and Round.objects.get().reward == 150


def test_a_deletion_whose_answer_was_lost_is_found_done(prolific, draft):
    prolific.fail("DELETE", "studies", "lost")
    drafts.delete_draft(draft)
    assert states("delete") == ["confirmed"] and not Listing.objects.exists()


def test_only_those_who_may_pay_change_a_round_that_has_a_study(prolific, client):
    round, member = planned_round(), User.objects.create_user("member", is_staff=True)
    round.study.members.add(member)
    client.force_login(member)
    assert 'value="open"' in client.get(ROUND).text
    drafts.create_draft(round)
    spending.publish(round, 630)
    for change in ("pause", "close", "open"):
        assert client.post(ROUND, {"change": change}).status_code == 403
        assert "permission to pay" in client.post(f"/api/v1/rounds/{round.pk}/{change}/").json()["detail"]
    run_jobs()
    assert (status(), prolific.study["status"]) == ("open", "ACTIVE") and 'name="change"' not in client.get(ROUND).text
    member.user_permissions.add(Permission.objects.get(codename="pay"))
    client.post(ROUND, {"change": "pause"})
    run_jobs()
    assert prolific.study["status"] == "PAUSED"


def test_a_pause_that_lands_late_is_lifted_if_the_round_has_resumed(prolific, round):
    prolific.fail("POST", "transition", 504)
    for step in (rounds.pause_round, rounds.open_round):
        step(round)
        run_jobs()
    prolific.study["status"] = "PAUSED"
    poll(round)
    assert (prolific.study["status"], states("pause"), states("resume")) == ("ACTIVE", ["confirmed"], ["confirmed"])


def test_a_pause_that_prolific_keeps_refusing_is_one_action(prolific, round):
    prolific.fail("POST", "transition", 400, times=3)
    rounds.pause_round(round)
    for _ in range(3):
        poll(round)
    assert states("pause") == ["refused"] and "did not happen" in Listing.objects.get().error


# Places


def fill(prolific, round):
    """Everyone whom Prolific would send comes, with a poll in between."""
    people = []
    poll(round)
    while prolific.has_place():
        people.append(starter(prolific, round))
        run_jobs()
    assert all(person.page.kind == "rate" for person in people)
    return people


def test_the_place_that_a_late_finisher_leaves_is_kept_from_anyone(prolific, round, admin_client):
    late_finisher(prolific, round)
    first, _ = fill(prolific, round)
    assert prolific.study["status"] == "PAUSED"
    assert "1 more open place than the round has free seats" in admin_client.get(ROUND).text
    first.submission["status"] = "RETURNED"
    assert len(fill(prolific, round)) == 1


def test_a_place_added_for_someone_who_declined_is_spare_once_they_return(prolific, round, admin_client):
    prolific.submit(declined := prolific.begin(), round.codes["no_consent"])
    assert "been asked to return" in admin_client.get(f"{BASE}places/").text
    spending.add_places(round, 4, 210)
    declined["status"] = "RETURNED"
    assert len(fill(prolific, round)) == 3 and findings(round) == ["places_spare"]


@pytest.mark.parametrize("places", [30, 1])
def test_publishing_gives_an_edited_draft_a_place_for_each_seat(prolific, draft, admin_client, places):
    prolific.study["total_available_places"] = places
    assert "Publishing sets that to 3" in admin_client.get(f"{BASE}publish/").text
    assert findings(draft) == ["draft_places"] and prolific.study["total_available_places"] == places
    spending.publish(draft, 630)
    assert (prolific.study["total_available_places"], prolific.balance, findings(draft)) == (3, 1_000_000 - 630, [])


def test_a_study_published_on_prolific_with_too_many_places_gets_only_as_many_people_as_seats(prolific, draft):
    prolific.study["total_available_places"] = 30
    prolific.publish()
    assert len(fill(prolific, draft)) == 3 and findings(draft) == ["places_spare"]


def test_the_extra_place_that_reopening_takes_is_announced_and_kept_empty(prolific, round, admin_client):
    finisher(prolific, round)
    for step in (rounds.close_round, rounds.open_round):
        step(round)
        run_jobs()
    assert "1 more than there are free seats" in admin_client.get(f"{BASE}places/").text
    quote = spending.places_quote(round)
    spending.add_places(round, quote.total, quote.cost)
    assert len(fill(prolific, round)) == 2
    assert admin_client.get(f"/api/v1/rounds/{round.pk}/prolific/").json()["study"]["spare_places"] == 1


def test_a_pause_made_on_prolific_outlasts_a_full_round(prolific):
    round = published_round(1)
    person = late_finisher(prolific, round)
    prolific.study["status"] = "PAUSED"
    poll(round)
    decisions.reopen_seat(assignment_of(person), None)
    run_jobs()
    assert prolific.study["status"] == "PAUSED"


# The draft's content


def test_a_draft_is_quoted_at_its_own_projected_cost(prolific, draft):
    prolific.study["extra_fee"] = 45
    assert spending.publishing_quote(draft).cost == 675 and not prolific.count("POST", "calculator")


@pytest.mark.parametrize(("preset", "words"), [("dreams", "death"), ("dialogues", "swear"), ("events", "violence")])
def test_a_presets_content_warning_reaches_prolific(prolific, admin_client, preset, words):
    round = plans.make_plan(make_study([1], preset), plans.Options())[0].round
    assert "content warning <b>sensitive</b>" in admin_client.get(BASE).text
    drafts.create_draft(round)
    assert prolific.study["content_warnings"] == ["sensitive"] and words in prolific.study["content_warning_details"]


@pytest.mark.parametrize("line", ["content_warnings: [scary]", "content_warning_details: Spiders."])
def test_a_content_warning_that_prolific_would_not_show_is_refused(line):
    with pytest.raises(Refused, match="content_warnings"):
        load_protocol(PROTOCOL + line)


def test_the_description_loses_nothing_on_prolific(prolific):
    welcome = (
        "### Before you start\nRead the [**sheet**](https://example.org/a?b=1&c=2), or write to <lab@example.org>.\n"
        "It is `short`.\n\n| Part | Time |\n|---|---|\n| One | {minutes} min |\n\n"
        "> 1 < 2\n\n---\n\n3. <i>x</i>\n\n    y"
    )
    drafts.create_draft(planned_round(settings=[f"wording.welcome={welcome}"]))
    assert prolific.study["description"] == (
        "<p><strong>Before you start</strong></p>"
        "<p>Read the <strong>sheet</strong> (https://example.org/a?b=1&amp;c=2), or write to lab@example.org. "
        "It is short.</p><ul><li>Part: One; Time: 10 min</li></ul><p>1 &lt; 2</p>"
        "<ol><li><p>&lt;i&gt;x&lt;/i&gt;</p><p>y</p></li></ol>"
    )
