"""Texts as the token sequences that a transformer reads. No window lets a slot see a later part."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from training.engine.texts import Example, Slot, messages, span_of, turn_of

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase


class Token(NamedTuple):
    id: int
    part: int
    # Its characters in the part.
    start: int = 0
    end: int = 0


class Read(NamedTuple):
    """One output of a window."""

    # The slots that it answers.
    rows: list[int]
    # The head's input joins the mean states of these sets of positions.
    pools: list[list[int]]


@dataclass
class Window:
    """A token attends to those whose stage is no later than its own."""

    ids: list[int]
    stages: list[int]
    reads: list[Read] = field(default_factory=list)


class Framer:
    """Cuts examples into windows of at most `limit` tokens. Each recipe names a subclass."""

    pools: ClassVar[int]

    def __init__(self, tokenizer: "PreTrainedTokenizerBase", limit: int) -> None:
        self.tokenizer, self.limit = tokenizer, limit
        self.writer = self.ids_of("WRITER")

    def windows(self, examples: Sequence[Example]) -> list[Window]:
        windows: list[Window] = []
        for example in examples:
            windows += self.frame(example, self.tokens(example.parts))
        return windows

    def frame(self, example: Example, parts: list[list[Token]]) -> Iterator[Window]:
        raise NotImplementedError

    def ids_of(self, words: str) -> list[int]:
        return self.tokenizer(words, add_special_tokens=False, verbose=False)["input_ids"]

    def tokens(self, parts: list[str]) -> list[list[Token]]:
        """Each part's tokens, which end with a separator."""
        encoded = self.tokenizer(
            parts, add_special_tokens=False, return_offsets_mapping=True, verbose=False
        )
        by_part = []
        for part in range(len(parts)):
            found = zip(encoded["input_ids"][part], encoded["offset_mapping"][part], strict=True)
            tokens = [Token(id_, part, start, end) for id_, (start, end) in found]
            by_part.append([*tokens, Token(self.tokenizer.sep_token_id, part)])
        return by_part


class Stretch(NamedTuple):
    """As much of a text as one window holds, and the slots that it answers."""

    tokens: list[Token]
    slots: list[Slot]


class OnePass(Framer):
    """Many parts at once, each blind to the later ones, so that a text costs its length and not
    its square. A slot is read from its experiencer's own words and from its whole part.
    """

    pools = 2

    @property
    def lead(self) -> list[int]:
        return [self.tokenizer.cls_token_id]

    def frame(self, example: Example, parts: list[list[Token]]) -> Iterator[Window]:
        for tokens, slots in self._stretches(example, parts):
            if slots:
                ids = self.lead + [token.id for token in tokens]
                stages = [tokens[0].part] * len(self.lead) + [token.part for token in tokens]
                yield Window(ids, stages, [self._read(example, slot, tokens) for slot in slots])

    def _stretches(self, example: Example, parts: list[list[Token]]) -> list[Stretch]:
        """When a part no longer fits, a new window starts with the latest quarter of the last.

        Where that happens depends on the parts so far alone.
        """
        room = self.limit - len(self.lead)
        slots = _by_part(example.slots)
        stretches = [Stretch([], [])]
        for number, part in enumerate(parts):
            current = stretches[-1]
            if len(current.tokens) + len(part) <= room:
                current.tokens.extend(part)
            else:
                tokens = current.tokens[-(room // 4) :] + part
                stretches.append(Stretch(tokens[-room:], []))
            stretches[-1].slots.extend(slots[number])
        return stretches

    def _read(self, example: Example, slot: Slot, tokens: list[Token]) -> Read:
        offset = len(self.lead)
        whole_part = [offset + at for at, token in enumerate(tokens) if token.part == slot.part]
        own = [offset + at for at in own_words(example, slot, tokens)]
        if not own and not span_of(slot.experiencer):
            after_cls = list(range(1, offset))
            own = after_cls or whole_part
        return Read([slot.row], [own, whole_part])


class OnePassWithWriter(OnePass):
    """The writer has no words of their own in the text, so a word in front stands for them."""

    @property
    def lead(self) -> list[int]:
        return [self.tokenizer.cls_token_id, *self.writer]


class TextSoFar(Framer):
    """The text so far, read anew at each part. The paper's models answer from its first token."""

    pools = 1

    def frame(self, example: Example, parts: list[list[Token]]) -> Iterator[Window]:
        so_far: list[Token] = []
        slots = _by_part(example.slots)
        for number, part in enumerate(parts):
            so_far = (so_far + part)[-self.limit :]
            if slots[number]:
                yield from self.at_part(example, slots[number], so_far)

    def at_part(self, example: Example, slots: list[Slot], tokens: list[Token]) -> Iterator[Window]:
        raise NotImplementedError

    def window(self, slots: list[Slot], lead: list[int], body: list[int]) -> Window:
        room = self.limit - 1 - len(lead)
        ids = [self.tokenizer.cls_token_id, *lead, *body[-room:]]
        return Window(ids, [0] * len(ids), [Read([slot.row for slot in slots], [[0]])])


class Unmarked(TextSoFar):
    """One window answers for everyone."""

    def at_part(self, example: Example, slots: list[Slot], tokens: list[Token]) -> Iterator[Window]:
        yield self.window(slots, self.writer, [token.id for token in tokens])


class Marked(TextSoFar):
    """One window for each experiencer, who stands between markers."""

    def __init__(self, tokenizer: "PreTrainedTokenizerBase", limit: int) -> None:
        super().__init__(tokenizer, limit)
        self.open, self.close = self.ids_of(" [["), self.ids_of("]]")

    def at_part(self, example: Example, slots: list[Slot], tokens: list[Token]) -> Iterator[Window]:
        for slot in slots:
            lead, body = self.writer, [token.id for token in tokens]
            if not span_of(slot.experiencer):
                lead = self.open + lead + self.close
            elif own := own_words(example, slot, tokens):
                words = slice(own[0], own[-1] + 1)
                body[words] = self.open + body[words] + self.close
            yield self.window([slot], lead, body)


def _by_part(slots: Sequence[Slot]) -> dict[int, list[Slot]]:
    grouped = defaultdict(list)
    for slot in slots:
        grouped[slot.part].append(slot)
    return grouped


def own_words(example: Example, slot: Slot, tokens: Sequence[Token]) -> list[int]:
    """Where the tokens of a marked span are, or those that a speaker says in the slot's part."""
    if span := span_of(slot.experiencer):
        part, ranges = span.part, [(span.start, span.end)]
    else:
        part, ranges = slot.part, _said_by(slot.experiencer, example.parts[slot.part])
    if part > slot.part:
        return []

    def is_own(token: Token) -> bool:
        return any(token.start < end and start < token.end for start, end in ranges)

    return [at for at, token in enumerate(tokens) if token.part == part and is_own(token)]


def _said_by(speaker: str, part: str) -> list[tuple[int, int]]:
    if said := messages(part):
        return [(message.start, message.end) for message in said if message.speaker == speaker]
    turn = turn_of(speaker, part)
    return [(turn.start, turn.end)] if turn else []
