"""The admin's page for API tokens."""

from datetime import timedelta

from django import forms
from django.conf import settings
from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from api.models import Token
from api.tokens import MAX_DAYS, create_token, exists
from partwise.forms.confirming import confirm
from partwise.forms.once import secret_for
from partwise.membership import researcher
from partwise.pages import admin_page

# After a double click or a lost response, only the repeat's page is ever seen.
# But a tab that was left open must not give the token to whoever reloads it.
SHOWN_AGAIN = timedelta(minutes=2)


class TokenForm(forms.Form):
    name = forms.CharField(max_length=100, help_text="What it is for, such as “analysis notebook”.")
    days = forms.IntegerField(
        label="Days until it expires",
        min_value=1,
        max_value=MAX_DAYS,
        required=False,
        help_text="Never, if blank.",
    )
    read_only = forms.BooleanField(
        label="Read-only: it can list and download, and change nothing", required=False
    )


@admin.site.admin_view
def tokens(request: HttpRequest) -> HttpResponse:
    user = researcher(request)
    own = Token.objects.all() if user.is_superuser else Token.objects.filter(user=user)
    if "revoke" in request.POST:
        key = request.POST["revoke"]
        _revoke(request, own.filter(token_key=key).first() if key.isalnum() else None)
        return redirect("tokens")
    form = TokenForm(request.POST or None, label_suffix="")
    secret = ""
    if form.is_valid():
        # Shown in this response, since a redirect would have to keep it in a cookie or the session.
        secret = _create(request, form)
        form = TokenForm(label_suffix="")
    context = {
        "form": form,
        "secret": secret,
        "tokens": own.select_related("user").order_by("-created"),
        "address": settings.PARTWISE_URL,
    }
    return admin_page(request, "api/tokens.html", "API tokens", **context)


def _create(request: HttpRequest, form: TokenForm) -> str:
    """The token to show, if any."""
    secret = secret_for(request)
    if secret is None:
        return create_token(researcher(request), **form.cleaned_data)
    if secret.is_new:
        return create_token(researcher(request), secret=secret.value, **form.cleaned_data)
    if not exists(secret.value):
        messages.warning(request, "Its token has been revoked since.")
        return ""
    if secret.age > SHOWN_AGAIN:
        remedy = "If you lost it, revoke it and create another."
        messages.warning(request, f"Its token cannot be shown again. {remedy}")
        return ""
    return secret.value


def _revoke(request: HttpRequest, token: Token | None) -> None:
    if token is None:
        messages.warning(request, "That token is not there. It may have been revoked already.")
        return
    consequence = (
        f"Scripts that use this token of {token.user} stop working at once. "
        "It cannot be brought back."
    )
    confirm(request, f"Revoke the token “{token}”?", consequence, "Revoke the token")
    token.delete()
    messages.success(request, "The token is revoked.")
