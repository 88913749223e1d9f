"""The text so far, followed by a sentence with a gap for each experiencer.

An encoder that was trained to fill gaps gathers there what it can tell about that person.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from partwise.errors import Refused
from training.engine.families import GAP, WHO, Frozen
from training.engine.texts import Example, Slot, span_of
from training.engine.tuned.framing import Read, TextSoFar, Token, Window, own_words

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase

LONGEST_NAME = 60


class Cue(NamedTuple):
    slot: Slot
    ids: list[int]
    # Where among them the gap is.
    gap: int


class Cued(TextSoFar):
    """A slot is read from its gap, its experiencer's own words, its part and its whole cue."""

    pools = 4

    def __init__(self, tokenizer: "PreTrainedTokenizerBase", limit: int, settings: Frozen) -> None:
        if None in (tokenizer.cls_token_id, tokenizer.sep_token_id, tokenizer.mask_token_id):
            raise Refused(
                f"{settings.encoder!r} cannot fill a gap. Use one of the BERT or RoBERTa family."
            )
        super().__init__(tokenizer, limit)
        self.cue = settings.cue
        self.names = dict(pair.split(":", 1) for pair in settings.names)
        # The cues leave at least half of a window to the text.
        self.room_for_cues = limit // 2
        if sum(map(len, self._around_the_gap(""))) >= self.room_for_cues:
            raise Refused(
                f"The cue takes over half of the {limit} tokens that are read at once. "
                "Shorten it, or raise `max_tokens`."
            )

    def tokens(self, parts: list[str]) -> list[list[Token]]:
        """The parts run on as in the text, since that is what the encoder was trained on."""
        spaced = super().tokens(parts[:1] + [f" {part}" for part in parts[1:]])
        by_part = [spaced[0][:-1]]
        for tokens in spaced[1:]:
            by_part.append([t._replace(start=t.start - 1, end=t.end - 1) for t in tokens[:-1]])
        return by_part

    def at_part(self, example: Example, slots: list[Slot], tokens: list[Token]) -> Iterator[Window]:
        """One window for everyone, or several where their cues do not fit into one."""
        cues: list[Cue] = []
        for slot in sorted(slots, key=_as_they_appear):
            cue = self._cue(example, slot)
            if _length([*cues, cue]) > self.room_for_cues:
                yield self._window(example, cues, tokens)
                cues = []
            cues.append(cue)
        yield self._window(example, cues, tokens)

    def _window(self, example: Example, cues: list[Cue], so_far: list[Token]) -> Window:
        tokens = so_far[-(self.limit - 2 - _length(cues)) :]
        ids = [self.tokenizer.cls_token_id, *(token.id for token in tokens)]
        part = [1 + at for at, token in enumerate(tokens) if token.part == cues[0].slot.part]
        reads = []
        for cue in cues:
            whole_cue = list(range(len(ids), len(ids) + len(cue.ids)))
            own = [1 + at for at in own_words(example, cue.slot, tokens)]
            pools = [[whole_cue[cue.gap]], own or whole_cue[:1], part, whole_cue]
            reads.append(Read([cue.slot.row], pools))
            ids += cue.ids
        ids.append(self.tokenizer.sep_token_id)
        return Window(ids, [0] * len(ids), reads)

    def _cue(self, example: Example, slot: Slot) -> Cue:
        name = self._name(example, slot)[:LONGEST_NAME]
        before, after = self._around_the_gap(name)
        # This ends, because the cue fits without a name.
        while len(before) + len(after) >= self.room_for_cues:
            name = name[:-1]
            before, after = self._around_the_gap(name)
        return Cue(slot, [*before, self.tokenizer.mask_token_id, *after], len(before))

    def _around_the_gap(self, name: str) -> tuple[list[int], list[int]]:
        if self.cue.startswith(WHO):
            name = name[:1].upper() + name[1:]
        before, after = (side.replace(WHO, name) for side in self.cue.split(GAP))
        # The word in the gap brings its own space.
        return self.ids_of(f" {before}".rstrip()), self.ids_of(after)

    def _name(self, example: Example, slot: Slot) -> str:
        span = span_of(slot.experiencer)
        if span is None:
            return self.names.get(slot.experiencer, slot.experiencer).strip()
        if span.part > slot.part:
            return ""
        return example.parts[span.part][span.start : span.end].strip()


def _as_they_appear(slot: Slot) -> tuple[tuple[int, ...], str]:
    """Names, and then spans from first to last. The order that they were listed in has no say."""
    return span_of(slot.experiencer) or (), slot.experiencer


def _length(cues: list[Cue]) -> int:
    return sum(len(cue.ids) for cue in cues)
