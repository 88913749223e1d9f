"""A field for every key of the schema."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from pydantic import ValidationError

from annotation.protocols import markdown
from annotation.protocols.about import About, Topic
from annotation.protocols.editing import suggesting
from annotation.protocols.editing.controls import (
    Answers,
    Box,
    Choice,
    Control,
    Effect,
    Flag,
    Item,
    ListBox,
    Listing,
    Paged,
    Pages,
    Pick,
    Spot,
    Ticks,
)
from annotation.protocols.editing.draft import (
    LINK,
    Draft,
    Entry,
    has_options,
    is_used,
    type_of,
    walk,
)
from annotation.protocols.keys import KeyInfo, Kind, Place, keys_of, section_for
from annotation.protocols.questions.base import Question, Section
from annotation.protocols.questions.types import TYPES
from annotation.protocols.schema import Protocol

MOST_TICKS = 11


class Within(NamedTuple):
    """What a field takes from the section or entry that it stands in."""

    place: Place = ()
    topic: Topic = Topic.OTHER
    effect: Effect | None = None
    frozen: str = ""


class Drawing:
    def __init__(self, draft: Draft, corpus_kind: str) -> None:
        self.draft, self.keys = draft, suggesting.keys_in(draft)
        self.page_of: dict[str, int] = {}
        for number, page in enumerate(draft.settled_pages(), 1):
            self.page_of |= dict.fromkeys(page, number)
        self.facts = {"corpus": corpus_kind}
        for name, key in keys_of(Protocol).items():
            if key.kind is Kind.CHOICE:
                self.facts[name] = draft.root.text(name) or "".join(key.default())

    def topics(self) -> dict[Topic, list[Control]]:
        topics: dict[Topic, list[Control]] = {topic: [] for topic in Topic}
        for topic, control in self.fields(self.draft.root, Protocol, Within()):
            topics[topic].append(control)
        return {topic: controls for topic, controls in topics.items() if controls}

    def fields(
        self, entry: Entry, section: type[Section], outer: Within
    ) -> Iterator[tuple[Topic, Control]]:
        section = section_for(section, entry.values)
        for name, key in keys_of(section).items():
            topic = key.about.topic or outer.topic
            effect = outer.effect or Effect(topic.page)
            within = Within(
                (*outer.place, name),
                topic,
                effect._replace(page=key.about.page or effect.page),
                outer.frozen if outer.place else self.draft.frozen.get(name, ""),
            )
            if not is_used(section, name) or not self.is_wanted(entry, key, outer):
                continue
            if key.kind is Kind.GROUP:
                yield from self.fields(
                    entry.groups[name], key.section, within._replace(effect=outer.effect)
                )
            else:
                yield topic, self.control(entry, key, within)

    def is_wanted(self, entry: Entry, key: KeyInfo, outer: Within) -> bool:
        group = entry.groups.get(key.name)
        if key.name in entry.values or (group and group.values):
            return True
        facts = set(self.facts.items())
        if outer.place:
            facts.add(("list", str(outer.place[0])))
        if key.about.only_with:
            return key.about.only_with in facts
        return key.about.not_with not in facts

    def control(self, entry: Entry, key: KeyInfo, within: Within) -> Control:
        assert within.effect
        spot = Spot(entry, key.name, key.about, within.place, within.effect, within.frozen)
        default = key.default()
        if key.about.refers:
            return self.referring(spot)
        if key.kind is Kind.ENTRIES:
            return self.listing(spot, key.section, within)
        if key.kind is Kind.FLAG:
            return Flag(spot, default="".join(default))
        if key.kind is Kind.CHOICE:
            return Pick(spot, offered=allowed_choices(key), default=default)
        if key.kind is Kind.LIST and key.allowed:
            return Ticks(spot, offered=allowed_choices(key), default=default)
        if key.kind is Kind.LIST:
            about = replace(key.about, lines=max(2, key.about.lines))
            return ListBox(spot._replace(about=about), separator="\n")
        return Box(
            spot,
            default="".join(default),
            suggestion=self.keys.get(entry.id, "") if key.name == "key" else "",
            is_number=key.kind is Kind.NUMBER,
            is_wording=key.is_wording,
        )

    def referring(self, spot: Spot) -> Control:
        """The field of a key that names questions or answers."""
        refers, closed = spot.about.refers, self.draft.closed_questions
        if refers == "pages":
            paged = []
            for entry in self.draft.part_questions:
                page = self.page_of.get(entry.link, 1)
                paged.append(Paged(f"{entry.id}-page", entry.link, self.name_of(entry), page))
            return Pages(spot, draft=self.draft, rows=paged)
        if refers == "question":
            offered = [Choice(entry.link, self.name_of(entry)) for entry in closed]
            return Pick(spot, offered=[Choice("", spot.about.blank), *offered], default=[""])
        if refers == "own options":
            return self.answers_to(spot.entry, spot)
        if refers == "checked answers":
            named = [entry for entry in closed if entry.link == spot.entry.text("question")]
            return self.answers_to(next(iter(named + closed), None), spot)
        return self.right_answers(spot)

    def right_answers(self, spot: Spot) -> Answers:
        """An answer to a question that does not exist gets a row too, so that it can be removed."""
        answers, rows = spot.entry.groups[spot.key], []
        questions = {entry.link: entry for entry in self.draft.closed_questions}
        wrong = [name for name in answers.values if not name.startswith(LINK)]
        for name in [*questions, *wrong]:
            title = self.name_of(questions[name]) if name in questions else name
            row = spot._replace(entry=answers, key=name, about=About(title))
            rows.append(self.answers_to(questions.get(name), row))
        return Answers(spot, rows=rows)

    def answers_to(self, question: Entry | None, spot: Spot) -> Control:
        if question and has_options(question):
            options = question.entries("options")
            return Ticks(spot, offered=[Choice(each.link, self.name_of(each)) for each in options])
        rating = question and as_rating(question)
        if not rating:
            return Ticks(spot, offered=[])
        if len(rating.choices) > MOST_TICKS:
            is_check = spot.about.refers == "checked answers"
            middle = (rating.min + rating.max) // 2
            example = f"{rating.min}, {rating.max}" if is_check else f"{middle}..{rating.max}"
            about = replace(spot.about, blank=f"Such as {example}", help="")
            return ListBox(spot._replace(about=about), separator=", ")
        stretches = {value: rating.right_answers(value) for value in spot.entry.texts(spot.key)}
        points = [Choice(point, point) for point in rating.choices]
        return Ticks(spot, offered=points, is_scale=True, stretches=stretches)

    def listing(self, spot: Spot, section: type[Section], within: Within) -> Listing:
        items = []
        for index, entry in enumerate(spot.entry.entries(spot.key)):
            effect = spot.effect._replace(numbers=(*spot.effect.numbers, index + 1))
            if section is Question:
                effect = effect._replace(question=self.keys[entry.id])
            inner = within._replace(place=(*spot.place, index), effect=effect)
            item = Item(
                spot._replace(entry=entry, place=inner.place, effect=effect),
                title=title_of(entry, section) or f"New {spot.about.noun}",
                tags=self.tags(entry, section),
                controls=[control for _, control in self.fields(entry, section, inner)],
            )
            items.append(item)
        removed = []
        for entry in spot.entry.lists.get(spot.key, []):
            if entry.is_removed and (title := title_of(entry, section)):
                removed.append((entry.id, title))
        return Listing(spot, section=section, items=items, removed=removed)

    def name_of(self, entry: Entry) -> str:
        return markdown.plain(entry.text("label")) or self.keys[entry.id]

    def tags(self, entry: Entry, section: type[Section]) -> list[str]:
        """What sets an entry apart, for its closed card."""
        tags = []
        for name, key in keys_of(section_for(section, entry.values)).items():
            if key.kind is Kind.CHOICE and [entry.text(name)] not in (key.default(), [""]):
                labels = {choice.value: choice.label for choice in allowed_choices(key)}
                tags.append(labels.get(entry.text(name), entry.text(name)))
        if entry.link in self.page_of:
            tags.append(f"Page {self.page_of[entry.link]}")
        return tags


def allowed_choices(key: KeyInfo) -> list[Choice]:
    if key.name == "type":
        return [Choice(name, question.description) for name, question in TYPES.items()]
    choices = []
    for value in key.allowed:
        label, _, meaning = key.about.choices.get(value, value).partition(". ")
        choices.append(Choice(value, label, meaning))
    return choices


def title_of(entry: Entry, section: type[Section]) -> str:
    """The first words that were written into it."""
    for inner, keys in walk(entry, section):
        for name, key in keys.items():
            if key.is_wording and not key.about.is_short and inner.text(name):
                return markdown.plain(inner.text(name))
    return ""


def as_rating(question: Entry) -> Question | None:
    """For its points alone, so that it does not matter if the rest is unfinished."""
    question_type = type_of(question)
    ends = {name: question.text(name) for name in ("min", "max") if question.text(name)}
    try:
        if question_type:
            return question_type.model_validate({"key": "q", "type": "", "label": "Q", **ends})
    except ValidationError:
        pass
    return None
