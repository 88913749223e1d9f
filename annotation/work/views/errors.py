from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from partwise.forms.expired import after_csrf_failure


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    held = after_csrf_failure(request)
    return held or render(request, "annotation/work/cookies.html", status=403)
