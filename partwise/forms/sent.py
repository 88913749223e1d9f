"""A form as it was sent, which a page in between holds and sends on. The server keeps nothing."""

import hashlib
import json
from dataclasses import asdict, dataclass
from typing import Self

from django.core import signing
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpRequest, HttpResponse
from django.middleware.csrf import CSRF_TOKEN_LENGTH
from django.urls import reverse
from django.utils.cache import add_never_cache_headers
from django.utils.crypto import salted_hmac
from django.utils.http import url_has_allowed_host_and_scheme

from partwise.pages import admin_page

CSRF = "csrfmiddlewaretoken"
# What a page in between adds: the name and the address of the page that the form first came from,
# and the question that was answered.
PAGE, BACK, CONFIRMED = "_page", "_back", "_confirmed"
SALT = "partwise.forms.sent"


def page_of(request: HttpRequest) -> str:
    """Names the showing of a page that a POST came from. Blank if it came from none.

    Django masks the CSRF token at random for each response. So every form carries such a name
    already, Django's own included, and no template can forget it.
    """
    if request.method != "POST":
        return ""
    name = request.POST.get(PAGE) or request.POST.get(CSRF, "")
    is_masked_token = len(name) == CSRF_TOKEN_LENGTH and name.isascii() and name.isalnum()
    return name if is_masked_token else ""


def way_back(request: HttpRequest) -> str:
    """Where Cancel leads. Not to a page in between, whose address may take nothing but a POST."""
    came_from = request.POST.get(BACK) or request.headers.get("Referer", "")
    if url_has_allowed_host_and_scheme(came_from, {request.get_host()}):
        return came_from
    return reverse("admin:index")


def fields_of(request: HttpRequest) -> list[tuple[str, str]]:
    fields: list[tuple[str, str]] = []
    for name, values in request.POST.lists():
        if name not in (CSRF, PAGE, BACK, CONFIRMED):
            fields += [(name, value) for value in values]
    return fields


def fingerprint(request: HttpRequest, purpose: str) -> str:
    """The same only if the same person sends the same content from one showing of a page."""
    files = []
    for name in request.FILES:
        files += [(name, file.name, _digest(file)) for file in request.FILES.getlist(name)]
    sender = [request.user.pk, request.get_full_path(), page_of(request)]
    content = [*sender, fields_of(request), files]
    return salted_hmac(f"{SALT}.{purpose}", json.dumps(content), algorithm="sha256").hexdigest()


def _digest(file: UploadedFile) -> str:
    digest = hashlib.sha256()
    for chunk in file.chunks():
        digest.update(chunk)
    file.seek(0)
    return digest.hexdigest()


@dataclass
class SentForm:
    address: str
    page: str
    back: str
    confirmed: str
    fields: list[tuple[str, str]]
    # Passwords are never written into a page, and files cannot be.
    had_password: bool
    had_files: bool

    @classmethod
    def of(cls, request: HttpRequest) -> Self:
        fields = fields_of(request)
        harmless = [(name, value) for name, value in fields if "password" not in name]
        return cls(
            address=request.get_full_path(),
            page=page_of(request),
            back=way_back(request),
            confirmed=request.POST.get(CONFIRMED, ""),
            fields=harmless,
            had_password=harmless != fields,
            had_files=bool(request.FILES),
        )

    def packed(self) -> str:
        return signing.dumps(asdict(self), salt=SALT, compress=True)

    @classmethod
    def unpacked(cls, packed: str) -> Self | None:
        try:
            return cls(**signing.loads(packed, salt=SALT))
        except signing.BadSignature:
            return None


def page_in_between(
    request: HttpRequest, form: SentForm, template: str, title: str, **context: str | bool
) -> HttpResponse:
    """For a template that extends admin/forms/between.html."""
    response = admin_page(request, f"admin/forms/{template}.html", title, sent=form, **context)
    add_never_cache_headers(response)
    return response
