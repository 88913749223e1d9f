"""Parts as the preview and the review queue show them."""

from itertools import pairwise
from typing import Any

from corpora.experiencers import Experiencer
from corpora.parts import Part, direction, segments
from corpora.reviewing import editable


def shown_parts(parts: list[Part], experiencers: list[Experiencer]) -> list[dict[str, Any]]:
    shown = []
    for number, part in enumerate(parts, 1):
        spans = [(s["start"], s["end"]) for s in experiencers if isinstance(s, dict) and s["part"] == number]
        lines = [(speaker, direction(text), _runs(text, offset, spans)) for speaker, offset, text in segments(part)]
        shown.append({"number": number, "lines": lines, "editable": editable(part)})
    return shown


def _runs(text: str, offset: int, spans: list[tuple[int, int]]) -> list[tuple[str, bool]]:
    """The text in pieces, each with whether it names an experiencer."""
    cuts = sorted({0, len(text), *(at - offset for span in spans for at in span if 0 < at - offset < len(text))})
    return [(text[a:b], any(start <= offset + a < end for start, end in spans)) for a, b in pairwise(cuts)]
