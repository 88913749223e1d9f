from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.html import format_html
from django.utils.text import Truncator

from corpora.deleting import without_deleted
from corpora.models import LIST_ORDER, Text
from corpora.parts import direction, part_words
from partwise.membership import visible


@admin.register(Text)
class TextAdmin(admin.ModelAdmin):
    """A list to search. Texts come from imports, and change only in review."""

    change_list_template = "corpora/texts.html"
    list_display = ["id_in_file", "beginning", "length", "status", "reason", "rounded_score"]
    list_filter = [("corpus", admin.RelatedOnlyFieldListFilter), "status"]
    search_fields = ["key", "parts", "reason"]
    ordering = LIST_ORDER
    show_facets = admin.ShowFacets.NEVER
    show_full_result_count = False
    list_per_page = 50

    def get_queryset(self, request: HttpRequest) -> QuerySet[Text]:
        return visible(without_deleted(super().get_queryset(request)), request.user, "corpus")

    @admin.display(description="Id", ordering="key")
    def id_in_file(self, text: Text) -> str:
        return text.key

    @admin.display(description="Text")
    def beginning(self, text: Text) -> str:
        words = Truncator(part_words(text.parts)).chars(110)
        return format_html('<bdi dir="{}">{}</bdi>', direction(words), words)

    @admin.display(description="Parts", ordering="part_count")
    def length(self, text: Text) -> int:
        return text.part_count

    @admin.display(description="Score", ordering="score")
    def rounded_score(self, text: Text) -> str | None:
        return None if text.score is None else f"{text.score:.3f}"

    def change_view(
        self,
        request: HttpRequest,
        object_id: str,
        *args: Any,
        **kwargs: Any,
    ) -> HttpResponse:
        text = self.get_object(request, object_id)
        if text is None:
            raise Http404
        return redirect("admin:corpora_review", text.corpus_id, text.pk)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Text | None = None) -> bool:
        return False
