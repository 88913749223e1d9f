from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from api.base import MemberViewSet
from partwise.jobs import queue
from partwise.jobs.models import Job


class JobSerializer(serializers.ModelSerializer):
    url = serializers.HyperlinkedIdentityField("api:job-detail")
    finished = serializers.BooleanField(read_only=True)

    class Meta:
        model = Job
        fields = [
            *("id", "url", "title", "state", "finished", "done", "total", "message"),
            *("result", "error", "created_at", "finished_at"),
        ]


class JobProgressSerializer(JobSerializer):
    worker_running = serializers.SerializerMethodField(
        help_text="If false, a queued job waits until one starts."
    )

    class Meta(JobSerializer.Meta):
        fields = [*JobSerializer.Meta.fields, "worker_running"]

    def get_worker_running(self, job: Job) -> bool:
        return queue.worker_is_running(job.queue)


def accepted(request: Request, job: Job) -> Response:
    """The answer to a request that queued a job. Declare it as `responses={202: JobSerializer}`."""
    data = JobSerializer(job, context={"request": request}).data
    return Response(data, status.HTTP_202_ACCEPTED, headers={"Location": str(data["url"])})


class JobViewSet(MemberViewSet):
    """The background jobs that you started."""

    queryset = Job.objects.all()
    serializer_class = JobSerializer
    detail_serializer_class = JobProgressSerializer
    filterset_fields = ["state"]

    def get_queryset(self) -> QuerySet[Job]:
        # The schema is made without anyone being logged in.
        if not self.request.user.is_authenticated:
            return Job.objects.none()
        return queue.visible_jobs(self.request.user)

    @extend_schema(request=None)
    @action(["POST"], detail=True)
    def cancel(self, request: Request, pk: str) -> Response:
        """A queued job ends now, a running one when it next reports progress."""
        queue.cancel(self.get_object())
        return self.retrieve(request)
