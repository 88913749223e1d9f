from django.urls import path

from annotation.work.views import work

urlpatterns = [
    path("a/<slug:token>/", work.work, name="work"),
    path("a/<slug:token>/instructions/", work.instructions, name="instructions"),
    path("a/<slug:token>/withdraw/", work.withdraw, name="withdraw"),
]
