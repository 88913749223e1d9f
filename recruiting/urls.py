from django.urls import include, path

from recruiting import entry

urlpatterns = [
    path("s/<slug:token>/", entry.entry, name="entry"),
    path("", include("recruiting.prolific.urls")),
]
