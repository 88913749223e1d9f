from django.urls import include, path

from recruiting import entry, onwards

urlpatterns = [
    path("s/<slug:token>/", entry.entry, name="entry"),
    path("a/<slug:token>/next/", onwards.next_batch, name="next-batch"),
    path("", include("recruiting.link.urls")),
    path("", include("recruiting.prolific.urls")),
    path("", include("recruiting.team.urls")),
]
