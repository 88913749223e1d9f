"""YAML that is valid, but may not say what its writer meant.

Only a protocol that comes in is asked about. One that is stored must go on loading as it did.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import yaml

from annotation.protocols.keys import keys_at
from annotation.protocols.parsing import compose, parse, quoted
from partwise.errors import Refused

# With two spaces before it and one after, a # is plainly meant as a comment.
CUT = re.compile(r"(?: #| +#(?=\S)).*")


class Doubt(NamedTuple):
    # From 0.
    line: int
    message: str


def refuse_doubtful(source: str, known: str = "", path: tuple[str, ...] = ()) -> None:
    """Lines that `known` has too came in earlier. `path` is where in a protocol `source` goes."""
    parse(source)  # It stops aliases without end.
    lines, known_lines = source.splitlines(), {line.strip() for line in known.splitlines()}
    for doubt in [*swallowed_words(source), *doubts_in(compose(source), path, lines)]:
        if lines[doubt.line].strip() not in known_lines:
            where = (
                f"The value of {'.'.join(path)}"
                if path
                else f"Line {doubt.line + 1} of the protocol"
            )
            raise Refused(f"{where} may be misread: {doubt.message}")


def swallowed_words(source: str) -> Iterator[Doubt]:
    """A first word that begins with & or ! is an anchor or a tag, and no part of the text."""
    tokens = list(yaml.scan(source, Loader=yaml.BaseLoader))
    used = {token.value for token in tokens if isinstance(token, yaml.AliasToken)}
    for token, following in pairwise(tokens):
        is_idle_anchor = isinstance(token, yaml.AnchorToken) and token.value not in used
        is_own_tag = isinstance(token, yaml.TagToken) and token.value[0] != "!!"
        is_text = isinstance(following, yaml.ScalarToken) and following.plain
        if (is_idle_anchor or is_own_tag) and is_text:
            assert token.start_mark and following.end_mark
            words = source[token.start_mark.index : following.end_mark.index]
            remedy = f"Put the text in quotes: {quoted(words):.200}"
            yield Doubt(token.start_mark.line, f"YAML leaves out its first word. {remedy}")


def doubts_in(node: yaml.Node, path: tuple[str, ...], lines: list[str]) -> Iterator[Doubt]:
    if isinstance(node, yaml.MappingNode):
        yield from split_pairs(node)
        for key, value in node.value:
            inner = (*path, str(key.value))
            if is_bare_wording(value, inner):
                yield from lost_lines(key, value, lines)
            yield from doubts_in(value, inner, lines)
    elif isinstance(node, yaml.SequenceNode):
        yield from split_numbers(node)
        for item in node.value:
            yield from doubts_in(item, path, lines)
    elif is_bare_wording(node, path):
        yield from cut_wording(node, lines)


def is_bare_wording(node: yaml.Node, path: tuple[str, ...]) -> bool:
    """Whether it is the researcher's own words, without quotes."""
    if not isinstance(node, yaml.ScalarNode) or node.style or not path:
        return False
    # Options can be a list of words, or words under keys of the researcher's own.
    if path[-2:] != ("checks", "options") and "options" in path[-2:]:
        return True
    key = keys_at(path[:-1]).get(path[-1])
    return key is not None and key.is_wording


def cut_wording(node: yaml.Node, lines: list[str]) -> Iterator[Doubt]:
    end = node.end_mark
    cut = CUT.fullmatch(lines[end.line][end.column :]) if end.line < len(lines) else None
    if cut:
        whole = quoted((node.value + cut[0]).strip())
        yield Doubt(
            end.line,
            f"YAML takes '{cut[0].strip():.60}' for a comment. If it is part of the wording, write "
            f"{whole:.200}. If it is a comment, put two spaces before the # and one after it.",
        )


def lost_lines(key: yaml.Node, value: yaml.Node, lines: list[str]) -> Iterator[Doubt]:
    """A Markdown heading among the lines of a text is a comment, unless the text is a block."""
    for number in range(key.end_mark.line + 1, len(lines)):
        words = lines[number].lstrip()
        is_indented = len(lines[number]) - len(words) > key.start_mark.column
        if words and not is_indented:
            return
        is_under_its_key = value.start_mark.line > key.end_mark.line or not value.value
        if words.startswith("#") and is_under_its_key:
            yield Doubt(
                number,
                f"YAML takes '{words:.60}' for a comment. If it is part of the wording, write "
                f"`{key.value}: |` above it. If it is a comment, move it above that key.",
            )


def split_pairs(node: yaml.MappingNode) -> Iterator[Doubt]:
    """In {y: Yes, a lot, n: No}, `a lot` is a key with no value."""
    if not node.flow_style:
        return
    before = None
    for key, value in node.value:
        has_colon = value.start_mark.index > key.end_mark.index
        if has_colon:
            before = value if isinstance(value, yaml.ScalarNode) and not value.style else None
        elif before is not None and not key.style:
            gap = " " if key.start_mark.index > before.end_mark.index + 1 else ""
            whole = quoted(f"{before.value},{gap}{key.value}")
            yield Doubt(
                key.start_mark.line,
                f"the comma makes '{key.value!s:.60}' an entry of its own. If it belongs to the "
                f"one before, write {whole:.200}. If not, write it as `key: value` like the others.",
            )


def split_numbers(node: yaml.SequenceNode) -> Iterator[Doubt]:
    """In [under 1,000, more], the thousand is two entries."""
    if not node.flow_style:
        return
    pairs = list(pairwise(node.value))
    tight = [
        (one, other) for one, other in pairs if other.start_mark.index == one.end_mark.index + 1
    ]
    # Someone who writes [1,2,3] puts no space after any comma.
    if len(tight) == len(pairs):
        return
    for one, other in tight:
        if str(one.value)[-1:].isdigit() and str(other.value)[:1].isdigit():
            whole = quoted(f"{one.value},{other.value}")
            yield Doubt(
                one.start_mark.line,
                f"the comma in {whole:.200} makes two entries. If it is one, put it in those "
                "quotes. If not, put a space after the comma.",
            )
