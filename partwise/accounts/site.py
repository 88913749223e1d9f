from typing import Any

from django.contrib.admin import AdminSite
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path
from django.utils.module_loading import import_string

from partwise.accounts import first, throttling


class PartwiseSite(AdminSite):
    site_header = site_title = "Partwise"
    site_url = None
    enable_nav_sidebar = False

    def admin_view(self, view: Any, cacheable: bool = False) -> Any:
        """Every page of the admin passes through here, so every form is guarded."""
        from partwise.forms.guarding import guarded

        # Django's own check comes last, since it would drop the form of someone whose login has ended.
        return guarded(super().admin_view(view, cacheable))

    def index(self, request: HttpRequest, extra_context: Any = None) -> Any:
        return import_string("annotation.admin.home.home")(request)

    def app_index(self, request: HttpRequest, app_label: str, extra_context: Any = None) -> Any:
        return redirect("admin:index")

    def get_urls(self) -> list[Any]:
        from partwise.accounts.views import setup

        # "View on site" redirects to any row's page, whoever asks, and so would tell the names of others' studies.
        stock = [url for url in super().get_urls() if getattr(url, "name", "") != "view_on_site"]
        return [path("setup/<slug:token>/", setup, name="setup"), *stock]

    def login(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        from partwise.forms import expired

        waiting = expired.waiting_form(request)
        if waiting and "username" not in request.POST:  # From the page that tells of a lockout.
            return expired.hold(request, waiting)
        context = {"no_account": first.is_needed(), expired.WAITING: waiting and waiting.packed()}
        response = super().login(request, context)
        if request.method == "POST" and response.status_code == 302:
            if waiting:
                response = expired.hold(request, waiting)
            throttling.remember_browser(request, response)
        return response
