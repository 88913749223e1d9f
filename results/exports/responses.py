"""Exports as HTTP downloads, for the admin and the API."""

from collections.abc import Iterator

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

from partwise.jsontext import to_json
from results.exports.choices import Export
from results.exports.formats import FORMATS, stream

CONTENT_TYPES = FORMATS | {"zip": "application/zip", "md": "text/markdown; charset=utf-8"}


def download(pieces: Iterator[bytes], name: str, format: str) -> StreamingHttpResponse:
    response = StreamingHttpResponse(pieces, content_type=CONTENT_TYPES[format])
    response["Content-Disposition"] = content_disposition_header(True, f"{name}.{format}") or ""
    response["Cache-Control"] = "no-store"
    return response


def export_response(export: Export, format: str, *, bom: bool) -> StreamingHttpResponse:
    exported = export.assignments.count()
    left_out = export.left_out()
    response = download(stream(export.build(), format, bom=bom), export.name, format)
    response["Partwise-Assignments"] = exported
    response["Partwise-Left-Out"] = left_out.total()
    response["Partwise-Left-Out-Reasons"] = to_json(left_out)
    return response
