"""Changed values back into YAML, with the comments, order and layout that the YAML had."""

from collections import OrderedDict
from collections.abc import Sequence
from io import StringIO

from ruamel.yaml import YAML, MappingNode, Node, ScalarNode, SequenceNode, YAMLError
from ruamel.yaml.anchor import Anchor
from ruamel.yaml.resolver import VersionedResolver

from annotation.protocols.comments import carry_over, hand_down, is_block_text, is_in_brackets
from annotation.protocols.parsing import Plain, parse
from partwise.errors import Refused

TAG = "tag:yaml.org,2002:"
LONGEST_INLINE_LIST = 80


class TextOnly(VersionedResolver):
    """As in `parse`, `no` and `007` are text, so they need no quotes."""

    @property
    def versioned_resolver(self) -> dict[str, list[str]]:
        return {}


def rewrite(source: str, wanted: Plain) -> str:
    """YAML that parses as `wanted`. Keys keep their order in `source`, except an OrderedDict's."""
    if is_same(parse(source), wanted):
        return source
    try:
        root = round_trip().compose(source)
        last_comments = hand_down(root)
        written = serialise(merged(root, wanted)) + last_comments
        if is_same(parse(written), wanted):
            return written
    except (YAMLError, Refused):
        pass
    # The two libraries differ on a few corners of YAML. There the layout is given up.
    comments = [line.strip() + "\n" for line in source.splitlines() if line.strip()[:1] == "#"]
    return "".join(comments) + serialise(fresh(wanted, plainly=False))


def round_trip() -> YAML:
    yaml = YAML()
    yaml.Resolver = TextOnly
    yaml.width = 1_000_000
    yaml.indent(mapping=2, sequence=4, offset=2)
    return yaml


def serialise(root: Node) -> str:
    tidy(root, is_inline=False)
    output = StringIO()
    round_trip().serialize(root, output)
    return output.getvalue()


def tidy(node: Node, *, is_inline: bool) -> None:
    if isinstance(node.anchor, str):
        # As it stands, the library would call it id001.
        name, node.anchor = node.anchor, Anchor()
        node.anchor.value = name
    if isinstance(node, ScalarNode):
        if is_inline and node.style is None and {"?", ":"} & set(node.value):
            # PyYAML, which reads protocols, is stricter about these signs in brackets.
            node.style = '"'
        return
    for entry in node.value:
        for inner in entry if isinstance(node, MappingNode) else [entry]:
            tidy(inner, is_inline=is_inline or is_in_brackets(node))


def is_same(found: Plain, wanted: Plain) -> bool:
    if isinstance(found, dict) and isinstance(wanted, dict):
        if isinstance(wanted, OrderedDict) and list(found) != list(wanted):
            return False
        return found.keys() == wanted.keys() and all(is_same(found[k], wanted[k]) for k in found)
    if isinstance(found, list) and isinstance(wanted, list):
        return len(found) == len(wanted) and all(map(is_same, found, wanted))
    return found == wanted


def value_of(node: Node) -> Plain:
    if isinstance(node, MappingNode):
        return {key.value: value_of(value) for key, value in node.value}
    if isinstance(node, SequenceNode):
        return [value_of(item) for item in node.value]
    # The library marks where folded text was broken into lines.
    return node.value.replace("\a", "") if is_block_text(node) else node.value


def merged(old: Node | None, wanted: Plain, key: Node | None = None) -> Node:
    """No value is changed in place, since an alias elsewhere may stand for it."""
    if old is None:
        return fresh(wanted)
    if is_same(value_of(old), wanted):
        return old
    new = fresh(wanted)
    if isinstance(new, ScalarNode):
        if isinstance(old, ScalarNode) and old.style in ("'", '"'):
            new.style = new.style or old.style
    elif type(new) is type(old) and old.value and new.value:
        new.flow_style = is_in_brackets(old) and not holds_paragraphs(wanted)
        if isinstance(wanted, dict):
            new.value = merged_pairs(old.value, wanted)
        elif isinstance(wanted, list):
            new.value = merged_items(old.value, wanted)
    carry_over(old, new, key or new)
    return new


def merged_pairs(old: list[tuple[Node, Node]], wanted: dict[str, Plain]) -> list[tuple[Node, Node]]:
    pairs = {key.value: (key, value) for key, value in old}
    names = list(wanted)
    if not isinstance(wanted, OrderedDict):
        kept = [name for name in pairs if name in wanted]
        names = kept + [name for name in wanted if name not in pairs]
    result = []
    for name in names:
        key, value = pairs.get(name) or (fresh(name), None)
        result.append((key, merged(value, wanted[name], key)))
    return result


def merged_items(old: Sequence[Node], wanted: list[Plain]) -> list[Node]:
    """An item that was moved or edited takes over from the old one that it is most like."""
    values = [value_of(node) for node in old]
    matches = []
    for place, item in enumerate(wanted):
        matches += [(-likeness(value, item), place, was) for was, value in enumerate(values)]
    origins: dict[int, int] = {}
    for unlikeness, place, was in sorted(matches):
        is_free = place not in origins and was not in origins.values()
        if is_free and (unlikeness < 0 or place == was):
            origins[place] = was
    nodes = {place: old[was] for place, was in origins.items()}
    return [merged(nodes.get(place), item) for place, item in enumerate(wanted)]


def likeness(old: Plain, new: Plain) -> float:
    """How many characters of their values they share. Equal ones are the most alike."""
    if old == new:
        return float("inf")
    if isinstance(old, dict) and isinstance(new, dict):
        is_namesake = "key" in old and old["key"] == new.get("key")
        shared = [old[name] for name in old if old[name] == new.get(name)]
        return len(str(shared)) * (1000 if is_namesake else 1) if shared else 0
    return 0


def holds_paragraphs(value: Plain) -> bool:
    if isinstance(value, str):
        return "\n" in value
    return any(map(holds_paragraphs, value.values() if isinstance(value, dict) else value))


def fresh(value: Plain, *, plainly: bool = True) -> ScalarNode | MappingNode | SequenceNode:
    """Unless `plainly`, all text is in double quotes, which can hold anything."""
    if isinstance(value, dict):
        pairs = [
            (fresh(name, plainly=plainly), fresh(inner, plainly=plainly))
            for name, inner in value.items()
        ]
        return MappingNode(f"{TAG}map", pairs, flow_style=not value)
    if isinstance(value, list):
        is_inline = all(isinstance(item, str) for item in value)
        is_inline = is_inline and len(str(value)) <= LONGEST_INLINE_LIST
        items = [fresh(item, plainly=plainly) for item in value]
        return SequenceNode(f"{TAG}seq", items, flow_style=is_inline)
    return ScalarNode(f"{TAG}str", value, style=style_for(value) if plainly else '"')


def style_for(text: str) -> str | None:
    if not text or not text.replace("\n", "").isprintable():
        return '"'
    if "\n" in text:
        fits_a_block = not text[0].isspace() and not text.endswith("\n\n")
        return "|" if fits_a_block else '"'
    return None
