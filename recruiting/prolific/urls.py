from django.urls import include, path

from recruiting.prolific import views
from recruiting.prolific.admin import paying, recruiting

round_pages = [
    path("", recruiting.overview, name="prolific-round"),
    path("draft/", recruiting.draft, name="prolific-draft"),
    path("publish/", recruiting.publish, name="prolific-publish"),
    path("places/", recruiting.places, name="prolific-places"),
    path("act/", recruiting.act, name="prolific-act"),
    path("payments/", paying.payments, name="prolific-payments"),
    path("approve/", paying.approve, name="prolific-approve"),
    path("owed/", paying.owed, name="prolific-owed"),
    path("import/", paying.import_export, name="prolific-import"),
    path("submissions/<int:pk>/", paying.submission, name="prolific-submission"),
    path("payouts/", paying.prepare, name="prolific-prepare"),
    path("payouts/<int:pk>/", paying.payout, name="prolific-payout"),
]

urlpatterns = [
    path("s/<slug:token>/preview/", views.example_preview, name="prolific-preview"),
    path("prolific/events/<slug:workspace>/", views.events, name="prolific-events"),
    path("admin/studies/<slug:slug>/rounds/<int:number>/prolific/", include(round_pages)),
]
