from tests.annotators import Annotator
from tests.factories import make_study
from tests.recruiting.teams import PROTOCOL


def test_a_team_from_the_plan_to_more_opinions(api, api_for, researcher):
    make_study([2, 2], PROTOCOL, user=researcher)
    (planned,) = api.send("studies/study/plan/", {"annotators": 2, "capacity": 2}, 201)["rounds"]
    assert (planned["cost"], [batch["seats"] for batch in planned["batches"]]) == (0, [2, 2])
    (round,) = api.everything("rounds/")
    api.send(f"rounds/{round['id']}/open/")
    api.read(f"rounds/{round['id']}/prolific/", 400)
    ada, ben = api.send("studies/study/team/", {"names": ["Ada", "Ben"]}, 201)
    Annotator.at(ada["link"]).start().finish()
    assert api.send("annotators/find/", {"study": "study", "outside_id": "ada"})["pseudonym"] == ada["pseudonym"]

    assert api.send(f"studies/study/team/{ada['id']}/replace/")["link"] not in ("", ada["link"])
    assert api.send(f"studies/study/team/{ben['id']}/revoke/")["link"] == ""
    api.send("studies/study/team/999999/revoke/", status=404)
    reader = api_for(researcher, read_only=True)
    reader.send("studies/study/team/", {"names": ["Ada"]}, 403)
    team = reader.read("studies/study/team/")
    assert [(each["name"], each["state"], each["parts"]) for each in team] == [
        ("Ada", "between", 4),
        ("Ben", "revoked", 0),
    ]
    assert "/t/" not in str(team)

    previewed = api.read("studies/study/plan/preview/?more=1&texts=t1&texts=t0")
    assert api.send("studies/study/plan/", {"more": 1, "texts": ["t1", "t0"]}, 201) == previewed
    assert previewed["rounds"][0]["batches"][0]["texts"] == ["t1"] and previewed["rounds"][0]["extra"]
    assert len(api.read("studies/study/plan/preview/?more=2")["rounds"][0]["batches"]) == 2
