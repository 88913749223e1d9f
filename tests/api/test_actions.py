import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from annotation import history
from annotation.models import Answer, Round
from api.corpora import imports
from corpora.models import Corpus, Text
from corpora.options import OPTIONS
from corpora.uploads import run_import
from partwise.jobs.models import Job
from tests.annotators import Annotator
from tests.factories import make_corpus, make_study, open_first_round, simulated_study

CSV = b"id;story\r\n007;I ran. I fell.\r\n8;A spider came. It bit.\r\n"


def form(**more):
    files = {"files": SimpleUploadedFile("dreams.csv", CSV), "blocklist": SimpleUploadedFile("list.txt", b"spider\n")}
    return {"corpus": "dreams", "kind": "narrative", "text_column": "story", **files, **more}


def test_a_small_file_is_imported_at_once_with_its_options(api):
    result = api.send("imports/", form(), 201, format="multipart")
    assert (result["added"], result["kept"]) == (2, 1)
    (text,) = api.everything("texts/?corpus=dreams&status=kept")
    assert (text["text_id"], text["parts"]) == ("007", ["I ran.", "I fell."])
    assert api.send(f"texts/{text['id']}/reject/", {"reason": "Unclear"})["status"] == "rejected"
    assert api.send(f"texts/{text['id']}/accept/")["status"] == "accepted"


@pytest.mark.parametrize("limit, asked", [(10, {}), (10**6, {"background": True})])
def test_a_job_imports_a_large_file_or_on_request(api, monkeypatch, limit, asked):
    monkeypatch.setattr(imports, "AT_ONCE_BYTES", limit)
    job = api.send("imports/", form(**asked), 202, format="multipart")
    assert api.read(job["url"])["worker_running"] is False and not Text.objects.exists()
    assert run_import(lambda *_: None, **Job.objects.get().arguments)["kept"] == 1
    assert api.send(f"{job['url']}cancel/")["state"] == "cancelled"


def test_an_ambiguity_names_the_option_that_settles_it(api):
    body = {"corpus": "chats", "kind": "dialogue", "texts": [{"id": 1, "dialog": ["Help.", "Yes?", "Now."]}]}
    refusal = api.send("imports/", body, 400)
    assert refusal["option"] == "opener" and "with opener customer" in refusal["detail"]
    assert api.send("imports/", body | {"opener": "customer"}, 201)["kept"] == 1
    assert {option.name for option in OPTIONS} <= set(imports.FilesSerializer().fields)


def test_a_conversation_keeps_its_speakers_names(api):
    texts = [{"id": 1, "messages": [["McCoy", "Hello."], ["Dr. Long", "Hi."]]}]
    api.send("imports/", {"corpus": "talks", "kind": "conversation", "texts": texts}, 201)
    (text,) = api.everything("texts/?corpus=talks")
    assert (text["parts"], text["speakers"]) == (["McCoy: Hello.", "Dr. Long: Hi."], ["McCoy", "Dr. Long"])


def test_bad_input_gets_its_reason_and_stores_nothing(api):
    assert "story" in api.send("imports/", form(text_column="dream"), 400, format="multipart")["detail"]
    assert "max_part" in api.send("imports/", form(max_part=3), 400, format="multipart")
    deep = json.dumps({"corpus": "c", "kind": "event", "texts": ["X"]}).replace('"X"', "[" * 500 + "]" * 500)
    for body in ("{", "[" * 100_000, "[]", '{"corpus": "\\ud800"}', deep):
        api.send("imports/", body, 400, content_type="application/json")
    assert "limit" in api.send("studies/", " " * 3_000_000, 400, content_type="application/json")["detail"]
    assert not Corpus.objects.exists()


def test_a_study_is_planned_as_previewed_and_freezes_on_opening(api, researcher):
    new = {"slug": "pilot", "corpus": make_corpus([4] * 4, user=researcher).name, "protocol": "dreams"}
    assert "Did you mean" in api.send("studies/", new | {"set": ["prefil=never"]}, 400)["detail"]
    assert "neither YAML" in api.send("studies/", new | {"protocol": "dream"}, 400)["detail"]
    assert api.send("studies/", new, 201)["codebook"][0]["key"] == "emotion"
    assert "title: Pilot" in api.call("patch", "studies/pilot/", {"set": ["title=Pilot"]}).json()["protocol"]

    preview = api.read("studies/pilot/plan/preview/?capacity=8&rounds=2")
    assert not Round.objects.exists()
    assert api.send("studies/pilot/plan/", {"capacity": 8, "rounds": 2}, 201) == preview
    path = f"rounds/{api.everything('rounds/')[0]['id']}/"
    assert "not open" in api.send(f"{path}pause/", status=400)["detail"]
    assert [api.send(f"{path}{verb}/")["status"] for verb in ("open", "pause", "close")] == ["open", "paused", "closed"]
    assert api.call("delete", "studies/pilot/plan/").json() == {"discarded": 1}
    api.call("patch", "studies/pilot/", {"set": ["questions.effort.max=7"]}, 400)
    assert history.of_study(Round.objects.get().study).count() == 7


def test_review_decides_what_exports_hold(api, study):
    def left_out():
        response = api.call("get", "studies/study/export.csv", headers={"Accept": "text/csv"})
        reasons = json.loads(response["Partwise-Left-Out-Reasons"])
        assert int(response["Partwise-Left-Out"]) == sum(reasons.values())
        return reasons, len(response.getvalue().splitlines()) - 1

    assignment, total = study.assignments.first(), Answer.objects.count()
    path, rest = f"assignments/{assignment.pk}/", total - assignment.answers.count()
    api.send(f"{path}exclude/", {}, 400)
    assert api.send(f"{path}exclude/", {"reason": "Hurried."})["status"] == "excluded"
    assert left_out() == ({"excluded": 1}, rest)
    assert api.send(f"{path}accept/")["review"] == "accepted"
    assert left_out() == ({}, total)
    assert api.send(f"{path}reopen/")["status"] == "surplus"
    figures = api.read(f"rounds/{assignment.round_id}/")["figures"]
    assert (figures["free"], figures["done"], figures["complete_pairs"]) == (1, 1, 0)
    assert api.send(f"{path}undo/")["status"] == "finished"


def test_a_round_lists_its_flags(api, researcher):
    study = simulated_study(make_study([2] * 4, settings=["checks.count=0"], user=researcher), capacity=2)
    hurried = study.assignments.first()
    study.assignments.update(pace=30, unchanged=0, flat=0)
    study.assignments.filter(pk=hurried.pk).update(pace=2)
    (flag,) = api.read(f"rounds/{hurried.round_id}/flags/")
    assert (flag["assignment"], flag["name"]) == (hurried.pk, "Hurrying")


def test_an_annotator_is_found_blocked_and_erased_from_datasets_too(api, researcher):
    round = open_first_round(make_study([2], settings=["checks.count=0"], user=researcher))
    person = Annotator(round.entry_url).start()
    person.finish()
    dataset = f"datasets/{api.send('datasets/', {'study': 'study'}, 201)['id']}/"
    sought = {"study": "study", "prolific_id": person.prolific_id}
    path = f"annotators/{api.send('annotators/find/', sought)['id']}/"
    assert [api.send(f"{path}{verb}/")["blocked"] for verb in ("block", "unblock")] == [True, False]
    api.send(f"{path}erase/", {}, 400)
    api.send(f"{path}erase/", {"answers": True})
    api.send("annotators/find/", sought, 404)
    assert api.read(dataset)["changed_at"] and api.call("get", f"{dataset}download.jsonl").getvalue() == b""
    assert "| Rows | 0 |" in api.call("get", f"{dataset}download.md").getvalue().decode()
    api.call("delete", dataset, status=204)
    api.read(dataset, 404)
