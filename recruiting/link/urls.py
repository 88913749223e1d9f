from django.urls import path

from recruiting.link import admin_page

urlpatterns = [
    path(
        "admin/studies/<slug:slug>/rounds/<int:number>/participants/",
        admin_page.who_took_part,
        name="link-participants",
    ),
]
