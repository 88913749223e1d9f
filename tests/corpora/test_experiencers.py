import re
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpora.following import follow
from corpora.replacing import replace, rule
from partwise.errors import Refused
from tests.corpora.files import file, imported, jsonl, marked_words

pytestmark = pytest.mark.django_db


def span(part, start, end, **more):
    return {"part": part, "start": start, "end": end, **more}


def one(kind="narrative", rules=None, **record):
    return imported(jsonl({"id": 1, **record}), kind=kind, replacements=rules and file("r.txt", rules))["1"]


def test_words_mean_their_first_whole_mention():
    text = one(
        text="Anna ran. Ann and my Sister hid. Ann left.",
        experiencers=["my sister", "Ann", "Writer", {"text": "Ann", "part": 3}, "Ann"],
    )
    assert text["experiencers"] == ["writer", span(2, 0, 3), span(2, 8, 17), span(3, 0, 3)]


def test_a_table_joins_experiencers_with_bars():
    text = imported(file("a.csv", "id,text,experiencers\n1,Tom met Jo.,writer|Jo|p1:0-3\n"), kind="event")["1"]
    assert text["experiencers"] == ["writer", span(1, 0, 3), span(1, 8, 10)]


def test_a_dialogues_offsets_count_the_speakers_too():
    messages = [["agent", "Yes?"], ["customer", "The agent upset my son."]]
    text = one("dialogue", messages=messages, experiencers=["agent", span(1, 38, 44)])
    assert marked_words(text) == ["agent", "my son"]


def test_offsets_follow_cleaning():
    written = unicodedata.normalize("NFD", " (2020-01-31)  👨‍👩‍👧 Zoë\u200b met  my  sister. [BL]")
    spans = [span(1, written.index("Zo"), written.index("\u200b")), span(1, written.index("my"), written.index("."))]
    assert marked_words(one("event", text=written, experiencers=spans)) == ["Zoë", "my sister"]


def test_offsets_work_in_a_script_without_spaces():
    assert marked_words(one("event", text="  我的姐姐哭了", experiencers=[span(1, 4, 6)])) == ["姐姐"]


def test_spans_follow_replacements():
    text = one(
        parts=["Acme sent Anna, Maria and the Acme man."],
        experiencers=["Anna", "Maria", "the Acme man"],
        rules="Acme => Lumen Ltd\nMaria => Zoe\nAnna => Maria",
    )
    assert text["parts"] == ["Lumen Ltd sent Maria, Zoe and the Lumen Ltd man."]
    assert marked_words(text) == ["Maria", "Zoe", "the Lumen Ltd man"]


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"experiencers": ["my aunt"]}, "'my aunt' is not in the text"),
        ({"experiencers": [span(3, 0, 3)]}, "the text has 2 part(s)"),
        ({"experiencers": [span(1, 4, 99)]}, "marks no words"),
        ({"experiencers": [span(1, 3, 3)]}, "marks no words"),
        ({"experiencers": [span(1, 1, 3)]}, "cuts a word"),
        ({"experiencers": [span(1, 0, 3, text="Ann")]}, "is 'Tom', not 'Ann'"),
        ({"experiencers": [{"start": 0, "end": 3}]}, "in which part"),
        ({"experiencers": [span(1, "0", 3)]}, 'must be "writer"'),
        ({"experiencers": [7]}, 'must be "writer"'),
        ({"text": "I  met Jo. We ran.", "experiencers": [span(1, 7, 9)]}, "ambiguous"),
        ({"experiencers": ["Tom"], "rules": "Tom =>"}, "would remove or cut through the experiencer 'Tom'"),
        ({"experiencers": ["Tom"], "rules": "Tom met => We saw"}, "would remove or cut through"),
    ],
)
def test_an_experiencer_that_cannot_be_right_is_refused(record, message):
    with pytest.raises(Refused, match=f"texts.jsonl, record 1: .*{re.escape(message)}"):
        one(**{"text": "Tom met Jo. We ran."} | record)


WORDS = st.lists(st.sampled_from(["Ann", "Bo", "met", "😀"]), min_size=1, max_size=8)


def span_of(words, index):
    start = len(" ".join([*words[:index], ""]))
    return span(1, start, start + len(words[index]))


@given(WORDS, st.data(), st.sampled_from(["Bo", "Cy", "Ann Ann", "Bo Cy", "met Bo"]))
def test_a_replacement_never_moves_a_span_to_another_word(words, data, new):
    index = data.draw(st.integers(0, len(words) - 1))
    _, moved = replace([" ".join(words)], [span_of(words, index)], [rule("Ann", new)], 1000)
    assert moved == [span_of([new if word == "Ann" else word for word in words], index)]


@given(WORDS, st.data())
def test_splitting_and_merging_again_brings_a_span_back(words, data):
    index, cut = data.draw(st.integers(0, len(words) - 1)), data.draw(st.integers(0, len(words)))
    whole, halves = [" ".join(words)], [" ".join(words[:cut]), " ".join(words[cut:])]
    (moved,) = follow([span_of(words, index)], whole, halves)
    assert halves[moved["part"] - 1][moved["start"] : moved["end"]] == words[index]
    assert follow([moved], halves, whole) == [span_of(words, index)]
