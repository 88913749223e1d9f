"""What all pages of the admin share."""

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

# A longer number would not fit the database's integers.
MOST_DIGITS = 18


def admin_page(request: HttpRequest, template: str, title: str, **context: object) -> HttpResponse:
    shared = admin.site.each_context(request)
    return render(request, template, {**shared, "title": title, **context})


def number_in(given: str | None) -> int:
    """The id or number in a parameter, or 0 for anything else."""
    if given and given.isdecimal() and len(given) <= MOST_DIGITS:
        return int(given)
    return 0
