from django import template
from django.utils.safestring import SafeString, mark_safe

from annotation.protocols import markdown as safe_markdown
from annotation.protocols.schema import Protocol
from annotation.work.pages.scenes import part_html
from annotation.work.pages.story import sides

register = template.Library()


@register.filter
def markdown(source: str) -> SafeString:
    return mark_safe(safe_markdown.render(source))


@register.filter
def inline_markdown(source: str) -> SafeString:
    return mark_safe(safe_markdown.render(source, inline=True))


@register.simple_tag
def example_stages(protocol: Protocol) -> list[dict[str, str]]:
    """The worked example, growing by one part at each stage."""
    parts = [stage.part for stage in protocol.example]
    shown = [part_html(protocol, part) for part in parts]
    direction = mark_safe(sides(parts))
    return [
        {
            "direction": direction,
            "earlier": mark_safe("".join(shown[:n])),
            "newest": mark_safe(shown[n]),
            "comment": stage.comment,
        }
        for n, stage in enumerate(protocol.example)
    ]
