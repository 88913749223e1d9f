"""Keeping comments with the entries that they are about, in ruamel.yaml's nodes.

A node's `comment` is a list: the comment after the node, a list of those before it, and then
any that follow its last entry.
"""

from collections.abc import Iterator

from ruamel.yaml import MappingNode, Node, ScalarNode, SequenceNode
from ruamel.yaml.error import CommentMark
from ruamel.yaml.tokens import CommentToken


def hand_down(root: Node) -> str:
    """The library ties a comment on a line of its own to the value above. It has to move, and go,
    with the entry below. Returns the comments after the last entry.
    """
    waiting, seen = "", set()
    for node, opens_entry in in_order(root):
        if node in seen:  # An alias.
            continue
        seen.add(node)
        below = take_lines_below(node)
        if opens_entry and waiting:
            put_above(node, waiting)
            waiting = ""
        if not opens_entry and node is not root and not is_block_text(node):
            waiting += take_lines_above(node)
        waiting += below
    return waiting


def carry_over(old: Node, new: Node, entry: Node) -> None:
    """`new` replaces `old`. `entry` is its key, or in a list itself."""
    after, before, *at_the_end = old.comment or [None, None]
    if layout_of(old) == layout_of(new):
        if after:
            # The library adds one space. With two, it cannot be taken for wording.
            after = CommentToken(f" {after.value.lstrip()}", CommentMark(0))
        new.comment = old.comment and [after, before, *at_the_end]
        return
    # The new layout has no place for a comment that stood beside the value.
    if is_block_text(old):
        # The library keeps that one among those before it, as plain text.
        beside = "".join(each for each in before or [] if isinstance(each, str))
        before = [each for each in before or [] if not isinstance(each, str)]
    else:
        beside = after.value if after else ""
    new.comment = [None, before]
    if beside:
        indent = " " * (entry.start_mark or old.start_mark).column
        put_above(entry, f"{indent}{beside.strip()}\n")


def layout_of(node: Node) -> str:
    if isinstance(node, ScalarNode):
        return "paragraphs" if is_block_text(node) else "line"
    return "line" if is_in_brackets(node) else "entries"


def is_in_brackets(node: Node) -> bool:
    return isinstance(node, MappingNode | SequenceNode) and bool(node.flow_style)


def is_block_text(node: Node) -> bool:
    return isinstance(node, ScalarNode) and node.style in ("|", ">")


def in_order(node: Node, opens_entry: bool = False) -> Iterator[tuple[Node, bool]]:
    yield node, opens_entry
    if layout_of(node) != "entries":
        return
    for entry in node.value:
        if isinstance(node, MappingNode):
            yield entry[0], True
            yield from in_order(entry[1])
        else:
            yield from in_order(entry, opens_entry=True)


def take_lines_below(node: Node) -> str:
    if not node.comment or not (token := node.comment[0]):
        return ""
    if is_block_text(node):
        node.comment[0] = None
        return " " * token.column + token.value if token.value[0] == "#" else token.value
    beside, _, below = token.value.partition("\n")
    token.value = f"{beside}\n"
    if not beside.strip():
        node.comment[0] = None
    return below


def take_lines_above(node: Node) -> str:
    if not node.comment or not (tokens := node.comment[1]):
        return ""
    node.comment[1] = None
    return "".join(" " * token.column + token.value for token in tokens)


def put_above(entry: Node, lines: str) -> None:
    after, before, *rest = entry.comment or [None, None]
    entry.comment = [after, [*(before or []), CommentToken(lines, CommentMark(0))], *rest]
