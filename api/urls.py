from django.urls import path
from rest_framework.routers import DefaultRouter

from api import jobs, schema, training

app_name = "api"

router = DefaultRouter()
router.include_format_suffixes = False
router.register("jobs", jobs.JobViewSet)
router.register("runs", training.RunViewSet)

urlpatterns = [
    path("schema/", schema.schema, name="schema"),
    path("docs/", schema.docs, name="docs"),
    *router.urls,
]
