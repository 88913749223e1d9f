from dataclasses import asdict

from django.db.models import QuerySet
from django.http import FileResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from api.base import MemberViewSet, StrictSerializer, member_study, validated
from api.jobs import JobSerializer, accepted
from partwise.membership import researcher
from training import predictions, runs, storage
from training.engine.recipes import RECIPES
from training.engine.settings import settings_for
from training.models import Fold, Run
from training.sources import find_dataset
from training.status import status as status_of
from training.status import with_folds


class RunStatusSerializer(serializers.Serializer):
    state = serializers.CharField(help_text="queued, running, done, failed or cancelled")
    share = serializers.FloatField(help_text="How much of the work is done, from 0 to 1.")
    folds_done = serializers.IntegerField()
    folds = serializers.IntegerField(help_text="The final model counts as one.")
    seconds_left = serializers.IntegerField(allow_null=True)
    error = serializers.CharField(allow_blank=True)
    preparing = serializers.BooleanField(help_text="Whether it is still to be given its folds.")


class RunSerializer(serializers.ModelSerializer):
    url = serializers.HyperlinkedIdentityField("api:run-detail")
    study = serializers.CharField(source="study.slug", read_only=True)
    status = serializers.SerializerMethodField()

    class Meta:
        model = Run
        fields = [
            *("id", "url", "study", "recipe", "settings", "dataset", "dataset_hash"),
            *("status", "results", "created_at"),
        ]

    @extend_schema_field(RunStatusSerializer)
    def get_status(self, run: Run) -> dict[str, str | float | None]:
        return asdict(status_of(run))


class FoldSerializer(serializers.ModelSerializer):
    class Meta:
        model = Fold
        fields = ["number", "curves", "finished_at"]


class NewRunSerializer(StrictSerializer):
    study = serializers.SlugField()
    recipe = serializers.ChoiceField(list(RECIPES))
    settings = serializers.DictField(
        default=dict, help_text='Changes to the defaults, such as {"epochs": 5}.'
    )
    dataset = serializers.IntegerField(
        required=False, help_text="By default, the answers so far are frozen."
    )


class NewTextsSerializer(StrictSerializer):
    texts = serializers.ListField(
        child=serializers.DictField(),
        min_length=1,
        max_length=1000,
        help_text="As imported: `text`, `parts` or `messages`, with any `id` or `experiencers`.",
    )


class RunViewSet(MemberViewSet):
    """Training runs. `results` is null until the run is done."""

    queryset = Run.objects.all()
    through = "study"
    serializer_class = RunSerializer
    filterset_fields = ["study__slug", "recipe"]

    def get_queryset(self) -> QuerySet[Run]:
        return with_folds(super().get_queryset())

    @extend_schema(request=NewRunSerializer, responses={201: RunSerializer})
    def create(self, request: Request) -> Response:
        """Queue a run. Its first job freezes the study's answers, and gives it its `dataset`."""
        given = validated(NewRunSerializer, request.data)
        study = member_study(request, given["study"])
        settings = settings_for(given["recipe"], given["settings"])
        dataset = find_dataset(study, given.get("dataset"))
        run = runs.queue_start(study, settings, researcher(request), dataset)
        data = self.get_serializer(self.get_queryset().get(pk=run.pk)).data
        return Response(data, status.HTTP_201_CREATED, headers={"Location": data["url"]})

    def destroy(self, request: Request, pk: str) -> Response:
        """Delete a run that has ended, with its model."""
        runs.delete(self.get_object(), researcher(request))
        return Response(status=status.HTTP_204_NO_CONTENT)

    @extend_schema(request=None)
    @action(["POST"], detail=True)
    def cancel(self, request: Request, pk: str) -> Response:
        """Stop the run. Its finished folds are kept."""
        runs.cancel(self.get_object(), researcher(request))
        return self.retrieve(request)

    @extend_schema(request=None)
    @action(["POST"], detail=True)
    def resume(self, request: Request, pk: str) -> Response:
        """Queue the unfinished folds of a cancelled or failed run."""
        runs.resume(self.get_object(), researcher(request))
        return self.retrieve(request)

    @extend_schema(responses=FoldSerializer(many=True))
    @action(["GET"], detail=True, pagination_class=None, filter_backends=[])
    def folds(self, request: Request, pk: str) -> Response:
        """The loss curves so far. Fold 0 is the final model."""
        folds = Fold.objects.filter(run=self.get_object()).defer("predictions").order_by("pk")
        return Response(FoldSerializer(folds, many=True).data)

    @extend_schema(responses={(200, "application/zip"): OpenApiTypes.BINARY})
    @action(["GET"], detail=True, url_path="model")
    def download(self, request: Request, pk: str) -> FileResponse:
        """The final model as a zip: safetensors weights and a model card."""
        name, file = storage.zipped(self.get_object())
        return FileResponse(file, as_attachment=True, filename=name)

    @extend_schema(request=NewTextsSerializer, responses={202: JobSerializer})
    @action(["POST"], detail=True)
    def predict(self, request: Request, pk: str) -> Response:
        """Predict progressions for new texts, into the finished job's `result.predictions`."""
        run, given = self.get_object(), validated(NewTextsSerializer, request.data)
        return accepted(request, predictions.ask(run, given["texts"], researcher(request)))
