"""The admin's page for API tokens."""

from django import forms
from django.conf import settings
from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from annotation.admin.pages import admin_page
from api.models import Token
from api.tokens import MAX_DAYS, create_token


class TokenForm(forms.Form):
    name = forms.CharField(max_length=100, help_text="What it is for, such as “analysis notebook”.")
    days = forms.IntegerField(
        label="Days until it expires", min_value=1, max_value=MAX_DAYS, required=False, help_text="Never, if blank."
    )
    read_only = forms.BooleanField(label="Read-only: it can list and download, and change nothing", required=False)


@admin.site.admin_view
def tokens(request: HttpRequest) -> HttpResponse:
    own = Token.objects.all() if request.user.is_superuser else Token.objects.filter(user=request.user.pk)
    if "revoke" in request.POST:
        if request.POST["revoke"].isalnum() and own.filter(token_key=request.POST["revoke"]).delete()[0]:
            messages.success(request, "The token is revoked.")
        return redirect("tokens")
    form, secret = TokenForm(request.POST or None, label_suffix=""), ""
    if form.is_valid():
        # Shown in this response, since a redirect would have to keep it in a cookie or the session.
        secret, form = create_token(request.user, **form.cleaned_data), TokenForm(label_suffix="")
    context = {"form": form, "secret": secret, "tokens": own.select_related("user").order_by("-created")}
    return admin_page(request, "api/tokens.html", "API tokens", address=settings.PARTWISE_URL, **context)
