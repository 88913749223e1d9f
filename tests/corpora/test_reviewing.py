import pytest

from annotation.planning import plans
from corpora import reviewing
from corpora.models import Text
from partwise.errors import Refused
from tests.corpora.files import jsonl, lexicon, run
from tests.factories import make_study, open_first_round

pytestmark = pytest.mark.django_db


def make(*texts, **options):
    corpus = run(jsonl(*({"id": n, **text} for n, text in enumerate(texts))), **options).corpus
    return list(corpus.texts.order_by("pk"))


def undo(text):
    return reviewing.undo(reviewing.last_revision(text.corpus, None))


def test_the_queue_goes_by_rank_and_returns_to_what_was_skipped():
    low, high, tie, short = make(
        {"text": "I sat. Joy."},
        {"text": "Joy. Joy."},
        {"text": "I ran. Joy."},
        {"text": "Joy."},
        lexicon=lexicon(joy="joy"),
        min_parts=2,
    )
    order = [reviewing.next_in_queue(low.corpus, after) for after in (None, high, low, tie)]
    assert order == [high, low, tie, high]
    assert short.status == "dropped"


def test_only_accepted_texts_are_planned_and_undo_takes_decisions_back():
    first, second, _ = make({"text": "One."}, {"text": "Two."}, {"text": "Three."}, review=True)
    reviewing.accept(first, None)
    assert reviewing.reject(second, " Unclear ", None).reason == "Unclear"
    assert list(first.corpus.usable_texts()) == [first]
    assert [undo(first), undo(first)] == [second, first]
    assert first.corpus.status_counts() == {"kept": 3, "dropped": 0, "accepted": 0, "rejected": 0}


def test_the_length_rule_applies_again_after_each_edit():
    (text,) = make({"text": "One. Two."}, min_parts=2, max_parts=3)
    text = reviewing.merge(text, 1, None)
    assert (text.parts, text.status, text.reason) == (["One. Two."], "dropped", "too short: 1 part, fewer than 2")
    with pytest.raises(Refused, match="too short"):
        reviewing.accept(text, None)
    text = reviewing.edit(text, 1, "One.\r\nTwo,\n\nthree.", None)
    assert (text.parts, text.part_count, text.status) == (["One.", "Two,", "three."], 3, "kept")
    assert text.original == "One.\nTwo."
    undo(text)
    text = undo(text)
    assert (text.parts, text.part_count, text.status, text.original) == (["One.", "Two."], 2, "kept", "")


def test_a_dropped_text_comes_back_only_when_it_is_accepted():
    (text,) = make({"text": "One, two."}, min_parts=2)
    text = reviewing.edit(text, 1, "One,\ntwo.", None)
    assert text.status == "dropped"
    assert reviewing.accept(text, None).status == "accepted"


def test_a_duplicate_is_accepted_only_in_place_of_its_twin():
    first, copy = make({"text": "Same."}, {"text": "Same."})
    with pytest.raises(Refused, match="duplicate of 0"):
        reviewing.accept(copy, None)
    reviewing.reject(first, "Prefer the other", None)
    assert reviewing.accept(copy, None).status == "accepted"


def test_experiencers_stay_on_their_words():
    (text,) = make({"parts": ["I ran.", "Then my sistr fell."], "experiencers": ["writer", "my sistr"]})
    text = reviewing.edit(text, 2, "Soon after, my sister fell.", None)
    text = reviewing.merge(text, 1, None)
    assert text.experiencers == ["writer", {"part": 1, "start": 19, "end": 28}]
    for typed in ("I ran. Soon after, my\nsister fell.", "I ran."):
        with pytest.raises(Refused, match="experiencer 'my sister'"):
            reviewing.edit(text, 1, typed, None)


def test_a_dialogue_is_edited_as_messages():
    (text,) = make({"messages": [["agent", "Yes?"], ["customer", "Hlp."], ["customer", "Now."]]}, kind="dialogue")
    with pytest.raises(Refused, match="a message from the customer"):
        reviewing.edit(text, 1, "Agent: Yes?\n\nCustomer: Help.", None)
    text = reviewing.edit(text, 1, "Agent: Yes?\r\nCustomer: Help.\r\n\r\nCustomer: Now.", None)
    assert text.parts == [[["agent", "Yes?"], ["customer", "Help."]], [["customer", "Now."]]]
    assert reviewing.merge(text, 1, None).parts == [[["agent", "Yes?"], ["customer", "Help."], ["customer", "Now."]]]


def test_a_stale_page_changes_nothing(admin_user):
    (stale,) = make({"text": "One. Two. Three."})
    fresh = reviewing.merge(stale, 1, None)
    with pytest.raises(Refused, match="has changed since"):
        reviewing.merge(stale, 1, None)
    reviewing.accept(fresh, admin_user)
    with pytest.raises(Refused, match="changed again"):
        undo(stale)
    assert Text.objects.get().parts == ["One. Two.", "Three."]


def test_a_planned_text_takes_corrections_but_keeps_its_shape():
    study = make_study([2])
    plans.make_plan(study, plans.Options())
    text = reviewing.edit(Text.objects.get(), 1, "Corrected.", None)
    for change in (lambda: reviewing.merge(text, 1, None), lambda: reviewing.reject(text, "Unclear", None)):
        with pytest.raises(Refused, match="discard the plan first"):
            change()
    plans.discard_plan(study)
    assert reviewing.reject(text, "Unclear", None).parts[0] == "Corrected."


def test_a_text_that_annotators_can_see_cannot_change():
    study = make_study([2])
    text = reviewing.edit(Text.objects.get(), 1, "Before the round.", None)
    open_first_round(study)
    changes = [lambda: reviewing.edit(text, 1, "After.", None), lambda: reviewing.reject(text, "No", None)]
    for change in (*changes, lambda: undo(text)):
        with pytest.raises(Refused, match="released to annotators"):
            change()
    assert Text.objects.get().parts == text.parts
