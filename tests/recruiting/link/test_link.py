import re

import pytest
from django.contrib.auth.models import Permission, User

from annotation.people import erasure, identities
from annotation.planning.plans import Options, make_plan
from annotation.planning.rounds import open_round
from annotation.protocols.loading import load_protocol, with_settings
from corpora.readers.files import Source
from partwise.errors import Refused
from results.importing.annotations import import_annotations
from tests.annotators import Annotator
from tests.exported import exported_rows
from tests.recruiting.teams import PROTOCOL, team_round, texts_seen

pytestmark = pytest.mark.django_db
PLATFORM = ["link.id_parameter=sona", "link.code=OK&1", "link.return_url=https://example.org/credit?who={id}&c={code}"]


def link_round(settings=(), **options):
    return team_round(settings=["recruiting=link", *settings], **options)


def test_without_an_id_a_browser_is_a_person_through_the_whole_study():
    round = link_round(lengths=[2, 2])
    volunteer = Annotator.at(round.entry_url + "?utm_source=list")
    assert "utm_source" not in volunteer.arrive().text and not round.study.annotators.exists()
    working = volunteer.start().submit()
    assert volunteer.arrive().markers == working.markers
    last = volunteer.finish()
    assert "<form" not in last.text and volunteer.arrive().url == last.url
    assert identities.find(round.study, re.search(r"a-[0-9a-f]{12}", last.text)[0])

    extra = make_plan(round.study, Options(more=1))[0].round
    open_round(extra)
    assert "no new texts for you" in volunteer.fetch(extra.entry_url).text
    assert Annotator.at(extra.entry_url).start().page.markers == working.markers[:1]


def test_an_id_comes_with_the_link_and_goes_back_with_the_finisher():
    round = link_round([*PLATFORM, "feedback=true"])
    for query in ("", "?sona=%SURVEY_CODE%", "?sona={{id}}", "?sona=browser:1", "?id=7"):
        page = Annotator.at(round.entry_url + query).arrive()
        assert page.kind == "end" and "incomplete" in page.text
    student = Annotator.at(round.entry_url + "?sona=s%2B42@uni").start()
    student.until("feedback")
    last = student.submit(feedback="From s+42@uni.")
    assert 'href="https://example.org/credit?who=s%2B42%40uni&amp;c=OK%261"' in last.text and ">OK&amp;1<" in last.text
    assert round.assignments.get().feedback == "From [ID]."
    assert "s+42" not in str([*exported_rows(round.study), *round.study.entries.values()])

    impostor = Annotator.at(student.link).arrive()
    assert "already started" in impostor.text and "OK" not in impostor.text
    leaver = Annotator.at(round.entry_url + "?sona=43", student.client).start().withdraw()
    assert "example.org" not in leaver.text and "OK&amp;" not in leaver.text

    erasure.erase(identities.find(round.study, "s+42@uni"), answers=False)
    assert "example.org" not in student.fetch(last.url).text


def test_only_those_who_may_pay_see_the_ids(client):
    user = User.objects.create_user("ria", is_staff=True)
    round = link_round(PLATFORM, user=user)
    Annotator.at(round.entry_url + "?sona=done-1").start().finish()
    Annotator.at(round.entry_url + "?sona=busy-2").start()
    client.force_login(user)
    addresses = ["/admin/studies/study/rounds/1/participants/", f"/api/v1/rounds/{round.pk}/participants/"]
    assert [client.get(address).status_code for address in addresses] == [403, 403]
    round_page = client.get("/admin/studies/study/rounds/1/").text
    assert f"{round.entry_url}?sona=<" in round_page and "Joining twice" in round_page and "done-1" not in round_page
    user.user_permissions.add(Permission.objects.get(codename="pay"))
    assert ">done-1</textarea>" in client.get(addresses[0]).text
    listed = [(each["outside_id"], each["completed"]) for each in client.get(addresses[1]).json()]
    assert listed == [("done-1", True), ("busy-2", False)]


def test_answers_imported_under_an_id_are_that_persons():
    round = link_round(PLATFORM, lengths=[1, 1])
    first = round.batches.get(number=1).placements.get().text.key
    import_annotations(Source("old.csv", f"text_id,part,annotator,mood\n{first},1,s42,sad".encode()), "study")
    student = Annotator.at(round.entry_url + "?sona=s42").start()
    student.finish()
    rows = list(exported_rows(round.study))
    assert len({row["text_id"] for row in rows}) == 2 and len({row["annotator"] for row in rows} - {"s42"}) == 1


def test_a_volunteer_may_take_as_many_batches_as_the_protocol_allows():
    round = link_round(["batches_per_person=2"])
    volunteer = Annotator.at(round.entry_url).start()
    volunteer.until("between")
    working = volunteer.submit()
    assert volunteer.arrive().url == working.url
    volunteer.finish()
    assert len(texts_seen(volunteer)) == round.assignments.count() == 2


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["link.code=A"], "this is for recruiting: link"),
        (["recruiting=link", "link.return_url=javascript:alert(1)"], "whole address"),
        (["recruiting=link", "link.return_url=https://{id}.example.org"], "whole address"),
        (["recruiting=link", "link.return_url=https://example.org/{id}"], "id_parameter"),
        (["wording.welcome=For {reward}."], "promises {reward}"),
    ],
)
def test_a_protocol_that_cannot_work_is_refused(settings, message):
    with pytest.raises(Refused, match=re.escape(message)):
        load_protocol(with_settings(PROTOCOL, settings))
