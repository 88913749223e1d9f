from django.http import StreamingHttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.generics import get_object_or_404
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.reverse import reverse
from rest_framework.views import APIView

from api.base import InStudy, MemberViewSet, member_study, validated
from api.jobs import JobSerializer, accepted
from api.results.exports import FileSerializer, SelectionSerializer, check_ending, describe_download
from partwise.membership import researcher, visible
from results.datasets import freezing
from results.datasets.files import FILE_FORMATS, dataset_response
from results.datasets.models import Dataset


class DatasetSerializer(serializers.ModelSerializer):
    study = serializers.CharField(source="study.slug")
    left_out = serializers.DictField(
        source="facts.left_out",
        child=serializers.IntegerField(),
        help_text="Assignments, by reason.",
    )
    download = serializers.SerializerMethodField(help_text="The zip, with the data card.")

    class Meta:
        model = Dataset
        fields = [
            *("id", "study", "name", "labels", "include", "rows", "left_out", "simulated"),
            *("sha256", "created_at", "changed_at", "original_sha256", "download"),
        ]

    def get_download(self, dataset: Dataset) -> str:
        request = self.context["request"]
        return reverse("api:dataset-download", [dataset.pk, "zip"], request=request)


class FreezeSerializer(SelectionSerializer):
    study = serializers.CharField(help_text="Its slug.")
    name = serializers.CharField(max_length=freezing.LONGEST_NAME, default="", allow_blank=True)
    background = serializers.BooleanField(
        default=False, help_text="Freeze in a job, whose result has `dataset`."
    )


class DatasetFileSerializer(FileSerializer):
    questionnaire = serializers.BooleanField(
        default=False, help_text="Add its annotators' replies to the zip. They are personal data."
    )


class DatasetViewSet(MemberViewSet):
    """Frozen exports. Only an erasure changes one, and then `changed_at` is set."""

    queryset = Dataset.objects.select_related("study")
    serializer_class = DatasetSerializer
    filterset_class = InStudy
    through = "study"

    @extend_schema(request=FreezeSerializer, responses={201: DatasetSerializer, 202: JobSerializer})
    def create(self, request: Request) -> Response:
        """Freeze a study's answers. If an earlier dataset is the same in every way, you get it."""
        given = validated(FreezeSerializer, request.data)
        study = member_study(request, given.pop("study"))
        user = researcher(request)
        if given.pop("background"):
            return accepted(request, freezing.queue_freezing(study, user, **given))
        dataset = freezing.freeze(study, user, **given)
        return Response(self.get_serializer(dataset).data, status.HTTP_201_CREATED)

    def destroy(self, request: Request, pk: str) -> Response:
        """Delete a dataset that no training run has used. The study's answers stay."""
        freezing.delete(self.get_object(), researcher(request))
        return Response(status=status.HTTP_204_NO_CONTENT)


class DownloadView(APIView):
    @describe_download(FILE_FORMATS, DatasetFileSerializer, operation_id="datasets_download")
    def get(self, request: Request, id: int, ending: str) -> StreamingHttpResponse:
        """`zip` is everything, and `md` the data card. The hash is that of `jsonl`."""
        datasets = visible(Dataset.objects.all(), researcher(request), "study")
        dataset = get_object_or_404(datasets, pk=id)
        check_ending(ending, FILE_FORMATS)
        given = validated(DatasetFileSerializer, request.query_params)
        return dataset_response(dataset, ending, **given)
