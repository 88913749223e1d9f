from django.urls import path

from annotation.admin import rounds

urlpatterns = [
    path("studies/<slug:slug>/", rounds.overview, name="study"),
]
