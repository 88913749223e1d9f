import orjson
from django.core.files.uploadedfile import SimpleUploadedFile, UploadedFile
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from api.base import MemberViewSet, StrictSerializer, validated
from api.jobs import JobSerializer, accepted
from api.wire import JSONParser
from corpora.asking import Question, reworded
from corpora.cleaning import one_line
from corpora.deleting import without_deleted
from corpora.importing import existing_corpus, import_texts, preparer_for
from corpora.models import Import
from corpora.options import BUILTIN, KINDS, LISTS, OPTIONS, ImportOptions, Option
from corpora.readers.fields import Json
from corpora.readers.files import Source
from corpora.uploads import Upload
from partwise.errors import Refused
from partwise.jobs.models import Job
from partwise.membership import researcher

# More than this is imported by a job. A zip or a workbook unpacks to about ten times its size.
AT_ONCE_BYTES = 5_000_000
PACKED = (".zip", ".xlsx")
# These say nothing about texts that are sent as JSON.
ONLY_FOR_FILES = (
    *LISTS,
    *("blocklist_column", "lexicon_column", "top"),
    *("encoding", "sheet", "header_rows", "quotes", "records"),
)


def option_field(option: Option) -> serializers.Field:
    meaning = f"{option.meaning[0].upper()}{option.meaning[1:]}."
    if option.takes == "switch":
        return serializers.BooleanField(default=False, help_text=meaning)
    if option.takes == "number":
        least = 0 if option.name == "header_rows" else 1
        return serializers.IntegerField(required=False, min_value=least, help_text=meaning)
    if option.takes == "words":
        word = serializers.CharField()
        return serializers.ListField(child=word, required=False, max_length=500, help_text=meaning)
    if option.takes == "file":
        return serializers.FileField(required=False, help_text=meaning)
    if option.choices:
        return serializers.ChoiceField(option.choices, required=False, help_text=meaning)
    return serializers.CharField(required=False, max_length=500, help_text=meaning)


class ImportOptionsSerializer(StrictSerializer):
    """With a field for each of the command's options."""

    takes_files = False
    corpus = serializers.CharField(
        max_length=100,
        help_text="A new name, or that of a corpus to add to.",
    )
    kind = serializers.ChoiceField(KINDS)
    background = serializers.BooleanField(
        default=False,
        help_text="Import in a job, whatever the size.",
    )
    builtin_blocklist = serializers.BooleanField(
        default=False,
        help_text="Screen with the built-in English list of upsetting themes.",
    )

    def get_fields(self) -> dict[str, serializers.Field]:
        fields = super().get_fields()
        for option in OPTIONS:
            if self.takes_files or option.name not in ONLY_FOR_FILES:
                fields[option.name] = option_field(option)
        return fields


class TextsSerializer(ImportOptionsSerializer):
    texts = serializers.ListField(
        allow_empty=False,
        help_text="Objects with `id`, and one of `text`, `parts` and `messages`.",
    )


class FilesSerializer(ImportOptionsSerializer):
    takes_files = True
    files = serializers.ListField(
        child=serializers.FileField(),
        allow_empty=False,
        help_text="CSV, TSV, xlsx, JSON, JSON Lines, .txt or zip.",
    )


class ImportSerializer(serializers.ModelSerializer):
    corpus = serializers.CharField(source="corpus.name")
    kept = serializers.IntegerField(help_text="How many of the added texts were not dropped.")

    class Meta:
        model = Import
        fields = [
            "id",
            "corpus",
            "files",
            "options",
            "added",
            "kept",
            "funnel",
            "notices",
            "created_at",
        ]


class ImportViewSet(MemberViewSet):
    """Each import of texts, with where they went."""

    queryset = without_deleted(Import.objects.select_related("corpus"))
    serializer_class = ImportSerializer
    through = "corpus"
    parser_classes = [JSONParser, MultiPartParser]
    max_json_bytes = 50_000_000

    @extend_schema(
        request={"application/json": TextsSerializer, "multipart/form-data": FilesSerializer},
        responses={201: ImportSerializer, 202: JobSerializer},
    )
    def create(self, request: Request) -> Response:
        """Add texts to a corpus, from files or from JSON. All are stored, or none.

        Over 5 MB, a job does it. Where a file is ambiguous, the 400 names the `option` to give.
        """
        try:
            return self._import(request)
        except Question as question:
            detail = reworded(str(question), {option.name: option.name for option in OPTIONS})
            body = {"detail": detail, "option": question.option}
            return Response(body, status.HTTP_400_BAD_REQUEST)

    def _import(self, request: Request) -> Response:
        user = researcher(request)
        is_form = request.content_type.startswith("multipart/")
        given = validated(FilesSerializer if is_form else TextsSerializer, request.data)
        corpus, kind, background = given.pop("corpus"), given.pop("kind"), given.pop("background")
        files = given.pop("files") if is_form else [as_file(given.pop("texts"))]
        lists = {role: given.pop(role) for role in LISTS if role in given}
        if given.pop("builtin_blocklist"):
            if "blocklist" in lists:
                raise Refused("Screen with either the built-in list or your own, not both.")
            given["blocklist"] = BUILTIN
        if background or sum(map(unpacked_size, [*files, *lists.values()])) > AT_ONCE_BYTES:
            upload = Upload(user)
            upload.store("files", files)
            for role, file in lists.items():
                upload.store(role, [file])
            return accepted(request, queued(upload, corpus, kind, upload.with_lists(given)))
        given.update({role: as_source(file) for role, file in lists.items()})
        sources, options = list(map(as_source, files)), ImportOptions(**given)
        result = import_texts(sources, corpus, kind, options, user=user)
        return Response(ImportSerializer(result).data, status.HTTP_201_CREATED)


def queued(upload: Upload, corpus: str, kind: str, options: ImportOptions) -> Job:
    """What can be refused without reading the texts is refused now."""
    preparer_for(existing_corpus(one_line(corpus), kind, upload.user), kind, options)
    return upload.queue(corpus, kind, options)


def unpacked_size(file: UploadedFile) -> int:
    is_packed = (file.name or "").lower().endswith(PACKED)
    return (file.size or 0) * (10 if is_packed else 1)


def as_file(texts: list[Json]) -> SimpleUploadedFile:
    try:
        return SimpleUploadedFile("texts.jsonl", b"\n".join(map(orjson.dumps, texts)))
    except orjson.JSONEncodeError as error:
        raise Refused(f"A text cannot be stored: {error}.") from error


def as_source(file: UploadedFile) -> Source:
    return Source(file.name or "", file.read())
