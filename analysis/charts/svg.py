"""What all charts are drawn with: elements, axes, markers and the legend."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape
from typing import TypeGuard

from django.utils.safestring import SafeString

WIDTH = 640
MARGIN = 16
# The share of its length that a slanted name takes, both upwards and sideways.
SLANT = 0.72
INK, MUTED, GRID = "#1f2933", "#52606d", "#e1e5ea"
# Okabe and Ito's colours. Each series also has a dash and a marker of its own, for print.
COLOURS = ("#0072b2", "#d55e00", "#007a58", "#b0588a", "#1f2933", "#b87c00", "#3d9ad1")
DASHES = ("none", "7 3", "2 3", "9 3 2 3", "4 4")
MARKERS = (
    "m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
    "m-3.5-3.5h7v7h-7z",
    "m0-4.5l4.5 8h-9z",
    "m0-5l5 5l-5 5l-5-5z",
    "m0 4.5l4.5-8h-9z",
    "m-1.5-4.5h3v3h3v3h-3v3h-3v-3h-3v-3h3z",
)
NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def element(name: str, content: str = "", **attributes: str | float) -> str:
    """`content` is markup already. Underscores in attribute names become hyphens."""
    pairs = ""
    for key, value in attributes.items():
        written = f"{value:.1f}" if isinstance(value, float) else _escaped(str(value))
        pairs += f' {key.replace("_", "-")}="{written}"'
    return f"<{name}{pairs}>{content}</{name}>"


def text(words: str, x: float, y: float, anchor: str = "start", **attributes: str) -> str:
    """Words whose middle is at height `y`."""
    return element("text", _escaped(words), x=x, y=y + 4, text_anchor=anchor, **attributes)


def column_name(words: str, x: float, y: float, is_slanted: bool) -> str:
    if is_slanted:
        return text(words, x, y, transform=f"rotate(-45 {x:.1f} {y:.1f})")
    return text(words, x, y, "middle")


def upright_text(words: str, y: float, **attributes: str) -> str:
    """Words that run up the left margin, with their middle at height `y`."""
    return text(words, -y, MARGIN, "middle", **attributes, transform="rotate(-90)")


def rule(
    x1: float, y1: float, x2: float, y2: float, stroke: str = GRID, **attributes: float
) -> str:
    return element("line", "", x1=x1, y1=y1, x2=x2, y2=y2, stroke=stroke, **attributes)


def document(title: str, height: float, body: Iterable[str], width: float = WIDTH) -> SafeString:
    width, height = math.ceil(width), math.ceil(height)
    paper = element("rect", width=width, height=height, fill="#fff")
    return SafeString(
        element(
            "svg",
            element("title", _escaped(title)) + paper + "".join(body),
            xmlns="http://www.w3.org/2000/svg",
            viewBox=f"0 0 {width} {height}",
            width=width,
            height=height,
            role="img",
            aria_label=title,
            font_family="Helvetica, Arial, sans-serif",
            font_size=12,
            fill=INK,
        )
    )


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def marker(index: int, x: float, y: float) -> str:
    is_hollow = index // len(MARKERS) % 2
    shape = f"M{x:.1f} {y:.1f}{MARKERS[index % len(MARKERS)]}"
    fill = "#fff" if is_hollow else colour(index)
    return element("path", d=shape, fill=fill, stroke=colour(index))


def path(index: int, points: Iterable[tuple[float, float] | None]) -> str:
    """A series' line. It breaks at a missing point instead of bridging it."""
    steps, pen = [], "M"
    for point in points:
        if point:
            steps.append(f"{pen}{point[0]:.1f} {point[1]:.1f}")
        pen = "L" if point else "M"
    line, ink, dashes = "".join(steps), colour(index), DASHES[index % len(DASHES)]
    return element("path", d=line, fill="none", stroke=ink, stroke_width=2, stroke_dasharray=dashes)


def line_key(index: int) -> str:
    return path(index, [(0, 0), (30, 0)]) + marker(index, 15, 0)


def legend(names: Sequence[str], keys: Sequence[str], width: float = WIDTH) -> tuple[str, float]:
    """The legend at the top, and the height at which the plot starts.

    A key is 30 wide, drawn around height 0.
    """
    if not any(names):
        return "", MARGIN
    entries, x, y = [], float(MARGIN), float(MARGIN)
    for name, key in zip(names, keys, strict=True):
        name = shorten(name, 240)
        needed = 36 + text_width(name)
        if x + needed > width - MARGIN:
            x, y = MARGIN, y + 20
        entry = key + text(name, 36, 0)
        entries.append(element("g", entry, transform=f"translate({x:.1f} {y:.1f})"))
        x += needed + 14
    return "".join(entries), y + 22


def text_width(words: str) -> float:
    """An estimate, since only the reader's browser knows the font."""
    return sum(map(_character_width, words))


def widest(names: Iterable[str]) -> float:
    return max(map(text_width, names), default=0)


def shorten(words: str, width: float) -> str:
    if text_width(words) <= width:
        return words
    words = words[: int(width / 6)]
    while text_width(words + "…") > width:
        words = words[:-1]
    return words + "…"


@dataclass(frozen=True)
class Axis:
    """Maps values to pixels. `ticks` are round numbers, and the outer two are the axis' ends."""

    ticks: Sequence[float]
    start: float
    end: float

    def __call__(self, value: float) -> float:
        low, high = self.ticks[0], self.ticks[-1]
        return self.start + (value - low) / (high - low) * (self.end - self.start)


def is_number(value: float | None) -> TypeGuard[float]:
    return value is not None and math.isfinite(value)


def ticks(values: Iterable[float | None], *, whole: bool = False, most: int = 6) -> list[float]:
    """Round numbers that enclose the values."""
    known = [value for value in values if is_number(value)] or [0, 1]
    low, high = min(known), max(known)
    if high - low < 1e-9:
        high = low + 1
    needed = (high - low) / most
    power = 10.0 ** math.floor(math.log10(needed))
    # The small allowances here and below keep a rounding error from adding a tick.
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= needed * 0.999)
    if whole:
        step = max(step, 1)
    first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    return [round(index * step, 12) for index in range(first, max(last, first + 1) + 1)]


def tick_label(value: float) -> str:
    return f"{value:,.10g}".replace("-", "−")


def bottom_axis(axis: Axis, top: float, bottom: float, label: str) -> list[str]:
    """Vertical grid lines, their numbers and the axis' name, which end 44 below `bottom`."""
    body = [text(label, (axis.start + axis.end) / 2, bottom + 32, "middle")]
    for tick in axis.ticks:
        body.append(rule(axis(tick), top, axis(tick), bottom, MUTED if tick == 0 else GRID))
        body.append(text(tick_label(tick), axis(tick), bottom + 12, "middle", fill=MUTED))
    return body


def _character_width(character: str) -> float:
    if unicodedata.east_asian_width(character) in "WF":
        return 13
    return 8.4 if character.isupper() else 6.3


def _escaped(words: str) -> str:
    return escape(NOT_XML.sub("", words))
