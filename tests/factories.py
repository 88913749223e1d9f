"""Small studies, made through the product's own functions."""

import json
from itertools import cycle

from annotation import studies
from annotation.planning import plans, rounds
from annotation.protocols.loading import preset, with_settings
from annotation.work.simulation import simulate
from corpora.importing import import_texts
from corpora.models import Corpus
from corpora.readers.files import Source

KINDS = {"conversations": "conversation", "dreams": "narrative", "dialogues": "dialogue", "events": "event"}


def marker(text, part):
    return f"T{text}P{part}X"


def marked_texts(lengths, kind="narrative"):
    """Texts t0, t1, ... whose every part holds its own marker, so that a page shows which parts it reveals."""
    for number, length in enumerate(lengths):
        parts = [f"{marker(number, part)} My sister saw the old house." for part in range(1, length + 1)]
        if kind == "dialogue":
            turns = [turn for part in parts for turn in [("agent", "How can I help?"), ("customer", part)]]
            yield {"id": f"t{number}", "messages": [{"speaker": who, "text": text} for who, text in turns]}
        elif kind == "conversation":
            turns = zip(cycle(["Ann", "Ben"]), parts)
            yield {"id": f"t{number}", "messages": [{"speaker": who, "text": text} for who, text in turns]}
        else:
            yield {"id": f"t{number}", "parts": parts}


def make_corpus(lengths=(4, 4, 4), kind="narrative", name=None, records=None, user=None):
    lines = "\n".join(map(json.dumps, records or marked_texts(lengths, kind)))
    name = name or f"corpus-{Corpus.objects.count() + 1}"
    return import_texts([Source("texts.jsonl", lines.encode())], name, kind, user=user).corpus


def make_study(lengths=(4, 4, 4), protocol="dreams", settings=(), slug="study", corpus=None, user=None):
    """`protocol` is a preset's name or YAML. The reading time is off unless `settings` set it."""
    corpus = corpus or make_corpus(lengths, KINDS.get(protocol, "narrative"), user=user)
    source = with_settings(preset(protocol) if protocol in KINDS else protocol, ["reading_seconds=0", *settings])
    return studies.create_study(slug, corpus, source, user)


def open_first_round(study=None, **options):
    round = plans.make_plan(study or make_study(), plans.Options(**options))[0].round
    rounds.open_round(round)
    return round


def simulated_study(study=None, prefill_effect=0, **options):
    study = study or make_study([4, 5, 6] * 4)
    plans.make_plan(study, plans.Options(**options))
    simulate(study, prefill_effect=prefill_effect)
    study.refresh_from_db()
    return study
