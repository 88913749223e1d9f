import json
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from threading import Barrier

import pytest
from django.db import connection

import partwise
from corpora.exporting import text_lines
from corpora.importing import import_texts
from corpora.models import Corpus, Text
from corpora.readers.files import Source
from partwise.errors import Refused
from tests.corpora.files import file, imported, jsonl, lexicon, parts_of, run

pytestmark = pytest.mark.django_db
SAMPLES = Path(partwise.__file__).parent / "samples"

DREAMS = jsonl(
    {"id": "series", "text": "I fell. I flew.", "series": "B"},
    {"id": "empty", "text": " "},
    {"id": "short", "text": "Fear."},
    {"id": "long", "text": "One. Two. Three. Four."},
    {"id": "knife", "text": "I had a Knife. I ran."},
    {"id": "calm", "text": "I sat at Acme. I read."},
    {"id": "afraid", "text": "(2020-01-31) Fear came. I ran. [BL]"},
    {"id": "copy", "text": "fear  came. I ran."},
    {"id": "glad", "text": "Joy came to Acme. I sang."},
)
PIPELINE = {
    "drop": ["Series=b"],
    "min_parts": 2,
    "max_parts": 3,
    "blocklist": file("list.txt", "knife"),
    "replacements": file("rules.txt", "Acme => Brightline"),
    "lexicon": lexicon(fear="fear", joy="joy"),
    "top": 2,
}


def test_every_text_keeps_its_status_and_reason():
    texts = imported(DREAMS, **PIPELINE)
    assert {key: text["reason"] for key, text in texts.items() if text["status"] == "dropped"} == {
        "series": "filtered out: series is b",
        "empty": "empty",
        "short": "too short: 1 part, fewer than 2",
        "long": "too long: 4 parts, more than 3",
        "knife": "on the screening list: knife",
        "copy": "duplicate of afraid",
        "calm": "ranked 3, below the top 2",
    }
    kept = [(key, text["parts"], text["score"]) for key, text in texts.items() if text["status"] == "kept"]
    assert kept == [
        ("afraid", ["Fear came.", "I ran."], 1 / 4),
        ("glad", ["Joy came to Brightline.", "I sang."], 1 / 6),
    ]
    assert list(texts)[:3] == ["afraid", "glad", "short"]
    assert texts["afraid"]["original"] == "(2020-01-31) Fear came. I ran. [BL]"
    assert sorted(Corpus.objects.get().usable_texts().values_list("key", flat=True)) == ["afraid", "glad"]


def test_the_funnel_accounts_for_every_text():
    funnel = [(row["step"], row["dropped"], row["left"]) for row in run(DREAMS, **PIPELINE).funnel]
    assert funnel == [
        ("read", 0, 9),
        ("filter", 1, 8),
        ("empty", 1, 7),
        ("length", 2, 5),
        ("screening", 1, 4),
        ("duplicate", 1, 3),
        ("rank", 1, 2),
    ]


def test_without_options_only_empty_texts_and_duplicates_go():
    assert {key for key, text in imported(DREAMS).items() if text["status"] != "kept"} == {"empty", "copy"}


def test_tags_can_be_kept():
    assert parts_of(DREAMS, keep_tags=True)["afraid"] == ["(2020-01-31) Fear came.", "I ran.", "[BL]"]


def test_with_review_nothing_is_planned_until_it_is_accepted():
    assert not run(DREAMS, review=True).corpus.usable_texts().exists()


def test_only_keeps_any_of_its_values_and_a_mistyped_filter_is_named():
    source = jsonl(*({"id": n, "text": f"Text {n}.", "stars": n} for n in (1, 2, 3)))
    with pytest.raises(Refused, match=r"named star to filter by\. Found: stars"):
        run(source, only=["star=1"])
    result = run(source, only=["stars=1", "stars=3", "stars=9"])
    assert sorted(text.key for text in result.corpus.usable_texts()) == ["1", "3"]
    assert result.notices == ["No text has stars=9."]


def test_a_fault_in_the_last_file_stores_nothing():
    with pytest.raises(Refused, match=r"b\.csv, row 3: the id 1 belongs to another text \(b\.csv, row 2\)"):
        run(DREAMS, file("b.csv", "id,text\n1,One.\n1,Two.\n"))
    assert not Corpus.objects.exists() and not Text.objects.exists()


def test_an_import_that_is_cancelled_stores_nothing():
    def cancel(done, total, message):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        import_texts([DREAMS], "corpus", "narrative", progress=cancel)
    assert not Corpus.objects.exists()


A = file("a.csv", "id,text\n1,From a.\n2,Only in a.\n")
B = file("b.csv", "id,text\n1,From b.\n")
REPEATS = file("r.csv", "id,text\n7,Twice.\n7,Twice.\n,No id.\n,No id.\n")


def test_the_same_id_in_two_files_does_not_collide():
    assert parts_of(A, B) == {"a:1": ["From a."], "a:2": ["Only in a."], "b:1": ["From b."]}


def test_two_files_of_the_same_name_do_not_collide():
    assert list(parts_of(A, Source("a.csv", B.data))) == ["a:1", "a:2", "a:1~2"]


def test_a_later_file_leaves_the_earlier_ids_alone():
    run(A)
    assert list(parts_of(B)) == ["1", "2", "b:1"]


def test_a_repeated_row_is_a_duplicate():
    reasons = {key: text["reason"] for key, text in imported(REPEATS).items()}
    assert reasons == {"7": "", "7~2": "duplicate of 7", "r-1": "", "r-2": "duplicate of r-1"}


@pytest.mark.parametrize("again", [[A, B, REPEATS], [B, A], [A], [Source("renamed.csv", REPEATS.data)]])
def test_importing_a_file_again_adds_nothing(again):
    before = imported(A, B, REPEATS)
    assert run(*again).added == 0
    assert imported(*again) == before


def test_a_file_that_has_grown_adds_its_new_rows():
    run(REPEATS)
    assert run(Source("r.csv", REPEATS.data + b"8,New.\n,Newer.\n")).added == 2
    assert Text.objects.get(parts=["Newer."]).key == "r-3"


def test_a_text_that_changed_in_its_file_is_refused():
    run(A)
    with pytest.raises(Refused, match="row 2: the corpus already has a text 1"):
        run(file("a.csv", "id,text\n1,Changed.\n"))


def test_a_duplicate_of_an_earlier_import_is_marked():
    run(A)
    assert imported(jsonl({"id": "x", "text": "From a."}))["x"]["reason"] == "duplicate of 1"


@pytest.mark.parametrize(("name", "kind"), [("dreams", "narrative"), ("dialogues", "dialogue"), ("events", "event")])
def test_the_samples_suit_the_method_and_survive_an_export(name, kind):
    result = run(SAMPLES / f"{name}.jsonl", kind=kind, min_parts=1 if kind == "event" else 4, max_parts=10)
    assert result.kept == result.added >= 15
    exported = b"".join(text_lines(result.corpus))
    copy = run(Source("copy.jsonl", exported), kind=kind, corpus="copy").corpus
    assert b"".join(text_lines(copy)) == exported
    assert all(text.metadata == {"source": "invented"} for text in copy.texts.all())


def test_texts_that_were_left_out_stay_out_when_an_export_is_imported():
    exported = b"".join(text_lines(run(DREAMS, **PIPELINE).corpus))
    copy = run(Source("copy.jsonl", exported), corpus="copy").corpus
    assert b"".join(text_lines(copy)) == exported


def test_given_parts_keep_their_line_breaks():
    assert parts_of(jsonl({"id": 1, "parts": ["One. Two\r\nlines. ", "", "Three"]})) == {
        "1": ["One. Two\nlines.", "Three"]
    }


def test_only_members_add_to_a_corpus(django_user_model):
    owner, other = (django_user_model.objects.create(username=name) for name in ("owner", "other"))
    assert list(run(A, user=owner).corpus.members.all()) == [owner]
    with pytest.raises(Refused, match="not a member"):
        run(B, user=other)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kind": "event"}, "is of the kind narrative"),
        ({"min_parts": 5, "max_parts": 4}, "no text would fit"),
        ({"min_parts": 0}, "min-parts is 0"),
        ({"top": 3}, "needs a lexicon"),
        ({"drop": ["neutral"]}, "COLUMN=VALUE"),
        ({"corpus": " "}, "needs a name"),
    ],
)
def test_options_that_make_no_sense_are_refused(options, message):
    run(A)
    with pytest.raises(Refused, match=re.escape(message)):
        run(B, **options)


@pytest.mark.django_db(transaction=True)
def test_two_imports_of_one_file_at_once_add_it_once():
    def add(_):
        with closing(connection):
            return import_texts([DREAMS], "corpus", "narrative", progress=lambda *_: ready.wait(60)).added

    ready = Barrier(2)
    with ThreadPoolExecutor(2) as pool:
        assert sorted(pool.map(add, range(2))) == [0, 9]


def test_the_commands_import_and_export(installation, tmp_path):
    (tmp_path / "a.csv").write_bytes(A.data)
    arguments = ["import_texts", tmp_path / "a.csv", "--corpus", "mine", "--kind"]
    assert "Added 2 text(s) to mine" in installation.run(*arguments, "narrative", "--blocklist", "builtin").stdout
    first = json.loads(installation.run("export_texts", "--corpus", "mine").stdout.splitlines()[0])
    assert first.items() >= {"id": "1", "parts": ["From a."], "status": "kept", "reason": "", "score": None}.items()
    refused = installation.run(*arguments, "event", check=False)
    assert refused.returncode == 1 and len(refused.stderr.splitlines()) == 1
