import django_filters
from django.db.models import OuterRef, QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from api.base import MemberViewSet, NameFilter, ReasonSerializer, validated
from corpora import reviewing
from corpora.deleting import without_deleted
from corpora.models import Corpus, Text
from corpora.parts import part_text, speakers_of
from partwise.bulk import count_of
from partwise.membership import researcher, visible
from partwise.searching import named


class CorpusSerializer(serializers.ModelSerializer):
    texts = serializers.IntegerField(
        source="text_count",
        help_text="How many, dropped and rejected ones included.",
    )

    class Meta:
        model = Corpus
        fields = ["id", "name", "kind", "language", "needs_review", "texts", "created_at"]


class CorpusDetailSerializer(CorpusSerializer):
    status_counts = serializers.DictField(child=serializers.IntegerField())

    class Meta(CorpusSerializer.Meta):
        fields = [*CorpusSerializer.Meta.fields, "status_counts"]


class CorpusFilter(django_filters.FilterSet):
    name = NameFilter()
    kind = django_filters.ChoiceFilter(choices=Corpus.Kind.choices)


class CorpusViewSet(MemberViewSet):
    """Collections of texts. A POST to `imports/` creates one."""

    queryset = Corpus.objects.annotate(
        text_count=count_of(Text.objects.filter(corpus=OuterRef("pk"))),
    )
    serializer_class = CorpusSerializer
    detail_serializer_class = CorpusDetailSerializer
    filterset_class = CorpusFilter


class TextSerializer(serializers.ModelSerializer):
    corpus = serializers.CharField(source="corpus.name")
    text_id = serializers.CharField(source="key", help_text="The id that it was imported with.")
    parts = serializers.SerializerMethodField()
    speakers = serializers.SerializerMethodField(help_text="Each turn's, in a conversation.")

    class Meta:
        model = Text
        fields = [
            "id",
            "corpus",
            "text_id",
            "parts",
            "speakers",
            "status",
            "reason",
            "score",
            "experiencers",
            "metadata",
            "frozen",
        ]

    def get_parts(self, text: Text) -> list[str]:
        return list(map(part_text, text.parts))

    def get_speakers(self, text: Text) -> list[str]:
        return speakers_of(text.parts) if text.corpus.kind == Corpus.Kind.CONVERSATION else []


class TextFilter(django_filters.FilterSet):
    corpus = django_filters.CharFilter(method="in_corpus", help_text="Its name.")
    text_id = NameFilter("key")
    status = django_filters.ChoiceFilter(choices=Text.Status.choices)

    def in_corpus(self, texts: QuerySet[Text], name: str, value: str) -> QuerySet[Text]:
        corpora = named(visible(Corpus.objects.all(), self.request.user), "name", value)
        return texts.filter(corpus__in=list(corpora.values_list("pk", flat=True)))


class TextViewSet(MemberViewSet):
    """Texts, split into the parts that annotators see."""

    queryset = without_deleted(Text.objects.defer("original").prefetch_related("corpus"))
    serializer_class = TextSerializer
    filterset_class = TextFilter
    through = "corpus"

    @extend_schema(request=None)
    @action(["POST"], detail=True)
    def accept(self, request: Request, pk: str) -> Response:
        """Accept a text, as in the review queue."""
        reviewing.accept(self.get_object(), researcher(request))
        return self.retrieve(request)

    @extend_schema(request=ReasonSerializer)
    @action(["POST"], detail=True)
    def reject(self, request: Request, pk: str) -> Response:
        """Keep a text out of plans."""
        text, reason = self.get_object(), validated(ReasonSerializer, request.data)["reason"]
        reviewing.reject(text, reason, researcher(request))
        return self.retrieve(request)
