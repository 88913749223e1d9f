"""From YAML to a draft, and back."""

from collections import OrderedDict

from annotation.protocols.editing import linking, suggesting
from annotation.protocols.editing.draft import Draft, Entry, is_used, walk
from annotation.protocols.keys import Kind, keys_of, section_for
from annotation.protocols.loading import load_protocol
from annotation.protocols.parsing import Plain, parse
from annotation.protocols.questions.base import Section, options_in_full
from annotation.protocols.schema import Protocol
from annotation.protocols.writing import is_same, rewrite
from partwise.errors import Refused

Values = dict[str, Plain]
# These lead a new entry in the YAML.
FIRST = ("key", "type")


class NoField(Exception):
    """An unknown key, or a value of the wrong shape."""


def draft_of(source: str) -> Draft:
    """Raises Refused for YAML that the forms could not hold whole."""
    draft = Draft(origin=source, root=Entry(id="p"))
    try:
        fill(draft, draft.root, parse(source), Protocol)
    except NoField:
        load_protocol(source)  # It says what is wrong.
        raise Refused("The forms cannot show this protocol. Edit it as YAML.") from None
    linking.to_links(draft)
    suggesting.let_keys_follow(draft)
    return draft


def fill(draft: Draft, entry: Entry, values: Plain, section: type[Section]) -> None:
    values = as_mapping(values)
    keys = keys_of(section_for(section, values))
    for name, value in values.items():
        if name not in keys:
            raise NoField
        key = keys[name]
        if key.about.refers == "pages":
            draft.pages = [as_texts(page) for page in as_list(value)]
        elif key.about.refers == "expected":
            answers = entry.groups[name] = Entry(id=f"{entry.id}-{name}")
            for question, right in as_mapping(value).items():
                answers.values[question] = right if isinstance(right, str) else as_texts(right)
        elif key.kind is Kind.GROUP:
            entry.groups[name] = Entry(id=f"{entry.id}-{name}")
            fill(draft, entry.groups[name], value, key.section)
        elif key.kind is Kind.ENTRIES:
            fill_list(draft, entry, name, value, key.section)
        elif isinstance(value, str):
            entry.values[name] = value
        elif key.kind is Kind.LIST:
            entry.values[name] = as_texts(value)
        else:
            raise NoField
    entry.first_type = entry.text("type")
    draft.complete(entry, section)


def fill_list(draft: Draft, entry: Entry, name: str, value: Plain, section: type[Section]) -> None:
    if name == "options":
        if isinstance(value, dict):
            entry.options_as = "pairs"
        elif not all(isinstance(option, str) for option in value):
            entry.options_as = "entries"
        value = options_in_full(value)
    entry.lists[name] = []
    for values in as_list(value):
        entry.lists[name].append(draft.new_entry())
        fill(draft, entry.lists[name][-1], values, section)


def as_mapping(value: Plain) -> Values:
    if not isinstance(value, dict):
        raise NoField
    return value


def as_list(value: Plain) -> list[Plain]:
    if not isinstance(value, list):
        raise NoField
    return value


def as_texts(value: Plain) -> list[str]:
    if not all(isinstance(item, str) for item in as_list(value)):
        raise NoField
    return list(map(str, value))


def values_of(draft: Draft) -> Values:
    """What has not been edited stays just as it was written."""
    values, at_first = settled_values(draft), settled_values(draft_of(draft.origin))
    for name, written in as_mapping(parse(draft.origin)).items():
        if is_same(at_first.get(name, ""), values.get(name, "")):
            values[name] = written
    return values


def source_of(draft: Draft) -> str:
    return rewrite(draft.origin, values_of(draft))


def settled_values(draft: Draft) -> Values:
    draft = draft.model_copy(deep=True)
    keys = suggesting.keys_in(draft)
    for entry, _ in walk(draft.root):
        if entry.id in keys:
            entry.values["key"] = keys[entry.id]
    draft.pages = draft.settled_pages()
    linking.to_keys(draft)
    values = entry_values(draft.root, Protocol)
    if draft.pages:
        values["pages"] = [list[Plain](page) for page in draft.pages]
    return values


def entry_values(entry: Entry, section: type[Section]) -> Values:
    section = section_for(section, entry.values)
    keys = keys_of(section)
    # A draft keeps what an earlier type used, in case that type is chosen again.
    has_new_type = entry.text("type") != entry.first_type
    values: Values = {}
    leading = [name for name in FIRST if name in keys]
    for name in dict.fromkeys([*leading, *keys]):
        key = keys[name]
        if has_new_type and not is_used(section, name):
            continue
        if name in entry.values:
            values[name] = plain(entry.values[name])
        elif key.about.refers == "expected":
            if answers := entry.groups[name].values:
                values[name] = {question: plain(right) for question, right in answers.items()}
        elif key.kind is Kind.GROUP:
            if inner := entry_values(entry.groups[name], key.section):
                values[name] = inner
        elif key.kind is Kind.ENTRIES and (entry.entries(name) or key.field.is_required()):
            entries = [entry_values(each, key.section) for each in entry.entries(name)]
            values[name] = shortened(entries, entry) if name == "options" else list(entries)
    return values


def plain(value: str | list[str]) -> Plain:
    return value if isinstance(value, str) else list(value)


def shortened(options: list[Values], question: Entry) -> Plain:
    """As the question had them, where that form can hold them."""
    pairs = OrderedDict((str(option["key"]), option.get("label", "")) for option in options)
    if question.options_as == "entries" or len(pairs) < len(options) or not all(pairs.values()):
        return list(options)
    if question.options_as == "keys" and all(key == label for key, label in pairs.items()):
        return list(pairs)
    return pairs
