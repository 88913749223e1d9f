from django.urls import path, re_path

from analysis.views import report, texts
from results.importing.page import import_page

STUDY = r"^studies/(?P<slug>[-\w]+)"

urlpatterns = [
    path("answers/import/", import_page, name="import_annotations"),
    path("studies/<slug:slug>/report/", report.report, name="report"),
    path("studies/<slug:slug>/report/<int:pk>/", report.stored_report, name="stored_report"),
    re_path(STUDY + r"/report/(?P<pk>[0-9]{1,18})\.(?P<ending>html|json)$", report.stored_report, name="report_file"),
    path("studies/<slug:slug>/progressions/", texts.text_list, name="progressions"),
    path("studies/<slug:slug>/progressions/<int:pk>/", texts.text_page, name="text"),
]
