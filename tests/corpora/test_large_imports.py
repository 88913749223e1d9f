"""A large import goes through the disk and is stored in pieces. It must give what a small one gives."""

import json
import random

import pytest

from corpora.admin.corpus import CorpusAdmin
from corpora.exporting import text_lines
from corpora.importing import import_texts
from corpora.models import Corpus, Import, Text
from corpora.readers.files import Source
from partwise.errors import Refused
from partwise.jobs.runner import Cancelled
from tests.corpora.files import file, imported, jsonl, run, workbook, zipped
from tests.kills import at_each_commit, check_all_or_nothing, row_counts

pytestmark = pytest.mark.django_db

STORIES = [{"id": n, "text": f"Zoë woke. It was night {n % 290}, [or] {{not}}.", "age": n % 3} for n in range(300)]
ROWS = [
    {"chat_id": f"c{chat}", "turn": turn, "speaker": ["agent", "customer"][turn % 2], "text": f"Zoë {chat}-{turn}."}
    for chat in range(150)
    for turn in range(4)
]
SHUFFLED = random.Random(1).sample(ROWS, len(ROWS))
PARTS = [{"id": row["chat_id"], "part": row["turn"], "text": row["text"]} for row in SHUFFLED]
CHATS = [{"id": n, "messages": ROWS[4 * n : 4 * n + 4]} for n in range(150)]
# Only its last message has the words under another name.
RENAMED = [*ROWS, {"chat_id": "c0", "turn": 5, "speaker": "customer", "body": "One more thing."}]
REPLIES = [{**row, "id": n + 1, "reply_to": n if row["turn"] else ""} for n, row in enumerate(ROWS)]


def table(records, encoding="utf-8", without=None):
    names = [name for name in records[0] if name != without]
    lines = [names, *([str(record[name]) for name in names] for record in records)]
    return file("a.csv", "\n".join(map(";".join, lines)), encoding)


FILES = {
    "a table": ("narrative", table(STORIES, "cp1252")),
    "a list": ("narrative", file("a.json", json.dumps(STORIES), "utf-16")),
    "an indented list": ("narrative", file("a.json", json.dumps(STORIES, indent=2))),
    "a zipped table": ("narrative", zipped({"a.csv": table(STORIES).data})),
    "a workbook": ("narrative", workbook(Data=[["id", "text"], *([n, f"Night {n}."] for n in range(9))])),
    "a table saved as text": ("narrative", Source("a.txt", table(STORIES).data)),
    "parts in no order": (
        "narrative",
        table(PARTS),
    ),
    "lists of messages": ("dialogue", jsonl(*CHATS)),
    "a list on each line": ("dialogue", jsonl(*(chat["messages"] for chat in CHATS))),
    "rows in no order": ("dialogue", table(SHUFFLED)),
    "rows of a conversation": ("conversation", table(ROWS)),
    "rows with other fields": ("dialogue", jsonl(*RENAMED)),
    "replies": ("dialogue", table(REPLIES, without="chat_id")),
    "transcripts": ("dialogue", table([{"id": n, "text": f"Agent: Hi. Customer: Order {n}."} for n in range(250)])),
}


def make_everything_large(monkeypatch):
    monkeypatch.setattr("corpora.readers.disk.LARGE_BYTES", 100)
    monkeypatch.setattr("corpora.readers.disk.BATCH", 7)
    monkeypatch.setattr("corpora.readers.narratives.STRETCH_PARTS", 50)
    monkeypatch.setattr("corpora.readers.documents.CHUNK", 500)
    monkeypatch.setattr("corpora.importing.PIECE_CHARACTERS", 3000)


@pytest.mark.parametrize(("kind", "source"), FILES.values(), ids=FILES)
def test_a_large_file_gives_what_a_small_one_would(kind, source, monkeypatch, tmp_path):
    path = tmp_path / source.name
    path.write_bytes(source.data)
    small = imported(path, kind=kind)
    make_everything_large(monkeypatch)
    assert list(imported(path, kind=kind, corpus="large").items()) == list(small.items())


@pytest.mark.parametrize(
    ("end", "line"), [(",\n]", 301), ("", 301), ('\n{"text": "No comma."}]', 302), ("]\n]", 301), (',\n{"a" 1}]', 302)]
)
def test_a_fault_in_a_long_list_is_refused_with_its_line(end, line, monkeypatch):
    make_everything_large(monkeypatch)
    listed = "[\n" + ",\n".join(map(json.dumps, STORIES)) + end
    with pytest.raises(Refused, match=rf"a\.json, line {line}: not valid JSON"):
        run(Source("a.json", listed.encode()))


@pytest.mark.parametrize("is_new", [True, False], ids=["a new corpus", "a corpus with texts"])
def test_a_killed_import_shows_all_of_its_texts_or_none(is_new, rf, admin_user):
    request = rf.get("/")
    request.user = admin_user

    def look():
        listed = CorpusAdmin(Corpus, None).get_queryset(request)
        corpora = [(corpus.name, corpus.total, corpus.min_parts, list(text_lines(corpus))) for corpus in listed]
        return corpora, Text.objects.count(), Import.objects.count()

    if not is_new:
        run(jsonl(*STORIES[:2]))
    assert check_all_or_nothing(lambda: run(jsonl(*STORIES[:9]), min_parts=2), look) >= 3


def test_an_import_that_is_cancelled_while_it_saves_leaves_no_row(monkeypatch):
    def cancel(done, total, message):
        if message == "Saving" and done < total:
            raise Cancelled

    make_everything_large(monkeypatch)
    before = row_counts()
    with pytest.raises(Cancelled):
        import_texts([jsonl(*STORIES)], "corpus", "narrative", progress=cancel)
    assert row_counts() == before


@pytest.mark.parametrize(("old", "new", "cause"), [("corpus", "other", "renamed"), ("other", "corpus", "taken")])
def test_renaming_a_corpus_during_an_import_stops_it(old, new, cause):
    run(jsonl(STORIES[0]), corpus=old)
    with pytest.raises(Refused, match=f"{cause} during the import"):  # noqa: SIM117
        with at_each_commit(lambda: Corpus.objects.update(name=new)):
            run(jsonl(*STORIES[1:5]))
    assert (Corpus._base_manager.count(), Text._base_manager.count()) == (1, 1)
