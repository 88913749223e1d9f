"""The admin's page for API tokens."""

from datetime import timedelta

from django import forms
from django.conf import settings
from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from annotation.admin.pages import admin_page
from api.models import Token
from api.tokens import MAX_DAYS, create_token, exists
from partwise.forms.confirming import confirm
from partwise.forms.once import secret_for

# After a double click or a lost response, only the repeat's page is ever seen.
# But a tab that was left open must not give the token to whoever reloads it.
SHOWN_AGAIN = timedelta(minutes=2)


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
        key = request.POST["revoke"]
        _revoke(request, own.filter(token_key=key).first() if key.isalnum() else None)
        return redirect("tokens")
    form, secret = TokenForm(request.POST or None, label_suffix=""), ""
    if form.is_valid():
        # Shown in this response, since a redirect would have to keep it in a cookie or the session.
        secret, form = _create(request, form), TokenForm(label_suffix="")
    context = {"form": form, "secret": secret, "tokens": own.select_related("user").order_by("-created")}
    return admin_page(request, "api/tokens.html", "API tokens", address=settings.PARTWISE_URL, **context)


def _create(request: HttpRequest, form: TokenForm) -> str:
    """The token to show, if any."""
    secret = secret_for(request)
    if secret is None:
        return create_token(request.user, **form.cleaned_data)
    if secret.is_new:
        return create_token(request.user, secret=secret.value, **form.cleaned_data)
    if not exists(secret.value):
        messages.warning(request, "Its token has been revoked since.")
    elif secret.age > SHOWN_AGAIN:
        messages.warning(request, "Its token cannot be shown again. If you lost it, revoke it and create another.")
    else:
        return secret.value
    return ""


def _revoke(request: HttpRequest, token: Token | None) -> None:
    if token is None:
        messages.warning(request, "That token is not there. It may have been revoked already.")
        return
    consequence = f"Scripts that use this token of {token.user} stop working at once. It cannot be brought back."
    confirm(request, f"Revoke the token “{token}”?", consequence, "Revoke the token")
    token.delete()
    messages.success(request, "The token is revoked.")
