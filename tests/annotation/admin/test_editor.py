"""The protocol's forms, as a browser without scripts sends them."""

import html
import random
import re
from typing import Annotated

import pytest

from annotation.models import Study
from annotation.planning.plans import Options, make_plan
from annotation.protocols.about import About, Tab
from annotation.protocols.doubts import refuse_doubtful
from annotation.protocols.editing import converting
from annotation.protocols.editing.controls import Listing
from annotation.protocols.editing.form import Form as Fields
from annotation.protocols.editing.mending import nearest_valid
from annotation.protocols.keys import Kind, keys_of
from annotation.protocols.loading import PRESETS, load_protocol, preset
from annotation.protocols.parsing import parse
from annotation.protocols.questions.scale import Scale
from annotation.protocols.questions.types import TYPES
from annotation.protocols.schema import Protocol
from tests.factories import make_study, open_first_round
from tests.forms import Form

URL = "/admin/studies/study/protocol/"
ENDS = ("min", "max")  # A slider has other defaults for them.
MINE = """\
# Approved in May.
title: Stories
reading_seconds: 0
questions:
  # The main outcome.
  - key: mood
    type: single
    label: How do they feel?
    options: {up: Glad, down: Sad, odd: Puzzled}
  - key: suspense  # As in the pilot.
    type: scale
    label: How gripping?
  - {key: why, type: text, label: "Why?", required: no}
pages: [[suspense, mood], [why]]
checks: {question: mood, options: [up, down, odd]}
practice:
  - text: I won.
    expected: {mood: up, suspense: 1..2}
    feedback: Winning is good.
gold:
  - parts:
      - {text: I lost., expected: {mood: [down, odd]}}
"""


class Editing:
    """Finds each field by the path of its key, and sends the whole form with every button."""

    def __init__(self, client, tab):
        self.client, self.typed = client, {}
        self.page = client.get(f"{URL}?tab={tab}")

    @property
    def controls(self):
        shown = [control for block in self.page.context["blocks"] for control in block.controls]
        return [inner for control in shown for inner in control.and_within()]

    def at(self, path):
        return next(each for each in self.controls if ".".join(map(str, each.spot.place)) == path)

    def type(self, path, words):
        assert f'name="{self.at(path).name}"' in self.page.text
        self.typed[self.at(path).name] = words
        return self

    def tick(self, control, *labels):
        self.typed[control.name] = [choice.value for choice in control.choices if choice.label in labels]
        return self

    def send(self, **button):
        form = Form(self.client, self.page, "Save")
        self.page = self.client.post(form.address, form.fields | self.typed | button, follow=True)
        self.typed = {}
        return self

    def press(self, verb, path):
        act = f"{verb} {path if verb == 'tab' else self.at(path).name}"
        assert f'value="{act}"' in self.page.text
        return self.send(act=act)

    def save(self):
        self.send()
        assert self.page.redirect_chain, self.page.context["problem"]
        return Study.objects.get().protocol

    @property
    def preview(self):
        return html.unescape(re.search(r'srcdoc="([^"]*)"', self.page.text)[1])


@pytest.fixture
def mine(researcher):
    make_study([3], MINE, user=researcher)
    Study.objects.update(protocol_source=MINE)
    return Study.objects.get()


def stored():
    return Study.objects.get().protocol_source


def test_going_through_every_tab_changes_nothing(client, mine):
    editing = Editing(client, "welcome")
    for tab in [*(tab.name.lower() for tab in Tab), "yaml", "questions"]:
        assert editing.press("tab", tab).page.context["source"] == MINE
    editing.save()
    assert stored() == MINE and mine.entries.count() == 1


def test_wording_is_stored_as_typed_and_the_rest_of_the_yaml_stays(client, mine):
    editing = Editing(client, "welcome").type("title", "Study #2: *why?*")
    editing.type("wording.welcome", "# Hello\r\n\r\nRoom #4, <b>left</b>").send(act="update")
    assert "<h1>Hello</h1>" in editing.preview and "&lt;b&gt;left" in editing.preview
    assert stored() == MINE
    protocol = editing.save()
    assert (protocol.title, protocol.wording.welcome) == ("Study #2: *why?*", "# Hello\n\nRoom #4, <b>left</b>\n")
    assert MINE.partition("Stories")[2] in stored() and stored().startswith("# Approved in May.\n")


def test_a_new_question_takes_its_keys_from_its_labels_and_joins_the_last_page(client, mine):
    editing = Editing(client, "questions").press("add", "questions")
    assert not any(control.problems for control in editing.controls)
    editing.type("questions.3.label", "What is the **text**?").send(act="update")
    assert "What is the <strong>text</strong>?" in editing.preview  # Though its options are still empty.
    editing.type("questions.3.options.0.label", "Yes, a lot").type("questions.3.options.1.label", "Größe")
    editing.press("add", "questions.3.options").type("questions.3.options.2.label", "yes (a lot)")
    protocol = editing.save()
    assert protocol.pages == (("suspense", "mood"), ("why", "text_2"))
    assert list(protocol.by_key["text_2"].choices) == ["yes_a_lot", "größe", "yes_a_lot_2"]


def test_pages_checks_practice_and_gold_follow_renamed_keys_and_removed_options(client, mine):
    editing = Editing(client, "questions").type("questions.0.key", "suspense").send(act="update")
    assert "used twice" in editing.at("questions.1.key").problems[0]
    editing.type("questions.1.key", "mood").type("questions.0.options.0.key", "glad")
    protocol = editing.press("remove", "questions.0.options.2").save()
    assert protocol.pages == (("mood", "suspense"), ("why",))
    assert (protocol.checks.question, protocol.checks.options) == ("suspense", ("glad", "down"))
    assert protocol.practice[0].expected == {"suspense": ("glad",), "mood": ("1..2",)}
    assert protocol.gold[0].parts[0].expected == {"suspense": ("down",)}


def test_questions_move_with_their_comments_and_can_be_copied(client, mine):
    protocol = Editing(client, "questions").press("down", "questions.0").press("copy", "questions.1").save()
    assert list(protocol.by_key) == ["suspense", "mood", "they_feel", "why"]
    assert protocol.by_key["they_feel"].options == protocol.by_key["mood"].options
    assert re.search(r"key: suspense +# As in the pilot.*# The main outcome.\n  - key: mood", stored(), re.S)


def test_what_was_removed_or_belonged_to_another_type_comes_back(client, mine):
    editing = Editing(client, "questions")
    first = editing.at("questions.0").name
    editing.press("remove", "questions.0")
    assert "mood" not in editing.page.context["source"] and f'value="restore {first}"' in editing.page.text
    editing.send(act=f"restore {first}").type("questions.0.type", "slider").send(act="update")
    assert 'type="range"' in editing.preview and "Puzzled" not in editing.page.context["source"]
    assert editing.type("questions.0.type", "single").send(act="update").page.context["source"] == MINE


def test_the_designs_can_be_set_in_the_forms(client, mine):
    editing = Editing(client, "questions").type("questions.2.per", "text").type("questions.1.max", "3")
    editing.type("questions.1.labels", "never\r\nnow, and then\r\noften\r\n").press("tab", "questionnaire")
    editing.press("add", "questionnaire").type("questionnaire.0.label", "Your age").type(
        "questionnaire.0.when", "after"
    )
    editing.type("questionnaire.0.type", "slider").press("tab", "design").type("experiencers", "speaker")
    editing.tick(editing.at("reveal"), "The text so far", "The whole text").press("tab", "quality")
    editing.tick(editing.at("practice.0.expected").rows[1], "2", "3")
    protocol = editing.save()
    assert (protocol.reveal, protocol.experiencers) == (("so_far", "whole"), "speaker")
    assert protocol.by_key["suspense"].labels == ("never", "now, and then", "often")
    assert [(each.key, each.type, each.when) for each in protocol.questionnaire] == [("age", "slider", "after")]
    assert protocol.pages == (("suspense", "mood"),) and protocol.text_questions[0].key == "why"
    assert protocol.practice[0].expected == {"mood": ("up",), "suspense": ("2", "3")}


def test_errors_stand_beside_their_fields_on_any_tab_and_nothing_typed_is_lost(client, mine):
    editing = Editing(client, "recruiting").type("pay.hourly_rate", "nine").press("tab", "questions")
    editing.type("questions.1.max", "50").type("questions.2.label", "").press("tab", "ending")
    editing.type("wording.finished", "Bye.").send()
    assert stored() == MINE and "Not saved" in editing.page.text
    assert {link.name: link.problems for link in editing.page.context["tabs"] if link.problems} == {
        "questions": 2,
        "recruiting": 1,
    }
    assert "2 to 11 points" in editing.at("questions.1.max").problems[0] and editing.at("questions.1").is_open
    editing.type("questions.1.max", "7").type("questions.2.label", "Why so?").send()
    assert (editing.at("pay.hourly_rate").value, editing.at("pay.hourly_rate").problems) == (
        "nine",
        ["Give a number, such as 7.5."],
    )
    protocol = editing.type("pay.hourly_rate", "10").save()
    assert (protocol.wording.finished, protocol.pay.hourly_rate, protocol.by_key["suspense"].max) == ("Bye.", 10, 7)


@pytest.mark.parametrize(
    ("line", "words"),
    [("colour: red", "colour is not a key"), ("wording: Hello", "must hold keys"), ("subject: *x", "in quotes")],
)
def test_yaml_that_the_forms_could_not_hold_stays_yaml(client, mine, line, words):
    page = Editing(client, "yaml").send(source=MINE + line, act="tab welcome").page
    assert (page.context["source"], page.context["blocks"]) == (MINE + line, ())
    assert words in page.context["problem"] and page.context["line"] == 23


def test_doubtful_yaml_is_asked_about_unless_it_was_stored_before(client, mine):
    cut = MINE.replace("How gripping?", "Is #2 gripping?")
    assert "Is #2 gripping?" in Editing(client, "yaml").send(source=cut).page.context["problem"]
    Study.objects.update(protocol_source=cut)
    assert Editing(client, "welcome").type("title", "New").save().by_key["suspense"].label == "Is"


def test_frozen_fields_say_why_and_cannot_be_changed_and_the_rest_can(client, mine):
    stale = Editing(client, "questions").type("questions.0.label", "Changed")
    open_first_round(mine)
    assert "has opened" in stale.send().at("questions").problems[0] and not stale.at("questions").spot.frozen
    editing = Editing(client, "questions")
    assert "has opened" in editing.page.text and "Add a question" not in editing.page.text
    assert re.search(rf'name="{editing.at("questions.0.label").name}"[^>]* disabled', editing.page.text)
    editing.type("questions.0.label", "Changed").send(act=f"remove {editing.at('questions.0').name}")
    protocol = editing.type("wording.confidence", "Sure?").save()
    assert protocol.questions == load_protocol(MINE).questions and protocol.wording.confidence == "Sure?"


def test_a_plan_freezes_the_pay(client, mine):
    make_plan(mine, Options())
    editing = Editing(client, "recruiting")
    assert "Discard the plan" in editing.at("pay.hourly_rate").spot.frozen and not editing.at("capacity").spot.frozen


def test_a_colleagues_change_is_shown_before_the_forms_replace_it(client, mine):
    editing = Editing(client, "welcome").type("title", "Mine")
    Study.objects.update(protocol_source=MINE + "prefill: never\n")
    assert "-prefill: never" in editing.send().page.text and "never" in stored()
    assert editing.save().title == "Mine"


def test_the_preview_has_each_page_on_one_of_the_studys_texts(client, researcher):
    settings = ["experiencers=marked", "reveal=so_far,whole", "questionnaire=[{key: age, type: slider, label: Age}]"]
    make_study([3], MINE, settings, user=researcher)
    editing = Editing(client, "questions")
    assert "T0P2X" in editing.preview and "T0P3X" not in editing.preview
    expected = {"welcome": "I am at least 18", "before": "Age", "retry-1": "Winning is good", "mark": "Who is involved"}
    expected |= {"rate-2": "Why?", "rate-1-whole": "T0P3X", "gold-1-1": "I lost.", "check": "attention check"}
    for page, words in (expected | {"withdrawn": "You have withdrawn"}).items():
        assert words in editing.send(act="update", page=page).preview, page
    assert "Why?" in editing.send(act="update", field=editing.at("questions.2.hint").name).preview
    assert "frame-ancestors 'none'" in editing.page.headers["Content-Security-Policy"]


def test_a_new_gold_text_opens_at_its_first_field_and_the_preview_goes_on(client, mine):
    editing = Editing(client, "quality").press("add", "gold")
    assert editing.at("gold.1.parts.0").is_open and "I lost." in editing.preview
    assert re.search(rf'name="{editing.at("gold.1.parts.0.text").name}"[^>]* autofocus', editing.page.text)
    assert "A wolf." in editing.type("gold.1.parts.0.text", "A wolf.").send(act="update").preview


def all_keys(section):
    for key in keys_of(section).values():
        yield key
        for inner in TYPES.values() if key.name == "questions" else [key.section]:
            yield from all_keys(inner)


def test_every_key_is_described_in_words():
    for key in all_keys(Protocol):
        assert key.kind is Kind.GROUP or any(note is key.about for note in key.field.metadata) or key.name in ENDS
        assert key.name == "type" or set(key.about.choices) == set(key.allowed), key.name


def test_a_new_type_and_its_keys_get_fields_with_no_second_description(client, mine, monkeypatch):
    class Stars(Scale):
        description = "Stars"
        colour: Annotated[str, About("Their colour")] = "gold"
        half_stars: bool = False

    monkeypatch.setitem(TYPES, "stars", Stars)
    editing = Editing(client, "questions").type("questions.1.type", "stars").send(act="update")
    assert "Their colour" in editing.page.text and "Half stars" in editing.page.text
    question = editing.type("questions.1.colour", "red").type("questions.1.half_stars", "on").save().questions[1]
    assert (question.colour, question.half_stars) == ("red", True)


@pytest.mark.parametrize("name", PRESETS)
def test_a_draft_of_a_preset_says_what_the_preset_says(name):
    draft = converting.draft_of(preset(name))
    assert Protocol.model_validate(converting.settled_values(draft)) == load_protocol(preset(name))


def test_whatever_is_pressed_the_yaml_and_the_forms_hold_the_same():
    rng, draft = random.Random(0), converting.draft_of(MINE)
    for _ in range(25):
        listing = rng.choice([each for each in Fields(draft, "narrative").controls() if isinstance(each, Listing)])
        verb = rng.choice(["add", "copy", "up", "down", "remove"] if listing.items else ["add"])
        Fields(draft, "narrative").press(verb, rng.choice(listing.items or [listing]).name)
        source = converting.source_of(draft)
        refuse_doubtful(source)
        assert parse(source) == converting.values_of(draft) == converting.settled_values(converting.draft_of(source))
        assert not Fields(draft, "narrative").attach(nearest_valid(parse(source))[1], with_blanks=True)
