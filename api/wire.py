"""What is the same in every request and response: JSON, pages and errors."""

import codecs
import re
from collections.abc import Collection, Iterable, Mapping
from typing import IO, TYPE_CHECKING, Any, TypeVar

import orjson
from django.conf import settings
from django.db.models import Model, QuerySet
from django_filters.rest_framework import DjangoFilterBackend
from rest_framework import exceptions, negotiation, pagination, parsers
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request
from rest_framework.response import Response

from partwise.errors import Refused

if TYPE_CHECKING:  # Defining APIView loads this module.
    from rest_framework.views import APIView

M = TypeVar("M", bound=Model)
# Any id that fits the database's integers.
ID = "[0-9]{1,18}"


class JSONParser(parsers.BaseParser):
    """orjson refuses deep nesting and broken characters, which would otherwise fail further in."""

    media_type = "application/json"

    def parse(
        self,
        stream: IO[bytes],
        media_type: str | None = None,
        parser_context: Mapping[str, Any] | None = None,
    ) -> Any:
        view = parser_context["view"] if parser_context else None
        limit = getattr(view, "max_json_bytes", settings.DATA_UPLOAD_MAX_MEMORY_SIZE)
        body = stream.read(limit + 1)
        if len(body) > limit:
            megabytes = f"{limit / 10**6:.3g} MB"
            raise exceptions.ParseError(f"The request is larger than the limit of {megabytes}.")
        try:
            return orjson.loads(body.removeprefix(codecs.BOM_UTF8))
        except orjson.JSONDecodeError as error:
            raise exceptions.ParseError(f"The request is not valid JSON: {error}.") from error


class AddressDecides(negotiation.DefaultContentNegotiation):
    """A download's format is in its address, so no Accept header is refused."""

    def select_renderer(
        self, request: Request, renderers: Iterable[BaseRenderer], format_suffix: str | None = None
    ) -> tuple[BaseRenderer, str]:
        first, *_ = renderers
        return first, first.media_type


class Pagination(pagination.CursorPagination):
    """Oldest first, by id, so that rows added meanwhile shift nothing."""

    ordering = "pk"
    page_size = 100
    page_size_query_param = "limit"
    max_page_size = 500
    offset_cutoff = 0

    def decode_cursor(self, request: Request) -> pagination.Cursor | None:
        cursor = super().decode_cursor(request)
        if cursor and not re.fullmatch(ID, str(cursor.position or 0)):
            raise exceptions.NotFound(self.invalid_cursor_message)
        return cursor


class Filters(DjangoFilterBackend):
    """A misspelt filter would otherwise list everything, and a script might act on all of it."""

    def filter_queryset(
        self, request: Request, queryset: QuerySet[M], view: "APIView"
    ) -> QuerySet[M]:
        if getattr(view, "action", "") != "list":
            return queryset
        filters = self.get_filterset_class(view, queryset)
        names = filters.base_filters if filters else ()
        refuse_unknown(request.query_params, [*names, "limit", "cursor"])
        return super().filter_queryset(request, queryset, view)


def refuse_unknown(given: Iterable[str], known: Collection[str]) -> None:
    if unknown := [name for name in given if name not in known]:
        advice = f"Not known. Use {', '.join(known)}."
        raise exceptions.ValidationError({name: [advice] for name in unknown[:10]})


def handle_error(error: Exception, context: dict[str, Any]) -> Response | None:
    from rest_framework.views import exception_handler

    if isinstance(error, Refused):
        error = exceptions.ParseError(str(error))
    return exception_handler(error, context)
