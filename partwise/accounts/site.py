"""The admin site. Django loads it before the models, so its methods import what needs them."""

from collections.abc import Callable
from typing import Any, TypeVar

from django.contrib.admin import AdminSite
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.urls import URLPattern, URLResolver, path
from django.utils.module_loading import import_string

from partwise.accounts import first, throttling

View = TypeVar("View", bound=Callable[..., HttpResponseBase])


class PartwiseSite(AdminSite):
    site_header = site_title = "Partwise"
    site_url = None
    enable_nav_sidebar = False

    def admin_view(self, view: View, cacheable: bool = False) -> View:
        """Every page of the admin passes through here, so every form is guarded."""
        from partwise.forms.guarding import guarded

        # Django's own check comes last, since it would drop the form of a login that has ended.
        return guarded(super().admin_view(view, cacheable))  # type: ignore[return-value]

    def index(self, request: HttpRequest, extra_context: object = None) -> Any:
        return import_string("annotation.admin.home.home")(request)

    def app_index(self, request: HttpRequest, app_label: str, extra_context: object = None) -> Any:
        return redirect("admin:index")

    def get_urls(self) -> list[URLResolver | URLPattern]:
        from partwise.accounts.views import setup

        # "View on site" leads anyone to any row's page, and so would tell others' studies' names.
        stock = [url for url in super().get_urls() if getattr(url, "name", "") != "view_on_site"]
        return [path("setup/<slug:token>/", setup, name="setup"), *stock]

    def login(self, request: HttpRequest, extra_context: object = None) -> HttpResponse:
        from partwise.forms import expired

        waiting = expired.waiting_form(request)
        if waiting and "username" not in request.POST:  # From the page that tells of a lockout.
            return expired.hold(request, waiting)
        context = {"no_account": first.is_needed(), expired.WAITING: waiting and waiting.packed()}
        response = super().login(request, context)
        has_logged_in = request.method == "POST" and response.status_code == 302
        if has_logged_in:
            if waiting:
                response = expired.hold(request, waiting)
            throttling.remember_browser(request, response)
        return response
