"""Numbers as the admin shows them. What is undefined is never shown as zero."""

from collections.abc import Sequence

from django import template
from django.utils.html import format_html

from annotation.planning import pay
from annotation.review.findings import Bias

register = template.Library()
UNDEFINED = "–"
STATES = {
    "draft": ("Planned", ""),
    "open": ("Open", "good"),
    "paused": ("Paused", "warn"),
    "closed": ("Closed", "info"),
    "active": ("Working", "info"),
    "finished": ("Counts", "good"),
    "excluded": ("Excluded", "bad"),
    "failed_checks": ("Failed checks", "bad"),
    "held_back": ("Held back", "warn"),
    "screened_out": ("Failed practice", ""),
}
# A template gives an empty string for what is missing.
Figure = float | str | None


@register.filter
def money(amount: Figure, currency: str) -> str:
    return pay.money(amount, currency) if isinstance(amount, int | float) else UNDEFINED


@register.filter
def percent(share: Figure, places: int = 0) -> str:
    return f"{share:.{places}%}" if isinstance(share, int | float) else UNDEFINED


@register.filter
def decimal(value: Figure, places: int = 1) -> str:
    if not isinstance(value, int | float):
        return UNDEFINED
    return f"{value:z,.{places}f}".replace("-", "−")


@register.filter
def duration(seconds: Figure) -> str:
    if not isinstance(seconds, int | float):
        return UNDEFINED
    minutes, rest = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    days, hours = divmod(hours, 24)
    if days:
        return f"{days}d {hours}h"
    return f"{hours}h {minutes:02}m" if hours else f"{minutes}m {rest:02}s"


@register.filter
def badge(state: str) -> str:
    """For a round's status, or an assignment's standing."""
    label, tone = STATES.get(state, (state.capitalize(), ""))
    return format_html('<span class="badge {}">{}</span>', tone, label)


@register.filter
def spaced(key: str) -> str:
    return key.replace("_", " ")


@register.filter
def clearest(biases: Sequence[Bias]) -> Bias | None:
    """The one that is furthest beyond its margin, if any is."""
    clear = [bias for bias in biases if abs(bias["value"]) > bias["margin"]]
    return max(clear, key=lambda bias: abs(bias["value"]) / bias["margin"], default=None)


@register.filter
def amount(bias: Bias) -> str:
    style = ".0%" if bias["option"] else ".2f"
    value, margin = f"{bias['value']:+z{style}}".replace("-", "−"), f"{bias['margin']:{style}}"
    return format_html('{}&nbsp;<span class="quiet">±&nbsp;{}</span>', value, margin)
