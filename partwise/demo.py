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
from recruiting.team import members

SAMPLES = Path(__file__).parent / "samples"
KINDS = {
    "dreams": "narrative",
    "dialogues": "dialogue",
    "events": "event",
    "conversations": "conversation",
}
SIMULATED = "simulated-dreams"


def sample_corpus(name: str) -> Corpus:
    found = Corpus.objects.filter(name=f"invented-{name}").first()
    if found is None:
        found = import_texts([SAMPLES / f"{name}.jsonl"], f"invented-{name}", KINDS[name]).corpus
        found.texts.update(experiencers=[])  # Marking them is left to whoever tries the demo.
    return found


def round_with_room(name: str, sample: str, settings: list[str], options: Options) -> Round:
    """Once earlier demos have used up the seats, a new study starts."""
    studies = Study.objects.filter(corpus__name=f"invented-{sample}", slug__startswith=name)
    rounds = Round.objects.filter(study__in=studies, status=Round.Status.OPEN)
    if round := next(filter(has_free_seat, rounds), None):
        return round
    slugs = (f"{name}-{number}" if number > 1 else name for number in count(1))
    slug = next(slug for slug in slugs if not Study.objects.filter(slug=slug).exists())
    protocol = with_settings(preset(sample), ["reading_seconds=5", *settings])
    round = make_plan(create_study(slug, sample_corpus(sample), protocol), options)[0].round
    open_round(round)
    return round


@transaction.atomic
def annotator_link(name: str) -> str:
    """A link with a made-up Prolific ID."""
    round = round_with_room(name, name, [], Options(capacity=3 if name == "events" else None))
    person, session = secrets.token_hex(12), secrets.token_hex(12)
    return f"{round.entry_url}?PROLIFIC_PID={person}&STUDY_ID=demo&SESSION_ID={session}"


@transaction.atomic
def team_link() -> str:
    """A new member at each start. The batches are short, so that the next one is soon reached."""
    options = Options(capacity=10, annotators=2)
    study = round_with_room("team", "dreams", ["recruiting=team"], options).study
    (invitation,) = members.invite(study, [f"Guest {study.annotators.count() + 1}"])
    return invitation.member.link


@transaction.atomic
def simulated_study() -> Study:
    study = Study.objects.filter(slug=SIMULATED).first()
    if study is None:
        protocol = with_settings(preset("dreams"), ["prefill=random"])
        study = create_study(SIMULATED, sample_corpus("dreams"), protocol)
        make_plan(study, Options(capacity=12, paired=6, annotators=3))
        simulate(study, prefill_effect=0.2)
        study.refresh_from_db()
        reports.store(study, ReportOptions())
    return study


def admin_password() -> str:
    """A new one at each start, since only its hash is stored."""
    password = secrets.token_urlsafe(12)
    admin, _ = User.objects.get_or_create(
        username="admin", defaults={"is_staff": True, "is_superuser": True}
    )
    admin.set_password(password)
    admin.save()
    return password
