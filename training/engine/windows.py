"""Texts as the token sequences that a transformer reads. No window lets a slot see a later part."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from training.engine.examples import Example, Slot
from training.engine.parts import messages, span_of

ONE_PASS_RECIPES = ("prefix", "joint")


class Token(NamedTuple):
    id: int
    part: int
    start: int = 0
    end: int = 0


class Read(NamedTuple):
    """One output of a window: the slots that it answers, and the sets of positions averaged to get it."""

    rows: list[int]
    pools: list[list[int]]


@dataclass
class Window:
    """A token attends to those whose stage is no later than its own."""

    ids: list[int]
    stages: list[int]
    reads: list[Read] = field(default_factory=list)


class Framer:
    """Cuts examples into windows of at most `limit` tokens, in the way of one recipe."""

    def __init__(self, tokenizer: Any, recipe: str, limit: int) -> None:
        self.tokenizer, self.recipe, self.limit = tokenizer, recipe, limit
        self.writer, self.open, self.close = tokenizer(["WRITER", " [[", "]]"], add_special_tokens=False)["input_ids"]

    def windows(self, examples: Sequence[Example]) -> list[Window]:
        frame = self._one_pass if self.recipe in ONE_PASS_RECIPES else self._per_slot
        return [window for example in examples for window in frame(example, self._tokens(example.parts))]

    def _tokens(self, parts: list[str]) -> list[list[Token]]:
        encoded = self.tokenizer(parts, add_special_tokens=False, return_offsets_mapping=True, verbose=False)
        return [
            [Token(id_, part, *offsets) for id_, offsets in zip(ids, spans, strict=True)]
            + [Token(self.tokenizer.sep_token_id, part)]
            for part, (ids, spans) in enumerate(zip(encoded["input_ids"], encoded["offset_mapping"], strict=True))
        ]

    def _one_pass(self, example: Example, parts: list[list[Token]]) -> Iterator[Window]:
        """Read many parts at once, each blind to the later ones, so that a text costs its length, not its square.

        When a part no longer fits, the oldest text is dropped and a new window starts with the latest quarter.
        Where that happens depends on the parts so far alone.
        """
        lead = [self.tokenizer.cls_token_id, *(self.writer if self.recipe == "joint" else [])]
        room = self.limit - len(lead)
        slots = _by_part(example.slots)
        stretches: list[tuple[list[Token], list[Slot]]] = [([], [])]
        for number, part in enumerate(parts):
            if len(stretches[-1][0]) + len(part) > room:
                stretches.append(((stretches[-1][0][-(room // 4) :] + part)[-room:], []))
            else:
                stretches[-1][0].extend(part)
            stretches[-1][1].extend(slots[number])
        for tokens, answered in stretches:
            if not answered:
                continue
            stages = [tokens[0].part] * len(lead) + [token.part for token in tokens]
            window = Window(lead + [token.id for token in tokens], stages)
            for slot in answered:
                part_pool = [at for at, token in enumerate(tokens, len(lead)) if token.part == slot.part]
                own = [len(lead) + at for at in _own_words(example, slot, tokens)]
                if not own and not span_of(slot.experiencer):
                    own = list(range(1, len(lead))) or part_pool
                window.reads.append(Read([slot.row], [own, part_pool]))
            yield window

    def _per_slot(self, example: Example, parts: list[list[Token]]) -> Iterator[Window]:
        """The paper's inputs: the text so far, once for each marked experiencer or once for all of them."""
        so_far: list[Token] = []
        slots = _by_part(example.slots)
        for number, part in enumerate(parts):
            so_far = (so_far + part)[-self.limit :]
            if self.recipe == "experiencer":
                inputs = [([slot.row], *self._marked(example, slot, so_far)) for slot in slots[number]]
            else:
                rows = [slot.row for slot in slots[number]]
                inputs = [(rows, self.writer, [token.id for token in so_far])] if rows else []
            for rows, lead, body in inputs:
                ids = [self.tokenizer.cls_token_id, *lead, *body[-(self.limit - 1 - len(lead)) :]]
                yield Window(ids, [0] * len(ids), [Read(rows, [[0]])])

    def _marked(self, example: Example, slot: Slot, tokens: list[Token]) -> tuple[list[int], list[int]]:
        ids = [token.id for token in tokens]
        if not span_of(slot.experiencer):
            return self.open + self.writer + self.close, ids
        if own := _own_words(example, slot, tokens):
            ids[own[0] : own[-1] + 1] = self.open + ids[own[0] : own[-1] + 1] + self.close
        return self.writer, ids


def _by_part(slots: Sequence[Slot]) -> dict[int, list[Slot]]:
    grouped = defaultdict(list)
    for slot in slots:
        grouped[slot.part].append(slot)
    return grouped


def _own_words(example: Example, slot: Slot, tokens: Sequence[Token]) -> list[int]:
    """Where the tokens of a marked span are, or those that a speaker says in the slot's part."""
    if span := span_of(slot.experiencer):
        part, ranges = span.part, [(span.start, span.end)]
    else:
        part = slot.part
        ranges = [(start, end) for who, start, end in messages(example.parts[part]) if who == slot.experiencer]
    return [
        at
        for at, token in enumerate(tokens)
        if token.part == part <= slot.part and any(token.start < end and start < token.end for start, end in ranges)
    ]
