import re

import pytest

from annotation.protocols import markdown
from annotation.protocols.loading import PRESETS, load_protocol, preset, with_settings
from partwise.errors import Refused
from tests.services import ROOT

SMALL = "title: T\nquestions:\n  - {key: mood, type: single, label: Mood, options: [up, down]}\n"
EMOTIONS = "joy admiration gratitude relief desire fear anger sadness surprise neutral"
APPRAISALS = (
    "pleasantness familiarity effort own_responsibility others_responsibility chance_control predictability "
    "attention consequence_anticipation own_control"
)


@pytest.mark.parametrize("name", ["dreams", "dialogues"])
def test_presets_ask_the_methods_questions_on_one_page(name):
    protocol = load_protocol(preset(name))
    ((emotion, *appraisals),) = protocol.question_pages
    assert " ".join(emotion.choices) == EMOTIONS
    assert " ".join(question.key for question in appraisals) == APPRAISALS
    assert (protocol.reading_seconds, protocol.checks.count, protocol.prefill) == (60, 2, "always")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (SMALL + "reading_second: 5", "reading_second is not a key. Did you mean 'reading_seconds'?"),
        (SMALL + "checks: {cuont: 1}", "checks.cuont is not a key. Did you mean 'count'?"),
        (SMALL.replace("label", "lable"), "questions[1].lable is not a key. Did you mean 'label'?"),
        (SMALL + "prefill: maybe", "prefill is 'maybe'. It should be 'always', 'never' or 'random'"),
        (SMALL + "reading_seconds: -1", "reading_seconds is '-1'. It should be greater than or equal to 0"),
        (SMALL + "lease_minutes: nan", "lease_minutes is 'nan'"),
        ("title: T", "questions is missing. Add it"),
        (SMALL.replace(", down", ""), "questions[1].options: 'mood' is a choice, so give it at least two"),
        (SMALL.replace("down", "up"), "holds 'up' twice"),
        (SMALL.replace("down", "a|b"), "questions[1].options[2].key is 'a|b'"),
        (SMALL.replace("mood", "text"), "the key 'text' is one of Partwise's own"),
        (SMALL + "pages: [[mod]]", "pages: there is no question 'mod'. Use one of mood"),
        (SMALL + "pages: [[mood], [mood]]", "exactly one page (look at mood)"),
        (SMALL + "checks: {options: [up, left]}", "checks.options: 'left' is not an answer to 'mood'"),
        (SMALL + "wording: {check: Look out}", "wording.check: add {option}"),
        (SMALL + "practice: [{text: A, feedback: B, expected: {mood: left}}]", "practice[1].expected: 'left' is not"),
        ("title: T\nquestions: [{key: why, type: text, label: Why}]", "set 'count' to 0"),
        (SMALL + "title: U", "sets 'title' twice, again at line 4"),
        ("title: a: b", "not valid YAML at line 1"),
        (SMALL + 'wording: {welcome: "\\0"}', "Line 4"),
        ("", "empty"),
        ("- a", "The file must hold keys and values"),
        ("a: " + "[" * 5000, "nested"),
        ("a: &a [*a]", "over 10 levels"),
        ("a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 20}]\n" for n in range(8)), "20,000 values"),
        ("#" * 200_001, "longer than"),
    ],
    ids=lambda value: value[-30:],
)
def test_errors_name_the_key_and_the_remedy(source, message):
    with pytest.raises(Refused, match=re.escape(message)):
        load_protocol(source)


def test_options_that_yaml_would_take_for_booleans_or_numbers_stay_text():
    source = with_settings(SMALL.replace("up, down", "yes, no, 007, null"), ["title=1.10"])
    protocol = load_protocol(source)
    assert (list(protocol.questions[0].choices), protocol.title) == (["yes", "no", "007", "null"], "1.10")


@pytest.mark.parametrize("name", PRESETS)
def test_a_setting_changes_its_key_and_nothing_else(name):
    before = load_protocol(preset(name))
    after = load_protocol(with_settings(preset(name), ["checks.count=0", "title=Note: a=b"]))
    assert after.checks == before.checks.model_copy(update={"count": 0}) and after.title == "Note: a=b"
    assert after.model_dump(exclude={"checks", "title"}) == before.model_dump(exclude={"checks", "title"})


def test_wording_cannot_carry_markup_or_load_anything():
    html = markdown.render("<script>x</script> [a](javascript:x) ![b](https://example.org/b.png) **bold**")
    assert not re.search(r'<script|href="javascript|<img', html) and "<strong>bold</strong>" in html


def test_the_protocols_in_the_docs_are_valid():
    blocks = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/protocols.md").read_text(), re.S)
    whole = [block for block in blocks if block.startswith("title:")]
    assert [load_protocol(block).subject for block in whole] == ["reader"]
    for addition in [block for block in blocks if block not in whole]:
        load_protocol(preset("dreams") + addition)
