from collections.abc import Callable, Collection
from typing import TypeVar

from django.http import StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import exceptions, serializers
from rest_framework.request import Request
from rest_framework.views import APIView

from annotation.review.standing import INCLUDE
from api.base import StrictSerializer, member_study, validated
from results.exports.choices import LABELS, TABLES, Export
from results.exports.formats import FORMATS
from results.exports.responses import CONTENT_TYPES, export_response

View = TypeVar("View", bound=Callable[..., StreamingHttpResponse])


def header(name: str, kind: type, meaning: str) -> OpenApiParameter:
    return OpenApiParameter(name, kind, "header", description=meaning, response=[200])


HEADERS = [
    header("Partwise-Assignments", int, "How many assignments the export holds."),
    header("Partwise-Left-Out", int, "How many it leaves out."),
    header("Partwise-Left-Out-Reasons", str, "The same by reason, as a JSON object."),
]


class SelectionSerializer(StrictSerializer):
    labels = serializers.ChoiceField(
        list(LABELS), required=False, help_text="Raw, unless all are adjudicated."
    )
    include = serializers.ChoiceField(
        INCLUDE,
        default="counted",
        help_text="`all` adds unfinished, excluded and failed assignments.",
    )


class FileSerializer(StrictSerializer):
    bom = serializers.BooleanField(
        default=False, help_text="Start CSV with the byte-order mark that Excel needs."
    )


class ExportSerializer(SelectionSerializer, FileSerializer):
    table = serializers.ChoiceField(
        TABLES, default="answers", help_text="`progressions` comes only as JSON Lines."
    )


def describe_download(
    formats: Collection[str],
    *parameters: OpenApiParameter | type[StrictSerializer],
    operation_id: str,
) -> Callable[[View], View]:
    ending = OpenApiParameter("ending", str, "path", enum=list(formats))
    responses = {}
    for format in formats:
        media_type, _, _ = CONTENT_TYPES[format].partition(";")
        responses[200, media_type] = OpenApiTypes.BINARY
    return extend_schema(operation_id, [ending, *parameters], responses=responses)


def check_ending(ending: str, formats: Collection[str]) -> None:
    if ending not in formats:
        known = ", ".join(formats)
        raise exceptions.NotFound(f"There is no .{ending} download. Use one of {known}.")


class ExportView(APIView):
    @describe_download(FORMATS, ExportSerializer, *HEADERS, operation_id="studies_export")
    def get(self, request: Request, slug: str, ending: str) -> StreamingHttpResponse:
        """A study's answers as they stand now, or another of its tables."""
        study = member_study(request, slug)
        given = validated(ExportSerializer, request.query_params)
        check_ending(ending, FORMATS)
        bom = given.pop("bom")
        return export_response(Export(study, **given), ending, bom=bom)
