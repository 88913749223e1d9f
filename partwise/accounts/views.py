from django.contrib.auth import login
from django.contrib.auth.forms import UserCreationForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters

from partwise.accounts import first, throttling
from partwise.errors import Refused
from partwise.pages import admin_page


@never_cache
@sensitive_post_parameters()
def setup(request: HttpRequest, token: str) -> HttpResponse:
    if not first.is_valid(token):
        return redirect("admin:login")
    form: UserCreationForm = UserCreationForm(request.POST if request.method == "POST" else None)
    form.fields["username"].help_text = form.fields["password2"].help_text = ""
    form.fields["password1"].help_text = "At least 8 characters, and not a common one."
    if form.is_valid():
        try:
            first.create(form.save(commit=False))
        except Refused as error:
            form.add_error(None, str(error))
        else:
            login(request, form.instance)
            response = redirect("admin:index")
            throttling.remember_browser(request, response)
            return response
    return admin_page(request, "admin/setup.html", "Create your account", form=form)
