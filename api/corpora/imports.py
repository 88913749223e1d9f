from typing import Any

import orjson
from django.core.files.uploadedfile import SimpleUploadedFile
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from api.base import MemberViewSet, StrictSerializer, validated
from api.jobs import JobSerializer, accepted
from api.wire import JSONParser
from corpora.cleaning import one_line
from corpora.importing import import_texts, preparer_for
from corpora.models import Import
from corpora.options import KINDS, LISTS, ImportOptions
from corpora.readers.files import Source
from corpora.screening import BUILTIN
from corpora.uploads import Upload
from partwise.errors import Refused

# More than this is imported by a job. A zip or a workbook unpacks to about ten times its size.
AT_ONCE_BYTES = 5_000_000
PACKED = (".zip", ".xlsx")


def number(meaning: str) -> serializers.IntegerField:
    return serializers.IntegerField(required=False, min_value=1, help_text=meaning)


def word(meaning: str) -> serializers.CharField:
    return serializers.CharField(required=False, max_length=100, help_text=meaning)


def words(meaning: str) -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField(), required=False, max_length=100, help_text=meaning)


def switch(meaning: str) -> serializers.BooleanField:
    return serializers.BooleanField(default=False, help_text=meaning)


class ImportOptionsSerializer(StrictSerializer):
    corpus = serializers.CharField(max_length=100, help_text="A new name, or that of a corpus to add to.")
    kind = serializers.ChoiceField(KINDS)
    background = switch("Import in a job, whatever the size.")
    min_parts = number("Drop texts with fewer parts.")
    max_parts = number("Drop texts with more parts.")
    builtin_blocklist = switch("Screen with the built-in list of upsetting themes.")
    review = switch("Plan only texts that are accepted in review.")
    target = number("How many accepted texts you aim for.")
    only = words("Keep only rows with COLUMN=VALUE.")
    drop = words("Drop rows with COLUMN=VALUE.")
    keep_tags = switch("Keep a leading date and a trailing tag.")
    language = word("A code such as de.")
    id_column = word("The column of ids.")
    text_column = word("The column of texts.")
    speaker_column = word("The column of speakers.")
    agent = words("Speakers on the agent's side.")
    customer = words("Speakers on the customer's side.")
    ignore_speaker = words("Speakers to leave out.")


class TextsSerializer(ImportOptionsSerializer):
    texts = serializers.ListField(
        allow_empty=False, help_text="Objects with `id`, and one of `text`, `parts` and `messages`."
    )


class FilesSerializer(ImportOptionsSerializer):
    files = serializers.ListField(
        child=serializers.FileField(), allow_empty=False, help_text="CSV, TSV, xlsx, JSON, JSON Lines or zip."
    )
    blocklist = serializers.FileField(required=False, help_text="Your own screening list.")
    lexicon = serializers.FileField(required=False, help_text="An emotion lexicon to rank by.")
    replacements = serializers.FileField(required=False, help_text="Replacement rules.")
    top = number("How many of the best ranked texts to keep.")
    encoding = word("If not UTF-8, UTF-16 or Windows-1252.")
    sheet = word("The workbook's sheet.")


class ImportSerializer(serializers.ModelSerializer):
    corpus = serializers.CharField(source="corpus.name")
    kept = serializers.IntegerField(help_text="How many of the added texts were not dropped.")

    class Meta:
        model = Import
        fields = ["id", "corpus", "files", "options", "added", "kept", "funnel", "notices", "created_at"]


class ImportViewSet(MemberViewSet):
    """Each import of texts, with where they went."""

    queryset = Import.objects.select_related("corpus")
    serializer_class = ImportSerializer
    through = "corpus"
    parser_classes = [JSONParser, MultiPartParser]
    max_json_bytes = 50_000_000

    @extend_schema(
        request={"application/json": TextsSerializer, "multipart/form-data": FilesSerializer},
        responses={201: ImportSerializer, 202: JobSerializer},
    )
    def create(self, request: Request) -> Response:
        """Add texts to a corpus, from files or from JSON. All are stored, or none. Over 5 MB, a job does it."""
        is_form = request.content_type.startswith("multipart/")
        given = validated(FilesSerializer if is_form else TextsSerializer, request.data)
        corpus, kind, background = given.pop("corpus"), given.pop("kind"), given.pop("background")
        files = given.pop("files") if is_form else [as_file(given.pop("texts"))]
        lists = {role: given.pop(role) for role in LISTS if role in given}
        if given.pop("builtin_blocklist"):
            if "blocklist" in lists:
                raise Refused("Screen with either the built-in list or your own, not both.")
            given["blocklist"] = BUILTIN
        size = sum(file.size * (10 if file.name.lower().endswith(PACKED) else 1) for file in [*files, *lists.values()])
        if background or size > AT_ONCE_BYTES:
            upload = Upload(request.user)
            for role, stored in [("files", files), *((role, [file]) for role, file in lists.items())]:
                upload.store(role, stored)
            options = upload.options(**given)
            preparer_for(one_line(corpus), kind, options, request.user)
            return accepted(request, upload.queue(corpus, kind, options))
        given.update({role: as_source(file) for role, file in lists.items()})
        options = ImportOptions(**given)
        result = import_texts(list(map(as_source, files)), corpus, kind, options, user=request.user)
        return Response(ImportSerializer(result).data, status.HTTP_201_CREATED)


def as_file(texts: list[Any]) -> SimpleUploadedFile:
    try:
        return SimpleUploadedFile("texts.jsonl", b"\n".join(map(orjson.dumps, texts)))
    except orjson.JSONEncodeError as error:
        raise Refused(f"A text cannot be stored: {error}.") from error


def as_source(file: Any) -> Source:
    return Source(file.name, file.read())
