"""A text's parts as markup."""

from collections.abc import Callable, Iterable, Sequence
from html import escape

from annotation.work.spans import Span
from corpora.parts import Part, direction, part_words, segments

# A stretch of a part to wrap: start, end, and the markup before and after it.
Wrap = tuple[int, int, str, str]


def part_html(part: Part, speakers: Callable[[str], str], wraps: Sequence[Wrap] = ()) -> str:
    pieces, last_speaker = [], ""
    for speaker, offset, text in segments(part):
        body = wrapped(text, offset, wraps) if wraps else escape(text)
        way = direction(text)
        if speaker in ("agent", "customer"):
            # In a run of messages from one side, only a screen reader repeats the name.
            style = "speaker unseen" if speaker == last_speaker else "speaker"
            name = f'<b class="{style}">{speakers(speaker)}</b>'
            pieces.append(
                f'<p class="message {speaker}">{name} <span dir="{way}">{body}</span></p>'
            )
        elif speaker:
            name = f'<b class="speaker"><bdi>{escape(speaker)}</bdi></b>'
            pieces.append(f'<p class="turn">{name} <span dir="{way}">{body}</span></p>')
        else:
            pieces.append(f'<p dir="{way}">{body}</p>')
        last_speaker = speaker
    return "".join(pieces)


def sides(parts: Sequence[Part]) -> str:
    """An attribute for the whole text. Its first part decides, so speakers never swap sides."""
    return ' dir="rtl"' if direction(part_words(list(parts[:1]))) == "rtl" else ""


def wrapped(text: str, offset: int, wraps: Sequence[Wrap]) -> str:
    pieces, done = [], 0
    for start, end, before, after in sorted(wraps):
        start, end = max(start - offset, done), min(end - offset, len(text))
        if start < end:
            pieces += [escape(text[done:start]), before, escape(text[start:end]), after]
            done = end
    return "".join(pieces) + escape(text[done:])


def highlights(spans: Iterable[Span | None], number: int) -> list[Wrap]:
    here = [span for span in spans if span and span.part == number]
    return [(span.start, span.end, "<mark>", "</mark>") for span in here]
