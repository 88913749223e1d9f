"""The corpus and the study that the x-enVENT release brings with it."""

from django.contrib.auth.models import User

from annotation.models import Study
from annotation.protocols.loading import preset, with_settings
from annotation.studies import create_study
from corpora.models import Corpus, Text
from corpora.preparing import content_digest
from partwise.errors import Refused
from partwise.membership import visible
from results.importing.xenvent import Event


def new_study(slug: str, user: User | None) -> Study:
    defaults = {"kind": Corpus.Kind.EVENT}
    corpus, created = Corpus.objects.get_or_create(name=slug[:100], defaults=defaults)
    if not created:
        raise Refused(
            f"The name '{slug}' is taken. Choose another for the new study and its corpus."
        )
    if user:
        corpus.members.add(user)
    # The paper's eight classes are those of every published figure.
    return create_study(slug, corpus, with_settings(preset("events"), ["merge=paper"]), user)


def add_texts(corpus: Corpus, events: list[Event], user: User | None) -> None:
    """Exactly as the release has them: cleaning a text would move its offsets."""
    if corpus.kind != Corpus.Kind.EVENT:
        raise Refused(
            f"x-enVENT holds events, and this study's texts are {corpus.kind}s. "
            "Name a new study instead."
        )
    stored = set(corpus.texts.values_list("key", flat=True))
    new = {event.id: event for event in events if event.id not in stored}
    if new and user and not visible(Corpus.objects.filter(pk=corpus.pk), user).exists():
        raise Refused(
            f"You are not a member of the corpus {corpus}, so you cannot add texts to it."
        )
    Text.objects.bulk_create(
        Text(
            corpus=corpus,
            key=event.id,
            parts=[event.text],
            part_count=1,
            metadata=event.metadata,
            file="x-enVENT",
            digest=content_digest([event.text]),
        )
        for event in new.values()
    )
