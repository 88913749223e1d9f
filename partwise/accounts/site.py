from typing import Any

from django.contrib.admin import AdminSite
from django.http import HttpRequest, HttpResponse

from partwise.accounts import first, throttling


class PartwiseSite(AdminSite):
    site_header = site_title = "Partwise"
    site_url = None
    enable_nav_sidebar = False

    def login(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        response = super().login(request, {"no_account": first.is_needed()})
        if request.method == "POST" and request.user.is_authenticated:
            throttling.remember_browser(request, response)
        return response
