from django.contrib import admin
from django.urls import include, path
from django.views.generic import RedirectView

from api.token_page import tokens
from partwise.health import healthz

urlpatterns = [
    path("", include("annotation.urls")),
    path("", include("recruiting.urls")),
    path("healthz", healthz),
    path("api/v1/", include("api.urls")),
    path("admin/tokens/", tokens, name="tokens"),
    path("admin/studies/<slug:slug>/data/", include("results.datasets.urls")),
    path("admin/jobs/", include("partwise.jobs.urls")),
    path("admin/studies/<slug:slug>/training/", include("training.urls")),
    path("admin/", include("annotation.admin.urls")),
    path("admin/", include("analysis.urls")),
    path("admin/", admin.site.urls),
    path("", RedirectView.as_view(pattern_name="admin:index")),
]
