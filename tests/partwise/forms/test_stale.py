"""Pages that someone else has overtaken."""

import pytest
from django import forms
from django.contrib import admin
from django.contrib.auth.models import User
from django.http import QueryDict
from hypothesis import given
from hypothesis import strategies as st

from annotation.models import Study
from annotation.planning import plans, rounds
from annotation.review import decisions
from corpora.models import Corpus, Text
from partwise.forms.stale import MergingAdmin, MergingForm
from partwise.jobs.models import Job
from results.adjudication import cases
from tests.annotators import Annotator
from tests.factories import open_first_round
from tests.forms import Form, Reader, press

URL = "/admin/studies/study/"
TICKS = st.sets(st.sampled_from("abcd"))


class Ticks(MergingForm, forms.Form):
    ticks = forms.MultipleChoiceField(choices=[(each, each) for each in "abcd"], required=False)


@given(shown=TICKS, mine=TICKS, theirs=TICKS)
def test_each_tick_is_mine_if_i_changed_it_and_otherwise_theirs(shown, mine, theirs):
    data = QueryDict(mutable=True)
    data["_shown"] = Reader(Ticks(initial={"ticks": list(shown)}).shown()).controls[0]["value"]
    data.setlist("ticks", list(mine))
    form = Ticks(data, initial={"ticks": list(theirs)})
    assert form.is_valid()
    for tick in "abcd":
        deciding = theirs if (tick in mine) == (tick in shown) else mine
        assert (tick in form.cleaned_data["ticks"]) == (tick in deciding)


def test_every_model_that_the_admin_edits_is_merged():
    editors = [each for model, each in admin.site._registry.items() if model is not Text]
    assert editors and all(isinstance(each, MergingAdmin) and issubclass(each.form, MergingForm) for each in editors)


def test_a_stale_researcher_page_restores_no_access(boss, ria, study):
    page = f"/admin/auth/user/{ria.user.pk}/change/"
    Form.at(boss, page, "Save").send(may_pay="on", is_superuser="on")
    stale = Form.at(boss, page, "Save")
    question = Form.at(boss, page, "Save").send(may_pay=[], is_superuser=[], is_active=[], studies=[], corpora=[])
    press(boss, question, "Deactivate")
    assert "someone else changed" in stale.send(email="ria@example.org").text
    user = User.objects.get(email="ria@example.org")
    assert not (user.is_active or user.is_superuser or user.user_permissions.exists())
    assert not (user.studies.exists() or user.corpora.exists())


@pytest.mark.parametrize("kind", ["study", "corpus"])
def test_a_stale_list_of_members_changes_only_what_was_ticked(ria, study, kind):
    group = study if kind == "study" else study.corpus
    page = f"{URL}settings/" if kind == "study" else f"/admin/corpora/corpus/{group.pk}/change/"
    removed, added, leaving, joining = (User.objects.create_user(name, is_staff=True) for name in "abcd")
    group.members.add(removed, leaving)
    stale = Form.at(ria, page, "Save")
    group.members.remove(removed)
    group.members.add(added)
    assert "someone else changed: members" in stale.send(members=[ria.user.pk, removed.pk, joining.pk]).text
    assert set(group.members.all()) == {ria.user, added, joining}


def test_a_setting_that_both_changed_is_replaced_only_by_a_second_save(ria, study):
    stale = Form.at(ria, f"/admin/corpora/corpus/{study.corpus_id}/change/", "Save")
    Corpus.objects.update(review_target=5, needs_review=True)
    page = stale.send(review_target=9, language="de")
    assert "Someone else has changed this to “5”" in page.text
    assert Corpus.objects.values_list("review_target", "language").get() == (5, "en")
    assert "someone else" not in press(ria, page, "Save").text
    assert Corpus.objects.values_list("review_target", "language", "needs_review").get() == (9, "de", True)


def test_a_stale_protocol_shows_what_a_second_save_would_replace(ria, study):
    stale = Form.at(ria, f"{URL}protocol/", "Save")
    Study.objects.update(protocol_source=study.protocol_source + "# Theirs\n")
    page = stale.send(source=study.protocol_source + "# Mine\n")
    assert "-# Theirs\n+# Mine" in page.text
    press(ria, page, "Save")
    assert Study.objects.get().protocol_source.endswith("# Mine\n")


def test_a_stale_resume_does_not_open_a_closed_round(ria, study):
    rounds.pause_round(round := open_first_round(study))
    stale = Form.at(ria, f"{URL}rounds/1/", "Resume")
    rounds.close_round(round)
    assert "It is now closed." in stale.send().text
    assert study.rounds.get().status == "closed"


def test_a_stale_page_does_not_open_a_round_that_was_planned_anew(ria, study):
    plans.make_plan(study, plans.Options())
    stale = Form.at(ria, f"{URL}rounds/1/", "Open the round")
    plans.discard_plan(study)
    plans.make_plan(study, plans.Options(capacity=2))
    stale.send()
    assert study.rounds.get().opened_at is None


@pytest.mark.parametrize("button", ["Accept", "Undo"])
@pytest.mark.parametrize("on_its_own_page", [True, False])
def test_a_stale_decision_does_not_undo_an_exclusion(ria, boss, study, button, on_its_own_page):
    Annotator(open_first_round(study).entry_url).start().finish()
    assignment = study.assignments.get()
    address = f"{URL}review/{assignment.pk}/" if on_its_own_page else f"{URL}review/?show=all"
    stale = Form.at(ria, address, button)
    decisions.exclude(assignment, "Too fast", boss.user)
    page = stale.send(chosen=assignment.pk)
    assert "has changed since" in page.text and study.assignments.get().review == "excluded"
    press(ria, page, button, chosen=assignment.pk)
    assert study.assignments.get().review != "excluded"


def test_an_error_in_between_does_not_hide_a_colleagues_adjudication(ria, boss, study):
    Annotator(open_first_round(study).entry_url).start().finish()
    text = study.corpus.texts.earliest("pk")
    address = f"{URL}progressions/{text.pk}/"
    stale = Form.at(ria, address, "Save")
    Form.at(boss, address, "Save").send(**{"1-emotion": "fear"})
    page = press(ria, stale.send(**{"1-emotion": "no such"}), "Save", **{"1-emotion": "anger"})
    assert "Someone changed this adjudication" in page.text
    (case,) = cases.cases(study, [text.pk])[text.pk].values()
    assert case.adjudicated[1]["emotion"] == "fear"
    assert "Saved the adjudication" in press(ria, page, "Save").text


def test_cancelling_a_job_says_whether_it_was_too_late(ria):
    job = Job.objects.create(user=ria.user, title="Import")
    first, stale = (Form.at(ria, job.get_absolute_url(), "Cancel") for _ in range(2))
    assert "told to stop" in first.send().text and "had ended already" in stale.send().text
