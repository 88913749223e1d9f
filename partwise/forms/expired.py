"""A form whose login has ended waits inside the login page, and is then offered again."""

from django.conf import settings
from django.contrib import admin
from django.contrib.admin.forms import AdminAuthenticationForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.cache import add_never_cache_headers
from django.utils.http import url_has_allowed_host_and_scheme

from partwise.forms.sent import SentForm, page_in_between, page_of
from partwise.pages import admin_page

WAITING = "waiting"


def waiting_form(request: HttpRequest) -> SentForm | None:
    """The form that a login carries."""
    return SentForm.unpacked(request.POST.get(WAITING, ""))


def hold(request: HttpRequest, form: SentForm) -> HttpResponse:
    """Asks for a login if that is needed, and otherwise for one press to send the form on."""
    if admin.site.has_permission(request):
        return page_in_between(request, form, "resend", "Your form is not sent yet")
    context = {
        "form": AdminAuthenticationForm(request),
        "app_path": reverse("admin:login"),
        WAITING: form.packed(),
    }
    response = admin_page(request, "admin/login.html", "Log in", **context)
    response.status_code = 403
    add_never_cache_headers(response)
    return response


def after_csrf_failure(request: HttpRequest) -> HttpResponse | None:
    """Each login changes the CSRF token, which outdates the forms in all other tabs.

    Returns None unless the browser vouches that the form is one of ours. Another site's form must
    never be offered with a valid token.
    """
    own_origins = (settings.PARTWISE_URL, f"{request.scheme}://{request.get_host()}")
    in_admin = request.path.startswith(reverse("admin:index"))
    if not in_admin or request.headers.get("Origin") not in own_origins or not page_of(request):
        return None
    logged_in = admin.site.has_permission(request)
    if request.path == reverse("admin:logout") and not logged_in:
        return redirect("admin:login")
    if request.path != reverse("admin:login"):
        return hold(request, SentForm.of(request))
    # What is left is a login page that stood open during a login in another tab.
    if form := waiting_form(request):
        return hold(request, form)
    if not logged_in:
        return None
    following = request.POST.get("next", "")
    is_ours = following.startswith("/") and url_has_allowed_host_and_scheme(following, None)
    return redirect(following if is_ours else "admin:index")
