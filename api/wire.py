"""What is the same in every request and response: JSON, pages and errors."""

import re
from collections.abc import Collection, Iterable
from typing import Any

import orjson
from django.conf import settings
from django_filters.rest_framework import DjangoFilterBackend
from rest_framework import exceptions, negotiation, pagination, parsers
from rest_framework.request import Request
from rest_framework.response import Response

from partwise.errors import Refused


class JSONParser(parsers.BaseParser):
    """orjson refuses deep nesting and broken characters, which would otherwise fail further in."""

    media_type = "application/json"

    def parse(self, stream: Any, media_type: str | None = None, parser_context: Any = None) -> Any:
        limit = getattr(parser_context["view"], "max_json_bytes", settings.DATA_UPLOAD_MAX_MEMORY_SIZE)
        body = stream.read(limit + 1)
        if len(body) > limit:
            raise exceptions.ParseError(f"The request is larger than the limit of {limit / 10**6:.3g} MB.")
        try:
            return orjson.loads(body.removeprefix(b"\xef\xbb\xbf"))
        except orjson.JSONDecodeError as error:
            raise exceptions.ParseError(f"The request is not valid JSON: {error}.") from error


class AddressDecides(negotiation.DefaultContentNegotiation):
    """A download's format is in its address, so no Accept header is refused."""

    def select_renderer(self, request: Request, renderers: Any, format_suffix: str | None = None) -> Any:
        return renderers[0], renderers[0].media_type


class Pagination(pagination.CursorPagination):
    """Oldest first, by id, so that rows added meanwhile shift nothing."""

    ordering = "pk"
    page_size = 100
    page_size_query_param = "limit"
    max_page_size = 500
    offset_cutoff = 0

    def decode_cursor(self, request: Request) -> Any:
        cursor = super().decode_cursor(request)
        if cursor and not re.fullmatch(r"[0-9]{1,18}", str(cursor.position or 0)):
            raise exceptions.NotFound(self.invalid_cursor_message)
        return cursor


class Filters(DjangoFilterBackend):
    """A misspelt filter would otherwise list everything, and a script might act on all of it."""

    def filter_queryset(self, request: Request, queryset: Any, view: Any) -> Any:
        if getattr(view, "action", "") != "list":
            return queryset
        filters = self.get_filterset_class(view, queryset)
        refuse_unknown(request.query_params, [*(filters.base_filters if filters else ()), "limit", "cursor"])
        return super().filter_queryset(request, queryset, view)


def refuse_unknown(given: Iterable[str], known: Collection[str]) -> None:
    if unknown := [name for name in given if name not in known]:
        raise exceptions.ValidationError({name: [f"Not known. Use {', '.join(known)}."] for name in unknown[:10]})


def handle_error(error: Exception, context: Any) -> Response | None:
    from rest_framework.views import exception_handler

    return exception_handler(exceptions.ParseError(str(error)) if isinstance(error, Refused) else error, context)
