from django.urls import path

from annotation.prolific import views

urlpatterns = [
    path("s/<slug:token>/preview/", views.example_preview, name="prolific-preview"),
    path("prolific/events/<slug:workspace>/", views.events, name="prolific-events"),
]
