from django.urls import path

from annotation.views import entry, work

urlpatterns = [
    path("a/<slug:token>/", work.work, name="work"),
    path("a/<slug:token>/instructions/", work.instructions, name="instructions"),
    path("a/<slug:token>/withdraw/", work.withdraw, name="withdraw"),
    path("s/<slug:token>/", entry.entry, name="entry"),
]
