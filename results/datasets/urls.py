from django.urls import path

from results.datasets import views

urlpatterns = [
    path("", views.data, name="study-data"),
    path("download/", views.download, name="study-download"),
    path("freeze/", views.freeze, name="study-freeze"),
    path("<int:pk>/", views.dataset_page, name="dataset"),
    path("<int:pk>/download.<slug:format>", views.dataset_file, name="dataset-file"),
]
