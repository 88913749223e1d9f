"""YAML that may be misread is asked about, and YAML that is rewritten keeps its comments."""

import re
from collections import OrderedDict

import pytest
from django.core.management import CommandError, call_command
from hypothesis import given, settings
from hypothesis import strategies as st

from annotation.models import Study
from annotation.protocols.doubts import refuse_doubtful
from annotation.protocols.loading import PRESETS, load_protocol, preset, with_settings
from annotation.protocols.parsing import parse
from annotation.protocols.writing import rewrite
from partwise.errors import Refused
from tests.factories import make_corpus, make_study

START = "title: T\nquestions:\n  - key: q\n    type: single\n"
LABEL = START + "    options: [a, b]\n    label: "
OPTIONS = START + "    label: Q\n    options: "
WHOLE = OPTIONS + "[a, b]\n"


def refusal(source):
    with pytest.raises(Refused) as raised:
        refuse_doubtful(source)
    return str(raised.value)


@pytest.mark.parametrize(
    "label",
    [
        *("How does speaker #2 feel?", "What is the # of people?", "#1 choice", 'Say "hi"  #now'),
        *("**How** good?", "*Very* good", "Note: is it good?", "[Read](x) this", "{minutes} left?"),
        *('"Good" or bad?', "'Tis good?", "> 5 times?", "@you", "`code`", "% agreed", "- or +", "Rate this:"),
        *("&c. and so on", "&co and so on", "!important thing"),
    ],
)
def test_the_remedy_for_a_label_that_yaml_would_misread_gives_the_label_as_written(label):
    message = refusal(LABEL + label + "\n")
    assert re.search("[Ll]ine 6", message) and "Indent" not in message
    remedy = re.search(r"""(?:write|quotes:(?: label:)?) ("[^"]*"|'.*?'(?=\. |$))""", message)[1]
    refuse_doubtful(LABEL + remedy)
    assert load_protocol(LABEL + remedy).questions[0].label == label


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (OPTIONS + "{y: Yes, a lot, n: No}", 'write "Yes, a lot"'),
        (OPTIONS + "{few: under 1,000, many: more}", 'write "under 1,000"'),
        (OPTIONS + "[under 1,000, more]", '"under 1,000"'),
        (OPTIONS + "{y: Why?, n: No}", "put quotes around text that holds , ? : or #"),
        (OPTIONS + "{y: Yes: very, n: No}", "put quotes around text that holds , ? : or #"),
        (OPTIONS + "[room #1, room #2]\nprefill: never", "put quotes around text that holds , ? : or #"),
        (OPTIONS + "\n      a: room #1\n      b: room #2", 'write "room #1"'),
        (OPTIONS + "\n      - room #1\n      - room #2", 'write "room #1"'),
        ("title: T\nquestions: [{key: q, type: scale, label: Good, or bad}]", 'write "Good, or bad"'),
        (WHOLE + "wording:\n  welcome: Call us,\n    room #4", 'write "Call us, room #4"'),
        (WHOLE + "wording:\n  welcome:\n    # Hello\n    Read on.", "write `welcome: |` above it"),
        (WHOLE.replace("title: T", "title: Study #2"), 'write "Study #2"'),
    ],
)
def test_other_wording_that_yaml_would_cut_or_split_is_asked_about(source, words):
    assert words in refusal(source)


@pytest.mark.parametrize(
    "source",
    [
        *map(preset, PRESETS),
        LABEL + "Good?  # A comment.",
        LABEL + '"Room #2" #a comment',
        LABEL + "C# or F#\n    # hint: Later.",
        OPTIONS + "{up, down}",
        OPTIONS + "{up: Up, down: }",
        OPTIONS + "[1,2,3]",
        OPTIONS + "&both [a, b]",
        WHOLE + "subject: reader # Who.\nprefill: never #why\nchecks:\n  count: 1 # One.\n  question: q # It.",
        WHOLE + "wording: # All of it.\n  welcome: |\n    # Hello\n    Room #2\n  subject: &s I\n  mark: *s",
    ],
)
def test_plain_comments_and_lists_are_not_asked_about(source):
    refuse_doubtful(source)
    load_protocol(source)


def test_a_setting_is_asked_about_too_and_wording_is_taken_as_it_is():
    with pytest.raises(Refused, match='write "Yes, a lot"'):
        with_settings(WHOLE, ["questions.q.options={y: Yes, a lot, n: No}"])
    changed = with_settings(WHOLE, ["wording.welcome={minutes} minutes, room #2"])
    assert load_protocol(changed).wording.welcome == "{minutes} minutes, room #2"


def test_a_stored_protocol_loads_as_it_did_and_only_new_lines_are_asked_about(admin_client):
    def patch(**body):
        return admin_client.patch("/api/v1/studies/study/", body, content_type="application/json")

    stored = LABEL + "How does speaker #2 feel?\n"
    make_study()
    Study.objects.update(protocol_source=stored)
    assert Study.objects.get().protocol.questions[0].label == "How does speaker"
    assert patch(protocol=stored + "prefill: never\n").status_code == 200
    assert patch(set=["reading_seconds=1"]).status_code == 200
    assert "Line 7" in patch(protocol=stored + "    hint: Not #3\n").json()["detail"]


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("protocol-hash.yaml", 'write "How does speaker #2 feel?"'),
        ("protocol-comma.yaml", 'write "Yes, a lot"'),
        ("protocol-bold.yaml", 'Put it in quotes: label: "**How** good?"'),
    ],
)
def test_the_reference_protocols_are_asked_about(db, reference_inputs, name, words):
    with pytest.raises(CommandError, match=re.escape(words)):
        call_command("create_study", "s", corpus=make_corpus().name, protocol=str(reference_inputs / name))
    assert not Study.objects.exists()


COMMENTED = """\
# On top
title: T  # Beside the title

# Above the wording
wording:
  welcome: |
    Hello

  # Above the consent
  consent: "yes"
questions:
  # Above a
  - key: a
    options: [x, y]  # Beside the options
    label: A

  # Above b
  - key: b
    options:
      # Above u
      u: U  # Beside u
      # Above v
      v: V
  # Above c
  - {key: c, label: 007}
# At the end
"""


def test_a_comment_moves_and_goes_with_its_entry():
    values = parse(COMMENTED)
    a, b, _ = values["questions"]
    values["questions"] = [b | {"options": OrderedDict(v="V", u="New")}, a | {"key": "renamed"}]
    written = rewrite(COMMENTED, values)
    assert written.startswith(COMMENTED.partition("questions:")[0]) and written.endswith("# At the end\n")
    assert "  # Above b\n  - key: b\n" in written and "  # Above a\n  - key: renamed\n" in written
    assert re.search(r"# Above v\n +v: V\n +# Above u\n +u: New +# Beside u", written)
    assert "Above c" not in written


def test_changing_one_use_of_an_alias_leaves_the_other():
    source = "a: &both [x, y]  # Why\nb: *both\nc: *both\n"
    written = rewrite(source, {"a": ["x", "y"], "b": ["x", "z"], "c": ["x", "y"]})
    assert parse(written)["b"] == ["x", "z"] and "c: *both" in written and "# Why" in written


def texts_in(holder):
    for name in holder if isinstance(holder, dict) else range(len(holder)):
        yield from [(holder, name)] if isinstance(holder[name], str) else texts_in(holder[name])


@settings(max_examples=40)
@given(st.data(), st.text(" \n\t#,:?*&!|>'\"\\-[{%aé😀\x85", max_size=6))
def test_any_words_can_be_written_anywhere_and_no_comment_is_lost(data, words):
    values = parse(COMMENTED)
    holder, name = data.draw(st.sampled_from(list(texts_in(values))))
    holder[name] = words
    written = rewrite(COMMENTED, values)
    assert parse(written) == values
    assert all(written.count(comment) == 1 for comment in re.findall("# .*", COMMENTED))
