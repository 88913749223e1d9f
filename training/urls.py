from django.urls import path

from training import views

urlpatterns = [
    path("", views.run_list, name="training"),
    path("compare/", views.compare, name="training-compare"),
    path("<int:pk>/", views.run_detail, name="training-run"),
    path("<int:pk>/predictions/", views.prediction, name="training-predict"),
    path("<int:pk>/predictions/<int:job>/", views.prediction, name="training-prediction"),
    path("<int:pk>/model.zip", views.download, name="training-model"),
]
