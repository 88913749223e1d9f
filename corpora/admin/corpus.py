from collections.abc import Sequence
from typing import Any, Protocol

from django import forms
from django.contrib import admin, messages
from django.contrib.auth.models import User
from django.db.models import OuterRef, QuerySet
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html
from django.utils.http import content_disposition_header

from corpora.deleting import delete_corpus, is_used
from corpora.exporting import text_lines
from corpora.models import Corpus, Text
from partwise.bulk import count_of
from partwise.errors import Refused
from partwise.forms.confirming import confirm_leaving
from partwise.forms.stale import MergingAdmin, MergingForm
from partwise.membership import visible


class CorpusForm(MergingForm, forms.ModelForm):
    members = forms.ModelMultipleChoiceField(
        User.objects.filter(is_staff=True).order_by("username"),
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )


class Counted(Protocol):
    """A corpus in the list, with its numbers of texts."""

    pk: int
    needs_review: bool
    total: int
    kept: int
    accepted: int


@admin.register(Corpus)
class CorpusAdmin(MergingAdmin):
    form = CorpusForm
    change_form_template = "corpora/corpus.html"
    change_list_template = "corpora/corpora.html"
    list_display = ["name", "kind", "imported", "usable", "review", "created_at"]
    search_fields = ["name"]
    ordering = ["name"]
    actions = None
    fieldsets = [
        ("Settings", {"fields": ["name", "language", "needs_review", "review_target", "members"]}),
        (
            "Length rule",
            {
                "fields": [("min_parts", "max_parts")],
                "description": "For each text that is accepted or edited.",
            },
        ),
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Corpus]:
        # A join would also count the texts of an import that is under way.
        texts = Text.objects.filter(corpus=OuterRef("pk"))
        return visible(super().get_queryset(request), request.user).annotate(
            total=count_of(texts),
            kept=count_of(texts.filter(status=Text.Status.KEPT)),
            accepted=count_of(texts.filter(status=Text.Status.ACCEPTED)),
        )

    @admin.display(description="Texts", ordering="total")
    def imported(self, corpus: Counted) -> str:
        return f"{corpus.total:,}"

    @admin.display(description="Can be planned")
    def usable(self, corpus: Counted) -> str:
        return f"{corpus.accepted if corpus.needs_review else corpus.accepted + corpus.kept:,}"

    @admin.display(description="Review")
    def review(self, corpus: Counted) -> str:
        if not corpus.kept:
            return "Done"
        url = reverse("admin:corpora_review", args=[corpus.pk])
        return format_html('<a href="{}">{} to read</a>', url, f"{corpus.kept:,}")

    def get_urls(self) -> list[URLPattern]:
        # Every command loads this module, and few need the import pipeline behind these pages.
        from corpora.admin.review import review_page

        view = self.admin_site.admin_view
        return [
            path("<int:pk>/review/", view(review_page), name="corpora_review"),
            path("<int:pk>/review/<int:text_pk>/", view(review_page), name="corpora_review"),
            path("<int:pk>/texts.jsonl", view(self.download), name="corpora_download"),
            *super().get_urls(),
        ]

    def add_view(
        self,
        request: HttpRequest,
        form_url: str = "",
        extra_context: dict[str, Any] | None = None,
    ) -> HttpResponse:
        from corpora.admin.upload import upload_page

        return upload_page(request)

    def save_model(
        self,
        request: HttpRequest,
        obj: Corpus,
        form: CorpusForm,
        change: bool,
    ) -> None:
        confirm_leaving(request, f"the corpus {obj}", form.cleaned_data["members"])
        super().save_model(request, obj, form, change)

    def render_change_form(
        self,
        request: HttpRequest,
        context: dict[str, Any],
        *args: Any,
        **kwargs: Any,
    ) -> HttpResponse:
        corpus = kwargs["obj"]
        context |= {
            "title": corpus.name,
            "subtitle": None,
            "counts": corpus.status_counts(),
            "imports": corpus.imports.select_related("user").order_by("-pk")[:10],
            "show_save_and_add_another": False,
        }
        return super().render_change_form(request, context, *args, **kwargs)

    def get_deleted_objects(
        self,
        objs: Sequence[Corpus] | QuerySet[Corpus],
        request: HttpRequest,
    ) -> tuple[list[str], dict[str, int], set[str], list[str]]:
        """Django's own page would list every text, and name other researchers' studies."""
        (corpus,) = objs
        if is_used(corpus):
            return [], {}, set(), ["The studies that use this corpus"]
        return [str(corpus)], {"texts": corpus.texts.count()}, set(), []

    def delete_view(
        self, request: HttpRequest, object_id: str, extra_context: dict[str, Any] | None = None
    ) -> HttpResponse:
        """Django's own runs in one transaction."""
        try:
            return self._delete_view(request, object_id, extra_context)  # type: ignore[attr-defined]
        except Refused as error:
            messages.error(request, str(error))
            return redirect("admin:corpora_corpus_changelist")

    def delete_model(self, request: HttpRequest, obj: Corpus) -> None:
        delete_corpus(obj)

    def download(self, request: HttpRequest, pk: int) -> StreamingHttpResponse:
        corpus = get_object_or_404(visible(Corpus.objects.all(), request.user), pk=pk)
        disposition = content_disposition_header(True, f"{corpus.name}.jsonl")
        return StreamingHttpResponse(
            text_lines(corpus),
            "application/jsonl",
            headers={"Content-Disposition": disposition},
        )
