from django.urls import path, re_path

from analysis.views import report, text, text_list
from results.importing.page import import_page

REPORT_FILE = r"^studies/(?P<slug>[-\w]+)/report/(?P<pk>[0-9]{1,18})\.(?P<ending>html|json)$"

urlpatterns = [
    path("answers/import/", import_page, name="import_annotations"),
    path("studies/<slug:slug>/report/", report.report, name="report"),
    path("studies/<slug:slug>/report/<int:pk>/", report.stored_report, name="stored_report"),
    re_path(REPORT_FILE, report.stored_report, name="report_file"),
    path("studies/<slug:slug>/progressions/", text_list.text_list, name="progressions"),
    path("studies/<slug:slug>/progressions/<int:pk>/", text.text_page, name="text"),
]
