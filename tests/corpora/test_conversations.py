import json

import pytest

from corpora import reviewing
from corpora.exporting import text_lines
from corpora.models import Text
from corpora.parts import part_text, segments
from corpora.readers.files import Source
from partwise.errors import Refused
from tests.corpora.files import file, imported, jsonl, marked_words, run

pytestmark = pytest.mark.django_db

TURNS = [["McCoy", "He is gone."], ["Dr. Long", "Listen: no."], ["Dr. Long", "Wait."], ["van der Berg", "Why?"]]
STORED = [[turn] for turn in TURNS]
ROWS = "".join(f"s1,{at * 2},{name},{words},joy\n" for at, (name, words) in enumerate(TURNS))
FORMS = {
    "rows": file("a.csv", "Dialogue_ID,Utterance_ID,Speaker,Utterance,Emotion\n" + ROWS),
    "messages": jsonl({"id": "s1", "messages": [{"speaker": name, "text": words} for name, words in TURNS]}),
    "script": file("s1.txt", "\n".join(map(": ".join, TURNS))),
    "parts": jsonl({"id": "s1", "parts": list(map(": ".join, TURNS))}),
}


def stored(source, **options):
    return run(source, kind="conversation", **options).corpus.texts.get()


@pytest.mark.parametrize("form", FORMS)
def test_each_turn_is_a_part_under_the_name_as_given(form):
    text = stored(FORMS[form])
    assert (text.key, text.parts) == ("s1", STORED)
    assert part_text(text.parts[0]) == "McCoy: He is gone."


def test_a_dialogues_offsets_are_where_they_were():
    part = [["agent", "Hi."], ["customer", "Help."]]
    assert part_text(part) == "Agent: Hi.\nCustomer: Help."
    assert [offset for _, offset, _ in segments(part)] == [7, 21]


def test_each_turns_number_and_labels_stay_in_step_with_the_parts():
    rows = "chat_id,turn,speaker,text,mood\nc,5,Bo,Two.,calm\nc,3,Al,,none\nc,4,Host,Ad.,none\nc,1,Al,One.,cross\n"
    text = stored(file("a.csv", rows), ignore_speaker=["host"])
    assert text.parts == [[["Al", "One."]], [["Bo", "Two."]]]
    assert text.metadata == {"turn": ["1", "5"], "mood": ["cross", "calm"]}


def test_a_message_with_no_name_is_asked_about():
    source = file("a.csv", "id,speaker,text\n1,Al,One.\n1,,Two.\n")
    with pytest.raises(Refused, match="--ignore-speaker"):
        stored(source)
    assert stored(source, ignore_speaker=["(no name)"]).part_count == 1


def test_speakers_can_take_turns_where_none_is_named():
    text = stored(jsonl({"id": 1, "dialog": ["One.", "Two.", "Three."]}), opener="Al, Bo")
    assert text.parts == [[["Al", "One."]], [["Bo", "Two."]], [["Al", "Three."]]]


def test_a_conversation_survives_an_export():
    turns = [*TURNS, ["Voice: off", "Cut &amp;amp; print."], ["agent", "Yes."]]
    corpus = stored(jsonl({"id": 1, "messages": turns})).corpus
    exported = b"".join(text_lines(corpus))
    assert json.loads(exported)["speakers"] == [name for name, _ in turns]
    copy = stored(Source("copy.jsonl", exported), corpus="copy")
    assert copy.parts == corpus.texts.get().parts and copy.metadata == {}


def test_a_replaced_name_goes_from_the_speaker_too():
    source = jsonl(
        {"id": 1, "messages": [["Kim", "Ask my sister."], ["Bo", "Yes, Kim."]], "experiencers": ["my sister"]}
    )
    text = imported(source, kind="conversation", replacements=file("r.txt", "Kim => Alexandra"))["1"]
    assert text["parts"] == ["Alexandra: Ask my sister.", "Bo: Yes, Alexandra."]
    assert marked_words(text) == ["my sister"]


def test_review_splits_renames_and_merges_turns(admin_client, admin_user):
    text = stored(FORMS["rows"])
    assert "<bdi>McCoy</bdi>" in admin_client.get(f"/admin/corpora/corpus/{text.corpus_id}/review/{text.pk}/").text
    text = reviewing.edit(text, 1, "MacCoy: He is\n\nNote: gone.\nDr. Long: Who?", admin_user)
    assert text.parts[:3] == [[["MacCoy", "He is"]], [["MacCoy", "Note: gone."]], [["Dr. Long", "Who?"]]]
    text = reviewing.merge(text, 4, admin_user)
    assert text.parts[3] == [["Dr. Long", "Listen: no. Wait."]]
    with pytest.raises(Refused, match="A turn has one speaker"):
        reviewing.merge(text, 4, admin_user)
    with pytest.raises(Refused, match="must begin with its speaker"):
        reviewing.edit(text, 1, "He is", admin_user)
    assert Text.objects.get().part_count == 5
