import io

import pytest
from django.core.management import call_command

from annotation.models import Round, Study
from annotation.planning.checklist import checklist
from annotation.planning.plans import Options, make_plan
from annotation.protocols.loading import with_settings
from annotation.studies import update_protocol
from corpora.models import Text
from tests.annotators import Annotator
from tests.factories import make_study

pytestmark = pytest.mark.django_db
ALL = ["consent", "contact", "address", "review", "pay", "preview"]


def planned(*settings):
    make_plan(make_study([2], settings=settings), Options())


def unmet():
    return [point.name for point in checklist(Round.objects.get()) if not point.is_met]


def test_each_point_is_met_once_it_is_seen_to(admin_client, settings):
    def change(*changes):
        study = Study.objects.get()
        update_protocol(study, with_settings(study.protocol_source, changes) + "# A comment.\n")

    planned("pay.hourly_rate=6")
    assert unmet() == ["consent", "contact", "address", "review", "preview"]
    change("wording.consent=I agree.", "wording.welcome=Ask ria@uni.example")
    settings.PARTWISE_URL = "https://study.example.org"
    Text.objects.update(status="accepted")
    visitor = Annotator("", admin_client)
    visitor.fetch("/admin/studies/study/preview/?round=1")
    assert unmet() == ["preview"]  # The welcome alone is no preview.
    visitor.until("rate")
    change()
    assert unmet() == []
    change("wording.reminder=Think.")
    assert unmet() == ["preview"]


@pytest.mark.parametrize(
    ("url", "is_public"),
    [
        *((f"http://{host}", False) for host in ("localhost", "[::1]:80", "192.168.1.4", "lab-pc:8000", "mac.local")),
        ("https://labels.uni.example", True),
    ],
)
def test_an_address_is_judged_by_its_form(settings, url, is_public):
    planned()
    settings.PARTWISE_URL = url
    assert ("address" not in unmet()) == is_public


def test_the_admin_the_api_and_the_command_give_the_list_and_open_all_the_same(admin_client):
    planned("pay.hourly_rate=3")
    assert unmet() == ALL
    page = admin_client.get("/admin/studies/study/rounds/1/").text
    assert "£3.00 an hour is under the minimum of £6.00" in page and "Opening freezes" in page
    address = f"/api/v1/rounds/{Round.objects.get().pk}/"
    before = admin_client.get(address).json()["notices"]
    opened = admin_client.post(f"{address}open/").json()
    assert (opened["status"], opened["notices"], len(before)) == ("open", before, len(ALL) + 1)
    assert admin_client.get(address).json()["notices"] == []

    Round.objects.update(status="draft", opened_at=None)
    output, notices = io.StringIO(), io.StringIO()
    call_command("open_round", "study", "1", stdout=output, stderr=notices)
    assert notices.getvalue().splitlines()[:-1] == before
    assert output.getvalue() == Round.objects.get(status="open").entry_url + "\n"
