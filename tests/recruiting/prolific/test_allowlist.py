import pytest

from annotation.people import invitations
from partwise.errors import Refused
from recruiting.prolific.study import drafts
from tests.recruiting.prolific.helpers import history_of
from tests.recruiting.test_invitations import after_a_round

pytestmark = pytest.mark.django_db


def test_a_draft_lets_in_only_those_who_are_invited_back(prolific):
    round, (best, *_) = after_a_round()
    drafts.create_draft(round)
    with pytest.raises(Refused, match="Delete that draft"):
        invitations.invite_best(round, 1, None)
    drafts.delete_draft(round)
    invitations.invite_best(round, 1, None)
    listing = drafts.create_draft(round)
    allowed = {"filter_id": "custom_allowlist", "selected_values": [best.prolific_id]}
    assert prolific.studies[listing.remote_id]["filters"] == [allowed]
    assert "keeps the old allowlist" in invitations.invite_best(round, 2, None).message
    assert best.prolific_id not in f"{vars(listing)} {history_of(round)}"
