"""A page that has gone stale must not undo what someone else did meanwhile."""

from functools import cached_property
from typing import Any, Generic, NamedTuple, TypeVar

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.utils import unquote
from django.core import signing
from django.db import transaction
from django.db.models import Model
from django.http import HttpRequest, HttpResponse, QueryDict
from django.utils.html import format_html

from partwise.errors import Refused

SHOWN = "_shown"
# The values of each field, as a browser would send them.
Values = dict[str, list[str]]
M = TypeVar("M", bound=Model)


class Ticks(NamedTuple, Generic[M]):
    added: set[M]
    removed: set[M]


def refuse_if_changed(request: HttpRequest, field: str, now: str, refusal: str) -> None:
    """For a button. The hidden `field` holds the state that the page showed."""
    if request.POST.get(field, now) != now:
        raise Refused(refusal)


class MergingForm(forms.BaseForm):
    """Applies only what was changed on the page, on top of what is stored now.

    `initial` must hold the stored values, and the page must include `form.shown`. Ticks are merged
    one by one. A field that both sides changed is an error once, and is replaced by a second save.
    """

    @cached_property
    def stored(self) -> Values:
        return {
            name: _as_sent(field.prepare_value(self[name].initial))
            for name, field in self.fields.items()
            if not field.disabled
        }

    def shown(self) -> str:
        packed = signing.dumps(self.stored, salt=SHOWN)
        return format_html('<input type="hidden" name="{}" value="{}">', SHOWN, packed)

    def full_clean(self) -> None:
        # The labels of the fields in which someone else's change was kept.
        self.kept: list[str] = []
        clashes = self._merge() if self.is_bound and SHOWN in self.data else []
        super().full_clean()
        for name in clashes:
            theirs = "".join(self.stored[name])
            clash = f"Someone else has changed this to “{theirs}”. Save again to replace that."
            self.add_error(name, clash)

    def _merge(self) -> list[str]:
        """Rewrites the form's data, and returns the fields that cannot be merged."""
        try:
            shown: Values = signing.loads(self.data[SHOWN], salt=SHOWN)
        except signing.BadSignature:
            shown = {}
        clashes = []
        merged = QueryDict(mutable=True)
        merged.update(self.data)
        for name, theirs in self.stored.items():
            field = self.fields[name]
            before = shown.get(name, [])
            mine = _as_sent(field.widget.value_from_datadict(self.data, self.files, name))
            if theirs in (before, mine):
                continue
            if mine == before or getattr(field.widget, "allow_multiple_selected", False):
                added = set(mine) - set(before)
                removed = set(before) - set(mine)
                merged.setlist(name, sorted((set(theirs) | added) - removed))
                self.kept.append(str(self[name].label).lower())
            else:
                clashes.append(name)
        self.data = merged
        return clashes

    def ticks(self, name: str) -> Ticks[Any]:
        """Apply these and not the whole list, to spare a row that another page is changing now."""
        field = self.fields[name]
        assert isinstance(field, forms.ModelMultipleChoiceField) and field.queryset is not None
        before = set(field.queryset.filter(pk__in=self.stored[name]))
        after = set(self.cleaned_data[name])
        return Ticks(added=after - before, removed=before - after)

    def say_what_was_kept(self, request: HttpRequest) -> None:
        if self.kept:
            change = f"While the page was open, someone else changed: {', '.join(self.kept)}."
            messages.warning(request, f"{change} That is kept too.")


def _as_sent(value: object) -> list[str]:
    if isinstance(value, bool):
        return ["on"] if value else []
    if isinstance(value, list):
        return sorted(map(str, value))
    return [] if value in (None, "") else [str(value)]


class MergingAdmin(admin.ModelAdmin):
    """For every model that the admin edits. Its `form` is a MergingForm, and it has no inlines."""

    def changeform_view(
        self, request: HttpRequest, object_id: str | None = None, *args: Any, **kwargs: Any
    ) -> HttpResponse:
        if request.method != "POST" or object_id is None:
            return super().changeform_view(request, object_id, *args, **kwargs)
        with transaction.atomic():
            # Saving writes every column, so the row must not change after it is read.
            if row := self.get_object(request, unquote(object_id)):
                self.model.objects.select_for_update(no_key=True).filter(pk=row.pk).first()
            return super().changeform_view(request, object_id, *args, **kwargs)

    def save_related(self, request: HttpRequest, form: Any, formsets: object, change: bool) -> None:
        for name, field in form.fields.items():
            if isinstance(field, forms.ModelMultipleChoiceField):
                self.save_ticks(request, form.instance, name, form.ticks(name))
        form.say_what_was_kept(request)

    def save_ticks(self, request: HttpRequest, row: Model, name: str, ticks: Ticks[Any]) -> None:
        related = getattr(row, name)
        related.add(*ticks.added)
        related.remove(*ticks.removed)
