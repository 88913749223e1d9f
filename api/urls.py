from django.urls import path
from rest_framework.routers import DefaultRouter

from api import analysis, jobs, schema, training
from api.annotation import annotators, assignments, invitations, profiles, rounds, studies
from api.corpora import imports, texts
from api.recruiting import link, payments, payouts, prolific, team
from api.results import datasets, exports, progressions

app_name = "api"

router = DefaultRouter()
router.include_format_suffixes = False
router.register("imports", imports.ImportViewSet)
router.register("corpora", texts.CorpusViewSet)
router.register("texts", texts.TextViewSet)
router.register("studies", studies.StudyViewSet)
router.register("rounds", prolific.RecruitingViewSet, "recruiting")
router.register("rounds", payments.PaymentsViewSet, "paying")
# Last of the three, since the index lists a prefix by the last that it was registered for.
router.register("rounds", rounds.RoundViewSet)
router.register("payouts", payouts.PayoutViewSet)
router.register("assignments", assignments.AssignmentViewSet)
router.register("annotators", annotators.AnnotatorViewSet)
router.register("progressions", progressions.ProgressionViewSet, "progression")
router.register("datasets", datasets.DatasetViewSet)
router.register("jobs", jobs.JobViewSet)
router.register("runs", training.RunViewSet)

urlpatterns = [
    path("schema/", schema.schema, name="schema"),
    path("docs/", schema.docs, name="docs"),
    path("studies/<slug:slug>/export.<slug:ending>", exports.ExportView.as_view(), name="export"),
    path(
        "datasets/<int:id>/download.<slug:ending>",
        datasets.DownloadView.as_view(),
        name="dataset-download",
    ),
    *analysis.urlpatterns,
    *profiles.urlpatterns,
    *invitations.urlpatterns,
    *link.urlpatterns,
    *team.urlpatterns,
    *router.urls,
]
