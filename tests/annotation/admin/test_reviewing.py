import re

import pytest

from annotation.models import Annotator as Person
from annotation.models import Answer, Assignment, Entry
from tests.annotators import Annotator
from tests.factories import make_study, open_first_round, simulated_study

URL = "/admin/studies/study/"


def column(field):
    return list(Assignment.objects.order_by("pk").values_list(field, flat=True))


def words(response):
    return " ".join(re.sub(r"<[^>]+>", " ", response.text).split())


def test_bulk_decisions_apply_where_they_can_and_only_to_this_study(client, study):
    round = open_first_round(study, capacity=2)
    for _ in range(2):
        Annotator(round.entry_url).start().finish()
    Annotator(round.entry_url).start()
    Annotator(open_first_round(make_study([1], slug="other")).entry_url).start().finish()

    def decide(decision, **more):
        data = {"decision": decision, "chosen": [*column("pk"), "x", "9" * 30], **more}
        return client.post(f"{URL}review/", data, follow=True).text

    said = decide("accept")
    assert "Accepted 2 of 3 assignments" in said
    assert "is not finished" in said
    assert column("review") == ["accepted", "accepted", "", ""]
    assert "Give a reason" in decide("exclude", reason=" ")
    decide("exclude", reason="spam")
    assert column("review_reason") == ["spam", "spam", "spam", ""]
    decide("reopen")
    assert column("status") == ["surplus", "surplus", "active", "finished"]
    decide("undo")
    assert (column("review"), column("status")[:2]) == ([""] * 4, ["finished"] * 2)


def test_a_flag_is_shown_with_its_reason_and_rejects_nobody(client, researcher):
    simulated_study(make_study([2] * 6, user=researcher), capacity=2)
    Assignment.objects.update(pace=30, unchanged=0, flat=0)
    fast, failed, *_ = column("pk")
    Assignment.objects.filter(pk=fast).update(pace=3)
    Assignment.objects.filter(pk=failed).update(failed_checks=True)
    flagged = client.get(f"{URL}review/?show=flagged&round=1")
    assert [(row.pk, row.standing) for row, *_ in flagged.context["rows"]] == [(fast, "finished")]
    for page in (flagged, client.get(f"{URL}review/{fast}/")):
        assert "Took a median of 3.0 seconds per answer, where the others took 30.0." in page.text
    client.post(f"{URL}review/", {"unremarkable": ""})
    assert column("review") == ["", "", *["accepted"] * 4]
    assert Entry.objects.filter(user=researcher, message__startswith="Accepted").count() == 4


def test_an_assignment_shows_each_answer_beside_its_part_with_the_partners(client, researcher):
    round = open_first_round(make_study([2], settings=["checks.count=0"], user=researcher), paired=1)
    for emotions in (["joy", "joy"], ["joy", "fear"]):
        person = Annotator(round.entry_url).start()
        for emotion in emotions:
            person.submit(emotion=[emotion])
        person.submit(confidence=["0"])
        person.submit(feedback=["<b>Too</b> long"])
    response = client.get(f"{URL}review/{column('pk')[1]}/")
    page = words(response)
    assert re.search(r"T0P1X[^.]*\. joy[ \d]+joy[ \d]+partner 2 T0P2X[^.]*\. fear[ \d]+joy[ \d]+partner", page)
    for figure in ("50% same choice as partner", "0.0 mean confidence", "with confidence 0 of 4", "– attention checks"):
        assert figure in page
    assert '<td class="option-answer changed">fear</td>' in response.text
    assert "&lt;b&gt;Too&lt;/b&gt; long" in response.text


def test_practice_and_gold_results_are_shown(client, researcher):
    practice = "practice=[{text: I won., expected: {emotion: joy}, feedback: Good.}]"
    gold = "gold=[{parts: [{text: A wolf., expected: {emotion: fear}}]}]"
    round = open_first_round(make_study([1], settings=["checks.count=0", practice, gold], user=researcher))
    person = Annotator(round.entry_url).start()
    person.submit(emotion=["anger"])
    while person.page.kind != "end":
        person.submit(emotion=["joy"])
    page = words(client.get(f"{URL}review/{column('pk')[0]}/"))
    assert re.search(r"Practice Failed emotion: joy anger \d+ Practice Passed .* Gold Failed emotion: fear joy", page)
    assert "0 of 1 gold pages right" in page


@pytest.mark.parametrize(("preset", "shown"), [("events", "<mark>sister</mark>"), ("dialogues", "Customer</b>")])
def test_spans_and_dialogues_can_be_reviewed(client, researcher, preset, shown):
    person = Annotator(open_first_round(make_study([1], preset, user=researcher)).entry_url).start()
    if person.page.kind == "mark":
        person.submit(word=[str(len("T0P1X My "))])
    person.finish()
    assert shown in client.get(f"{URL}review/{column('pk')[0]}/").text


def test_an_imported_assignment_can_be_reviewed(client, study):
    person = Person.objects.create(study=study)
    imported = Assignment.objects.create(study=study, annotator=person, source="imported", status="finished")
    text = study.corpus.texts.first()
    Answer.objects.create(assignment=imported, text=text, part=2, experiencer="dreamer", values={"emotion": "joy"})
    page = client.get(f"{URL}review/{imported.pk}/").text
    assert "No answer" in page and "Reopen the seat" not in page
    assert "none to reopen" in client.post(f"{URL}review/{imported.pk}/", {"decision": "reopen"}, follow=True).text
    client.post(f"{URL}review/", {"unremarkable": ""})
    assert column("review") == ["accepted"]


def test_a_round_with_no_finisher_has_no_median_and_no_pay(client, study):
    Annotator(open_first_round(study).entry_url).start()
    page = words(client.get(f"{URL}rounds/1/"))
    assert "0 seats free 1 held now 0 done Not known yet median time Not known yet real pay" in page


def test_a_pasted_id_finds_blocks_and_erases_without_being_shown_or_recorded(client, study):
    first = open_first_round(study, capacity=4, rounds=2)
    person = Annotator(first.entry_url).start()
    person.finish()
    client.post(f"{URL}rounds/2/", {"change": "open"})
    found = client.post(
        f"{URL}annotators/", {"who": f" {person.prolific_id.upper()}@email.prolific.com\n"}, follow=True
    )
    page = found.redirect_chain[-1][0]
    seen = [page, found.text, client.post(page, {"action": "block"}, follow=True).text]
    later = Annotator(study.rounds.get(number=2).entry_url, prolific_id=person.prolific_id).start()
    assert "no place left" in later.page.text

    client.post(page, {"action": "erase", "scope": "answers"})
    assert Person.objects.get().outside_id == person.prolific_id
    client.post(page, {"action": "erase", "scope": "id", "sure": "on"})
    assert (Person.objects.get().outside_id, Answer.objects.count()) == ("", 4)
    client.post(page, {"action": "erase", "scope": "answers", "sure": "on"})
    assert not Answer.objects.exists()

    for who in (person.prolific_id, "", "@"):
        seen.append(client.post(f"{URL}annotators/", {"who": who}, follow=True).text)
        assert "Nobody in this study" in seen[-1]
    assert Entry.objects.filter(message__contains="annotator a-").count() == 3
    assert person.prolific_id not in str([seen, list(Entry.objects.values())]).lower()


def test_texts_are_reviewed_once_each_in_the_order_they_were_read(client, researcher):
    simulated_study(make_study([2] * 8, user=researcher))
    shown = client.get(f"{URL}review/{column('pk')[0]}/").context["page"]
    assert list(shown) == list(Answer.objects.filter(part=1).order_by("pk").values_list("text", flat=True))
    assert shown.paginator.count == 8


def test_a_decision_that_changes_nothing_or_leaves_the_work_uncounted_says_so(client, study):
    round = open_first_round(study, capacity=8)
    Annotator(round.entry_url).start().finish()
    (pk,) = column("pk")

    def decide(decision):
        response = client.post(f"{URL}review/{pk}/", {"decision": decision}, follow=True)
        return [(message.level_tag, message.message) for message in response.context["messages"]]

    nothing = f"Nothing changed. Assignment {pk} has no decision that can be undone."
    assert decide("undo") == [("warning", f"{nothing} Its answers count.")]
    decide("reopen")
    Annotator(round.entry_url).start()
    for decision, start in [
        ("undo", nothing),
        ("accept", f"Accepted assignment {pk}."),
        ("accept", "Nothing changed."),
    ]:
        ((level, message),) = decide(decision)
        assert level == "warning" and message.startswith(start) and "do not count, because it does not hold" in message
    client.post(f"{URL}rounds/1/", {"change": "pause"})
    assert "round 1 was paused already" in client.post(f"{URL}rounds/1/", {"change": "pause"}, follow=True).text
