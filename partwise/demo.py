"""What `partwise demo` shows: studies on invented texts, and an account to look at them with."""

import secrets
from itertools import count
from pathlib import Path

from django.contrib.auth.models import User
from django.db import transaction

from analysis import reports
from analysis.options import ReportOptions
from annotation.models import Round, Study
from annotation.planning.plans import Options, make_plan
from annotation.planning.rounds import open_round
from annotation.protocols.loading import preset, with_settings
from annotation.studies import create_study
from annotation.work.seats import has_free_seat
from annotation.work.simulation import simulate
from corpora.importing import import_texts
from corpora.models import Corpus

SAMPLES = Path(__file__).parent / "samples"
KINDS = {"dreams": "narrative", "dialogues": "dialogue", "events": "event"}
SIMULATED = "simulated-dreams"


def sample_corpus(name: str) -> Corpus:
    found = Corpus.objects.filter(name=f"invented-{name}").first()
    if found is None:
        found = import_texts([SAMPLES / f"{name}.jsonl"], f"invented-{name}", KINDS[name]).corpus
        found.texts.update(experiencers=[])  # Marking them is left to whoever tries the demo.
    return found


@transaction.atomic
def annotator_link(name: str) -> str:
    """A link with a made-up Prolific ID. Once earlier demos have used up the seats, a new study starts."""
    rounds = Round.objects.filter(study__corpus__name=f"invented-{name}", status="open", study__slug__startswith=name)
    round = next(filter(has_free_seat, rounds), None)
    if round is None:
        slugs = (f"{name}-{number}" if number > 1 else name for number in count(1))
        slug = next(slug for slug in slugs if not Study.objects.filter(slug=slug).exists())
        study = create_study(slug, sample_corpus(name), with_settings(preset(name), ["reading_seconds=5"]))
        round = make_plan(study, Options(capacity=3 if name == "events" else None))[0].round
        open_round(round)
    return f"{round.entry_url}?PROLIFIC_PID={secrets.token_hex(12)}&STUDY_ID=demo&SESSION_ID={secrets.token_hex(12)}"


@transaction.atomic
def simulated_study() -> Study:
    study = Study.objects.filter(slug=SIMULATED).first()
    if study is None:
        study = create_study(SIMULATED, sample_corpus("dreams"), with_settings(preset("dreams"), ["prefill=random"]))
        make_plan(study, Options(capacity=12, paired=6, annotators=3))
        simulate(study, prefill_effect=0.2)
        study.refresh_from_db()
        reports.store(study, ReportOptions())
    return study


def admin_password() -> str:
    """A new one at each start, since only its hash is stored."""
    password = secrets.token_urlsafe(12)
    admin, _ = User.objects.get_or_create(username="admin", defaults={"is_staff": True, "is_superuser": True})
    admin.set_password(password)
    admin.save()
    return password
