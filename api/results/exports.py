from collections.abc import Collection
from typing import Any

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

HEADERS = {
    "Partwise-Assignments": (int, "How many assignments the export holds."),
    "Partwise-Left-Out": (int, "How many it leaves out."),
    "Partwise-Left-Out-Reasons": (str, "The same by reason, as a JSON object."),
}


class SelectionSerializer(StrictSerializer):
    labels = serializers.ChoiceField(list(LABELS), required=False, help_text="Raw, unless all are adjudicated.")
    include = serializers.ChoiceField(
        INCLUDE, default="counted", help_text="`all` adds unfinished, excluded and failed assignments."
    )


class FileSerializer(StrictSerializer):
    bom = serializers.BooleanField(default=False, help_text="Start CSV with the byte-order mark that Excel needs.")


class ExportSerializer(SelectionSerializer, FileSerializer):
    table = serializers.ChoiceField(TABLES, default="answers", help_text="`progressions` comes only as JSON Lines.")


def describe_download(formats: Collection[str], *parameters: Any, **more: Any) -> Any:
    ending = OpenApiParameter("ending", str, "path", enum=list(formats))
    responses = {(200, CONTENT_TYPES[format].partition(";")[0]): OpenApiTypes.BINARY for format in formats}
    return extend_schema(parameters=[ending, *parameters], responses=responses, **more)


def check_ending(ending: str, formats: Collection[str]) -> None:
    if ending not in formats:
        raise exceptions.NotFound(f"There is no .{ending} download. Use one of {', '.join(formats)}.")


class ExportView(APIView):
    @describe_download(
        FORMATS,
        ExportSerializer,
        *(
            OpenApiParameter(name, kind, "header", False, text, response=[200])
            for name, (kind, text) in HEADERS.items()
        ),
        operation_id="studies_export",
    )
    def get(self, request: Request, slug: str, ending: str) -> Any:
        """A study's answers as they stand now, or another of its tables."""
        study, given = member_study(request, slug), validated(ExportSerializer, request.query_params)
        check_ending(ending, FORMATS)
        bom = given.pop("bom")
        return export_response(Export(study, **given), ending, bom=bom)
