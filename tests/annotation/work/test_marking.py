import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.work.marking import Markable, Marking
from annotation.work.spans import Span, words
from corpora.parts import direction


def ticking(text, *names):
    """Ticks every word inside these stretches of the text."""
    stretches = [range(text.index(name), text.index(name) + len(name)) for name in names]
    return Marking(False, [start for start, _ in words(text) if any(start in each for each in stretches)])


def names(part, marking):
    return [part.text[span.start : span.end] for span in map(part.span, part.people(marking))]


@pytest.mark.parametrize(
    ("text", "people"),
    [
        ("I met Mr. Jean-Luc, Ana and Bo's dog", ["Mr. Jean-Luc", "Ana", "Bo's dog"]),
        ("My sister's car didn't start", ["My sister", "didn't"]),
        ("I saw Anna. Tom did not.", ["Anna", "Tom"]),
        ("So did I. Tom laughed.", ["I", "Tom"]),
        ("Dr. J. K. Smith came", ["Dr. J. K. Smith"]),
        ("My parents' neighbour waved at James’ aunt", ["My parents' neighbour", "James’ aunt"]),
        ("ジョン・スミスが来た", ["ジョン・スミス"]),
        ("约翰·史密斯和妈妈笑了", ["约翰·史密斯", "妈妈"]),
        ("Anna\nTom", ["Anna", "Tom"]),
    ],
)
def test_ticked_words_are_grouped_into_the_people_that_they_name(text, people):
    assert names(Markable(text, 1, []), ticking(text, *people)) == people


def test_joining_takes_in_the_words_between_but_never_someone_else():
    text = "Anna and Tom met Kim, then Bo"
    part = Markable(text, 1, [Span(1, 17, 20)])
    marking = ticking(text, "Anna", "Tom", "Bo")
    assert names(part, part.edit(marking, "join:9")) == ["Anna and Tom", "Bo"]
    assert names(part, part.edit(marking, "join:27")) == ["Anna", "Tom", "Bo"]


def test_a_person_never_spans_two_messages():
    part = Markable([["agent", "Hi Anna"], ["customer", "Tom here"]], 1, [])
    marking = Marking(False, [10, 25])
    assert names(part, part.edit(marking, "join:25")) == ["Anna", "Tom"]


@given(st.data())
def test_whatever_is_edited_the_people_hold_each_ticked_word_once_and_survive_the_form(data):
    part = Markable("Dr. Anna Lee, Tom and my parents' dog met Bo. Kim left", 1, [])
    starts = st.sampled_from(list(part.ends))
    marking = Marking(False, sorted(data.draw(st.sets(starts))))
    for verb, start in data.draw(st.lists(st.tuples(st.sampled_from(["join", "split", "remove"]), starts))):
        marking = part.edit(marking, f"{verb}:{start}")
        people = part.people(marking)
        assert [word for person in people for word in person] == list(marking.words)
        form = {"word": marking.words, "joined": marking.joined, "parted": marking.parted}
        assert part.people(part.read(form)) == people


def test_emoji_and_combining_marks_stay_whole():
    text = "👩‍👩‍👧 Zoe\u0308 🇩🇪👍🏽"
    assert [text[start:end] for start, end in words(text)] == ["👩‍👩‍👧", "Zoe\u0308", "🇩🇪", "👍🏽"]


def test_a_text_runs_the_way_of_most_of_its_words():
    texts = ["John Smith ذهب إلى السوق", "سارة went to the market", "שלום", "Café", "👍 12"]
    assert list(map(direction, texts)) == ["rtl", "ltr", "rtl", "ltr", "ltr"]
