"""Templates rendered once per protocol, with gaps that each request fills."""

from collections.abc import Hashable
from functools import lru_cache

from django.template.loader import render_to_string
from django.utils import translation
from django.utils.safestring import mark_safe

from annotation.protocols.schema import Protocol

# A protocol cannot hold this character, so its wording cannot pose as a gap.
GAP = "\0"


class Gaps:
    """In a template, {{ gap.NAME }} leaves a gap."""

    def __getitem__(self, name: str) -> str:
        return mark_safe(f"{GAP}{name}{GAP}")


def fill_frame(template: str, protocol: Protocol, gaps: dict[str, str], **fixed: Hashable) -> str:
    """The gaps' values must be safe markup already. `fixed` is the rest of the context."""
    pieces = frame(template, protocol, **fixed).copy()
    pieces[1::2] = [gaps[name] for name in pieces[1::2]]
    return "".join(pieces)


@lru_cache(maxsize=1024)
def frame(template: str, protocol: Protocol, **fixed: Hashable) -> list[str]:
    """Markup and the names of gaps, in turn."""
    context = {"protocol": protocol, "gap": Gaps(), **fixed}
    with translation.override(protocol.language):
        return render_to_string(template, context).split(GAP)


@lru_cache(maxsize=1024)
def phrase(language: str, message: str) -> str:
    """An interface string, marked with gettext_noop where it is written."""
    with translation.override(language):
        return translation.gettext(message)
