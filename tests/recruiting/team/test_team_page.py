import re

import pytest
from django.contrib.auth.models import User

from tests.annotators import Annotator
from tests.forms import Form, press
from tests.recruiting.teams import team_round

pytestmark = pytest.mark.django_db
TEAM = "/admin/studies/study/team/"


def links_on(response):
    return re.findall(r'value="(http\S+/t/\S+)"', response.text)


def test_inviting_watching_replacing_and_revoking(admin_client):
    team_round(annotators=2)
    refused = Form.at(admin_client, TEAM, "Invite").send(names="Ada\r\nmajority")
    assert "Nobody was invited" in refused.text and "Ada\r\nmajority" in refused.text
    page = press(admin_client, refused, "Invite", names="Ada\r\n\r\n<Ben>")
    ada, _ = map(Annotator.at, links_on(page))
    ada.start().until("between")
    ada.submit()
    ada.submit()

    round_page = admin_client.get("/admin/studies/study/rounds/1/").text
    words = " ".join(re.sub("<[^>]*>", " ", round_page).split())
    assert re.search(r"Ada a-\w+ In a batch round 1, batch 2: 50% 1 2 .* &lt;Ben&gt; a-\w+ Not started 0 0", words)
    for text in (round_page, admin_client.get("/admin/studies/study/").text):
        assert not re.search("Prolific|£|[Rr]eward|/t/", text)
    assert admin_client.get("/admin/studies/study/rounds/1/prolific/").status_code == 404

    replaced = press(admin_client, press(admin_client, page, "Replace"), "Replace the link")
    assert ada.arrive().status == 404 and links_on(replaced)[1] == links_on(page)[1]
    assert "has changed since" in press(admin_client, page, "Revoke").text
    revoked = press(admin_client, press(admin_client, replaced, "Revoke"), "Revoke the link")
    assert len(links_on(revoked)) == 1 and len(links_on(press(admin_client, revoked, "Give a new link"))) == 2


def test_only_members_of_the_study_see_its_team(client):
    team_round()
    client.force_login(User.objects.create_user("other", is_staff=True))
    assert client.get(TEAM).status_code == client.post(TEAM, {"names": "Eve"}).status_code == 404
