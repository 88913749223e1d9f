"""Accounts, which only superusers manage. None is deleted, so the history keeps its names."""

from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.forms import UserChangeForm, UserCreationForm
from django.contrib.auth.models import Group, Permission, User
from django.db.models import Model
from django.http import HttpRequest, HttpResponse

from annotation.members import change_members
from annotation.models import Study
from corpora.models import Corpus
from partwise.forms.confirming import confirm
from partwise.forms.stale import MergingAdmin, MergingForm, Ticks
from partwise.membership import researcher

ACCESS = ("is_superuser", "may_pay", "studies", "corpora")

admin.site.unregister([Group, User])


class Access(MergingForm, forms.ModelForm):
    may_pay = forms.BooleanField(
        required=False, help_text="Sees annotators' IDs and pays them, in their studies."
    )
    studies = forms.ModelMultipleChoiceField(
        Study.objects.order_by("slug"), required=False, widget=forms.CheckboxSelectMultiple
    )
    corpora = forms.ModelMultipleChoiceField(
        Corpus.objects.order_by("name"), required=False, widget=forms.CheckboxSelectMultiple
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        user = self.instance
        if user.pk:
            self.initial["may_pay"] = user.user_permissions.contains(pay_permission())
            self.initial["studies"] = user.studies.all()
            self.initial["corpora"] = user.corpora.all()
        if active := self.fields.get("is_active"):
            active.help_text = (
                "Unticking this ends their logins and revokes their API tokens, for good."
            )


class AddForm(Access, UserCreationForm):
    pass


class ChangeForm(Access, UserChangeForm):
    pass


def pay_permission() -> Permission:
    return Permission.objects.get(content_type__app_label="annotation", codename="pay")


@admin.register(User)
class ResearcherAdmin(MergingAdmin, UserAdmin):
    form = ChangeForm
    add_form = AddForm
    change_list_template = "admin/researchers.html"
    list_display = ["username", "email", "is_active", "is_superuser", "last_login"]
    list_filter = []
    actions = None
    add_fieldsets = (
        (None, {"fields": ["username", "password1", "password2"]}),
        ("Access", {"fields": ACCESS}),
    )
    fieldsets = (
        (None, {"fields": ["username", "password", "email", "is_active"]}),
        ("Access", {"fields": ACCESS}),
    )

    def changelist_view(self, request: HttpRequest, extra_context: object = None) -> HttpResponse:
        return super().changelist_view(request, {"title": "Researchers"})

    def get_readonly_fields(self, request: HttpRequest, obj: User | None = None) -> list[str]:
        # Nobody can lock themselves out, so a superuser always remains.
        return ["is_active", "is_superuser"] if obj == request.user else []

    def save_model(self, request: HttpRequest, obj: User, form: Access, change: bool) -> None:
        if change and "is_active" in form.changed_data and not obj.is_active:
            consequence = "Their logins end, and their API tokens are revoked for good."
            confirm(request, f"Deactivate {obj}?", consequence, "Deactivate the account")
        obj.is_staff = True
        super().save_model(request, obj, form, change)
        if form.cleaned_data["may_pay"]:
            obj.user_permissions.add(pay_permission())
        else:
            obj.user_permissions.remove(pay_permission())

    def save_ticks(self, request: HttpRequest, row: Model, name: str, ticks: Ticks[Any]) -> None:
        if name != "studies":
            super().save_ticks(request, row, name, ticks)
            return
        assert isinstance(row, User)
        # Each study stays locked, so two such pages must take them in the same order.
        for study in sorted(ticks.added | ticks.removed, key=lambda study: study.pk):
            if study in ticks.added:
                change_members(study, researcher(request), added=[row])
            else:
                change_members(study, researcher(request), removed=[row])

    def has_delete_permission(self, request: HttpRequest, obj: User | None = None) -> bool:
        return False
