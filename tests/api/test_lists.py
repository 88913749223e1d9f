import base64
import json
from operator import itemgetter

from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotation.review import decisions
from results.datasets.freezing import freeze
from tests.factories import make_corpus, make_study, simulated_study

identity = itemgetter("assignment", "text_id", "experiencer")


def test_pages_hold_each_row_once_while_rows_come_and_go(api, researcher):
    corpus = make_corpus([2] * 7, user=researcher)
    first = api.read("texts/?limit=3")
    corpus.texts.get(key="t0").delete()
    make_corpus(records=[{"id": "new", "text": "It was late."}], name=corpus.name)
    texts = first["results"] + api.everything(first["next"])
    assert [text["text_id"] for text in texts] == [*(f"t{n}" for n in range(7)), "new"]


def test_progressions_page_through_what_the_export_holds(api, researcher):
    study = simulated_study(make_study([2, 3, 2], settings=["experiencers=marked"], user=researcher), capacity=5)
    decisions.exclude(study.assignments.last(), "Hurried.", None)
    for query in ("", "&include=all"):
        lines = api.call("get", f"studies/study/export.jsonl?table=progressions{query}").getvalue().splitlines()
        expected = sorted(map(json.loads, lines), key=identity)
        for limit in (1, 2, 100):
            assert sorted(api.everything(f"progressions/?study=study&limit={limit}{query}"), key=identity) == expected
    for name in ("text_id", "annotator", "assignment"):
        found = api.everything(f"progressions/?study=study&include=all&limit=1&{name}={expected[0][name]}")
        assert sorted(found, key=identity) == [each for each in expected if each[name] == expected[0][name]]


def test_filters_narrow_the_lists(api, study, researcher):
    make_study(slug="other", user=researcher)
    excluded = study.assignments.last()
    decisions.exclude(excluded, "Hurried.", None)
    counts = {
        "studies/": 2,
        f"studies/?corpus={study.corpus}": 1,
        f"texts/?corpus={study.corpus}": 12,
        "texts/?text_id=t1": 2,
        "texts/?status=rejected": 0,
        "corpora/?kind=dialogue": 0,
        "rounds/?study=study&status=closed": 2,
        "rounds/?study=other": 0,
        "rounds/?number=2": 1,
        "assignments/?round=1": 2,
        f"assignments/?round={10**30}": 0,
        "assignments/?status=excluded": 1,
        f"assignments/?annotator={excluded.annotator}": 1,
        "annotators/?blocked=true": 0,
    }
    assert {path: len(api.everything(path)) for path in counts} == counts
    assert [corpus["texts"] for corpus in api.everything("corpora/")] == [12, 3]


def test_a_misspelt_filter_or_a_damaged_cursor_is_refused(api, study):
    assert "study" in api.read("assignments/?studdy=other", 400)["studdy"][0]
    api.read("assignments/?status=done", 400)
    api.read("annotators/?blocked=maybe", 400)
    api.read("studies/study/export.csv?label=majority", 400)
    api.read(f"texts/?cursor={base64.b64encode(b'p=x').decode()}", 404)
    api.read("progressions/?study=study&cursor=x", 404)


def test_the_number_of_queries_does_not_grow_with_the_rows(api, study, researcher):
    make_study(slug="other", user=researcher)
    for labels in ("raw", "majority"):
        freeze(study, labels=labels)
    names = ["imports", "corpora", "texts", "studies", "rounds", "assignments", "annotators", "datasets"]
    for path in [*(f"{name}/?" for name in names), "progressions/?study=study&"]:
        counts = {}
        for limit in (1, 100):
            with CaptureQueriesContext(connection) as queries:
                rows = len(api.read(f"{path}limit={limit}")["results"])
            counts[rows] = len(queries)
        assert len(counts) == 2 and len(set(counts.values())) == 1, path


def test_the_index_names_every_list(api):
    names = "imports corpora texts studies rounds payouts assignments annotators progressions datasets jobs runs"
    assert api.read("") == {name: f"http://testserver/api/v1/{name}/" for name in names.split()}
