"""A team's links, places and questionnaires outlive a move to another installation."""

from annotation.models import Answer
from partwise.backup.writing import back_up
from recruiting.team import members
from tests.recruiting.teams import invited, team_round
from tests.services import Installation

QUESTIONNAIRE = "questionnaire=[{key: reads, type: single, label: Reads, options: [daily, seldom]}]"
CARRY_ON = """
from annotation.models import Answer, Questionnaire
from tests.annotators import Annotator
from django.test import Client
ada, ben, cleo = (Annotator.at(link, Client(HTTP_HOST="localhost")) for link in {links})
print(ada.arrive().markers, ben.arrive().status, cleo.arrive().kind)
ada.finish()
print(list(Questionnaire.objects.values_list("annotator__outside_id", "values")), Answer.objects.count())
"""


def test_members_carry_on_after_a_restore(transactional_db, tmp_path):
    study = team_round(settings=[QUESTIONNAIRE, "reading_seconds=0"]).study
    team = ada, _, _ = invited(study, "Ada", "Ben", "Cleo")
    ada.arrive()
    ada.until("questionnaire")
    ada.submit(reads="seldom")
    ada.until("between")
    ada.until("rate")
    ada.submit()
    members.revoke_link(members.find(study, "Ben"))
    assert Answer.objects.count() == 3
    with open(tmp_path / "backup.zip", "wb") as file:
        back_up(file)

    moved = Installation(tmp_path / "moved")
    moved.run("restore", tmp_path / "backup.zip")
    shown = moved.python(CARRY_ON.format(links=[each.link for each in team]))
    assert shown.splitlines() == [f"{ada.page.markers} 404 consent", "[('Ada', {'reads': 'seldom'})] 6"]
