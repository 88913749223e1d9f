import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.core.files.uploadedfile import SimpleUploadedFile
from django.template.loader import render_to_string

from analysis import rendering, reports
from analysis.options import ReportOptions
from analysis.sections.blocks import Block
from annotation import history
from partwise.jobs.models import Job
from results.adjudication import cases
from results.exports.choices import Export

REPORT, TEXTS, IMPORT = "/admin/studies/study/report/", "/admin/studies/study/progressions/", "/admin/answers/import/"
SETTLED = {"version": 0, "1-emotion": "joy", "1-effort": "1.5", "2-emotion": "fear", "2-effort": "4"}


@pytest.fixture
def browsing(client, member):
    client.force_login(member)
    return client


def first_text(study):
    return f"{TEXTS}{study.corpus.texts.get(key='t0').pk}/"


def labels(study, kind):
    return [(row["part"], row["emotion"], row["effort"]) for row in Export(study, labels=kind).build().records()]


def upload(client, lines):
    file = SimpleUploadedFile("more.csv", f"text_id,part,annotator,emotion\n{lines}".encode())
    return client.post(IMPORT, {"file": file, "study": "study"})


def test_the_report_is_a_job_once_and_then_shows_at_once_until_answers_change(browsing, study, run_jobs):
    waiting = browsing.get(REPORT)
    assert waiting.url == browsing.get(REPORT).url == Job.objects.get().get_absolute_url()
    run_jobs()
    stored = browsing.get(waiting.url).url
    assert (Job.objects.get().done, Job.objects.get().total) == (100, 100)
    assert "Confusion matrix: emotion" in browsing.get(REPORT).text
    assert browsing.get(f"{stored[:-1]}.json").json()["label_counts"]["emotion"]["joy"] == 2
    assert browsing.get(f"{stored[:-1]}.html")["Content-Disposition"] == 'attachment; filename="study-report.html"'

    upload(browsing, "t1,1,cy,joy")
    run_jobs()
    assert "The answers have changed" in browsing.get(stored).text
    assert browsing.get(REPORT).status_code == 302


def test_combined_labels_count_no_annotators(browsing, study):
    def page(labels):
        return browsing.get(reports.store(study, ReportOptions(labels=labels)).get_absolute_url()).text

    raw, consensus = page("raw"), page("consensus")
    assert "<dt>Annotators" in raw and "<dt>Annotators" not in consensus and "<dt>Consensus labels" in consensus


def test_a_sample_that_many_figures_share_is_given_once():
    def shown(sizes):
        figures = [{"mean": 1.0, "sd": 0.5, "n": n, "reason": None} for n in sizes]
        block = Block("Means", "", ["Name", "Mean"], [["a", figure] for figure in figures])
        return render_to_string("analysis/table.html", {"item": block, "rows": rendering._rows(block)})

    assert shown([7] * 10).count("n = 7") == 1 and shown([7] * 10 + [8]).count("n = 7") == 10


def test_wrong_options_and_missing_labels_are_explained_without_a_job(browsing, study):
    assert "is not a merge" in browsing.get(REPORT, {"merge": "thesys"}).text
    assert "no adjudicated answers" in browsing.get(REPORT, {"labels": "adjudicated"}).text
    assert not Job.objects.exists()


def test_only_members_see_or_change_anything(client, study, django_user_model, run_jobs):
    stored = reports.store(study, ReportOptions()).get_absolute_url()
    pages = [REPORT, stored, f"{stored[:-1]}.json", TEXTS, first_text(study)]
    assert all("login" in client.get(page).url for page in [*pages, IMPORT])
    client.force_login(django_user_model.objects.create_user("outsider", is_staff=True))
    assert {client.get(page).status_code for page in pages} == {404}
    assert client.post(first_text(study), SETTLED).status_code == 404
    upload(client, "t1,1,cy,joy")
    run_jobs()
    assert "There is no study 'study'" in Job.objects.get().error
    assert len(labels(study, "raw")) == 5


def test_an_upload_shows_what_it_added_or_the_row_that_is_wrong(browsing, study, run_jobs, settings):
    before = set(settings.MEDIA_ROOT.rglob("more.csv"))
    good, bad = upload(browsing, "t1,1,cy,joy\nt0,1,cy,"), upload(browsing, "t0,1,di,joy\nt0,2,di,bliss")
    run_jobs()
    page = browsing.get(good.url, follow=True).text
    assert "Added 1 answer to study." in page and "Rows with no answer, left out: 1." in page
    assert "more.csv, row 3: emotion is &#x27;bliss&#x27;" in browsing.get(bad.url).text
    assert set(settings.MEDIA_ROOT.rglob("more.csv")) == before


def test_the_list_shows_where_annotators_differ_and_what_is_still_open(browsing, study, monkeypatch):
    def listed(**query):
        return [(row.text.key, row.disputed, row.compared) for row in browsing.get(TEXTS, query).context["rows"]]

    assert listed() == [("t0", 1, 2), ("t1", 0, 0)]
    browsing.post(first_text(study), SETTLED)
    assert listed(open="on") == listed(id="T1") == [("t1", 0, 0)]
    monkeypatch.setattr("analysis.views.text_list.PAGE", 1)
    following = browsing.get(f"{TEXTS}?{browsing.get(TEXTS).context['more']}").context
    assert ([row.text.key for row in following["rows"]], following["more"]) == (["t1"], "")


def test_an_adjudication_is_stored_beside_the_raw_answers_and_can_be_replaced_or_removed(browsing, study):
    raw, page = labels(study, "raw"), first_text(study)
    for _ in range(2):  # A double click.
        assert browsing.post(page, SETTLED).status_code == 302
    assert labels(study, "adjudicated") == [(1, "joy", 1.5), (2, "fear", 4)]
    assert "Adjudicated text t0" in history.of_study(study).first().message

    stale = browsing.post(page, SETTLED | {"2-emotion": "anger"})
    assert "Someone changed this adjudication" in stale.text
    version = re.search(r'name="version" value="(\d+)"', stale.text)[1]
    browsing.post(page, SETTLED | {"2-emotion": "anger", "version": version})
    assert labels(study, "adjudicated") == [(1, "joy", 1.5), (2, "anger", 4)]

    browsing.post(page, {"remove": "", "version": browsing.get(page).context["case"].version})
    assert (labels(study, "adjudicated"), labels(study, "raw")) == ([], raw)


@pytest.mark.parametrize("wrong", [{"2-emotion": ""}, {"2-emotion": "bliss"}, {"1-effort": "6"}, {"1-effort": "nan"}])
def test_an_adjudication_outside_the_protocol_stores_nothing_and_keeps_the_entries(browsing, study, wrong):
    page = browsing.post(first_text(study), SETTLED | wrong).text
    assert "Nothing was saved" in page and 'name="2-effort" value="4"' in page
    assert labels(study, "adjudicated") == []


def test_a_tie_is_left_to_the_researcher(study):
    text = study.corpus.texts.get(key="t0")
    case, questions = cases.cases(study, [text.pk])[text.pk]["dreamer"], study.protocol.by_key
    assert [case.suggestion(part, questions["emotion"]) for part in (1, 2)] == ["joy", None]
    assert case.suggestion(2, questions["effort"]) == 3.5


def test_a_researcher_adjudicates_and_downloads_a_chart_in_a_browser(live_server, study, browsing, page):
    reports.store(study, ReportOptions())
    page.context.add_cookies([{"name": "sessionid", "value": browsing.session.session_key, "url": live_server.url}])
    page.goto(live_server.url + TEXTS)
    page.get_by_role("link", name="t0").click()
    assert page.locator("svg").get_by_text("<b>bo").is_visible()
    assert not Axe().run(page).response["violations"]
    page.get_by_label("emotion, part 2").select_option("anger")
    page.get_by_role("button", name="Save and go on").click()
    page.get_by_role("heading", name="Text t1").wait_for()
    assert labels(study, "adjudicated") == [(1, "joy", 1.5), (2, "anger", 3.5)]

    page.get_by_role("link", name="Report").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="SVG of Label counts: emotion").click()
    assert download.value.path().read_text().startswith('<svg xmlns="http://www.w3.org/2000/svg"')
