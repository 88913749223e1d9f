"""Accounts, which only superusers manage. They are deactivated, never deleted, so the history keeps its names."""

from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.forms import UserChangeForm, UserCreationForm
from django.contrib.auth.models import Group, Permission, User
from django.http import HttpRequest, HttpResponse

from annotation.models import Study
from corpora.models import Corpus
from partwise.forms.confirming import confirm
from partwise.forms.stale import MergingAdmin, MergingForm

admin.site.unregister([Group, User])


class Access(MergingForm, forms.ModelForm):
    may_pay = forms.BooleanField(required=False, help_text="Sees annotators' IDs and pays them, in their studies.")
    studies = forms.ModelMultipleChoiceField(
        Study.objects.order_by("slug"), required=False, widget=forms.CheckboxSelectMultiple
    )
    corpora = forms.ModelMultipleChoiceField(
        Corpus.objects.order_by("name"), required=False, widget=forms.CheckboxSelectMultiple
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if (user := self.instance).pk:
            may_pay = user.user_permissions.contains(pay_permission())
            self.initial.update(may_pay=may_pay, studies=user.studies.all(), corpora=user.corpora.all())
        if active := self.fields.get("is_active"):
            active.help_text = "Unticking this ends their logins and revokes their API tokens, for good."


class AddForm(Access, UserCreationForm):
    pass


class ChangeForm(Access, UserChangeForm):
    pass


def pay_permission() -> Permission:
    return Permission.objects.get(content_type__app_label="annotation", codename="pay")


@admin.register(User)
class ResearcherAdmin(MergingAdmin, UserAdmin):
    form, add_form = ChangeForm, AddForm
    change_list_template = "admin/researchers.html"
    list_display = ["username", "email", "is_active", "is_superuser", "last_login"]
    list_filter = []
    actions = None
    access: Any = ("Access", {"fields": ["is_superuser", "may_pay", "studies", "corpora"]})
    add_fieldsets = ((None, {"fields": ["username", "password1", "password2"]}), access)
    fieldsets = ((None, {"fields": ["username", "password", "email", "is_active"]}), access)

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return super().changelist_view(request, {"title": "Researchers"})

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        # Nobody can lock themselves out, so a superuser always remains.
        return ["is_active", "is_superuser"] if obj == request.user else []

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        if change and "is_active" in form.changed_data and not obj.is_active:
            consequence = "Their logins end, and their API tokens are revoked for good."
            confirm(request, f"Deactivate {obj}?", consequence, "Deactivate the account")
        obj.is_staff = True
        super().save_model(request, obj, form, change)
        (obj.user_permissions.add if form.cleaned_data["may_pay"] else obj.user_permissions.remove)(pay_permission())

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False
