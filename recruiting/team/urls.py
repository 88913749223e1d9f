from django.urls import path

from recruiting.team import admin_page, views

urlpatterns = [
    path("t/<slug:token>/", views.personal_link, name="team-link"),
    path("admin/studies/<slug:slug>/team/", admin_page.team, name="team"),
]
