import jwt
import pytest

from annotation.models import Assignment
from recruiting.prolific.models import Listing
from recruiting.prolific.study import drafts, spending
from tests.recruiting.prolific.helpers import entry_of, pass_time, planned_round, poll, visitor


@pytest.fixture
def round(db, prolific):
    drafts.create_draft(round := planned_round(), secure=True)
    spending.publish(round, 630)
    return round


def with_token(round, submission, token, **options):
    person = visitor(round, submission, **options)
    person.link += f"&prolific_token={token}"
    return person


def test_a_signed_link_admits_its_participant_while_the_api_is_down(prolific, round):
    prolific.fail("GET", "", "down")
    submission = prolific.begin()
    person = with_token(round, submission, prolific.secure_token(submission))
    consent = person.arrive().filled(person.rng)
    # The token has run out by the time that they consent.
    late = with_token(round, submission, prolific.secure_token(submission, age=600), client=person.client)
    assert late.fetch(late.link, consent).kind == "instructions"
    poll(round)
    assert entry_of(round, person).status == "ACTIVE"


def test_no_other_link_is_admitted_then(prolific, round):
    real, other = prolific.begin(), prolific.begin()
    about = {"PROLIFIC_PID": real["participant"], "STUDY_ID": "another", "workspace_id": "a" * 24}
    claims = jwt.decode(prolific.secure_token(real), options={"verify_signature": False})
    tokens = [
        "",
        "nonsense",
        prolific.secure_token(other),
        prolific.secure_token(real, age=600),
        prolific.secure_token(real, key_name="not Prolific's"),
        prolific.secure_token(real, iss="https://example.org"),
        prolific.secure_token(real, aud="https://another.example.org/"),
        prolific.secure_token(real, aud="https://study.example.org/s/another/", prolific=about),
        prolific.secure_token(real, prolific=about | {"workspace_id": "another"}),
        jwt.encode(claims, None, "none", {"kid": "first"}),
    ]
    prolific.fail("GET", "", "down")
    for token in tokens:
        assert "We cannot check your link" in with_token(round, real, token).start().page.text
    assert not Assignment.objects.exists()
    pass_time(1)
    assert with_token(round, real, "").start().page.kind == "rate"


def test_the_job_keeps_the_keys_fresh(prolific, round):
    prolific.key_name = "not Prolific's"
    poll(round)
    assert prolific.count("GET", "jwks") == 1
    Listing.objects.update(keys_read_at=None)
    poll(round)
    prolific.fail("GET", "", "down")
    submission = prolific.begin()
    assert with_token(round, submission, prolific.secure_token(submission)).start().page.kind == "rate"


def test_without_the_keys_arrivals_are_admitted_and_verified_later(db, prolific):
    drafts.create_draft(round := planned_round(), secure=True)
    prolific.fail("GET", "jwks", 503)
    spending.publish(round, 630)
    prolific.fail("GET", "", "down")
    assert visitor(round, prolific.begin()).start().page.kind == "rate"
