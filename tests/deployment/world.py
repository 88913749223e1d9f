"""An invented study with something in every table. What must stay private in it holds the word `name`."""

from types import SimpleNamespace

from django.contrib.auth.models import Permission, User

from analysis import reports
from analysis.options import ReportOptions
from annotation import history
from annotation.models import Assignment
from api.tokens import create_token
from corpora import reviewing
from partwise.jobs.models import Job
from recruiting.prolific.models import Action, Hook, Listing, Payment, Payout, Ruling, Submission
from recruiting.team import members
from results.datasets.freezing import freeze
from tests.annotators import Annotator
from tests.factories import make_corpus, make_study, open_first_round
from training.engine.settings import settings_for
from training.models import ModelChunk, Run


def populate(name):
    user = User.objects.create_user(f"researcher-{User.objects.count() + 1}", is_staff=True)
    user.user_permissions.add(Permission.objects.get(codename="pay"))
    texts = [
        {"id": f"{name}-text-{number}", "parts": [f"I saw {name} words, {number}.{part} 語 👩‍🚀" for part in range(3)]}
        for number in range(6)
    ]
    corpus = make_corpus(name=f"{name}-corpus", records=texts, user=user)
    text = reviewing.accept(corpus.texts.order_by("pk").first(), user)
    study = make_study(slug=f"{name}-study", corpus=corpus, user=user)
    round = open_first_round(study, capacity=6)
    for number in range(2):
        person = Annotator(round.entry_url, prolific_id=f"{name}-person-{number}", session_id=f"{name}-visit-{number}")
        person.start().until("feedback")
        person.submit(feedback=f"Some {name} feedback.")
    assignment = Assignment.objects.filter(study=study).earliest("pk")
    history.record(user, study, f"Some {name} history.", assignment)
    dataset = freeze(study, user, name=f"{name}-dataset")
    job = Job.objects.create(title=f"A {name} job", user=user)
    # Prolific's rows and the run are put in directly: making them takes an account and minutes of training.
    Listing.objects.create(round=round, internal_name=f"{name}-listing", workspace="w", remote_id=f"{name}-remote")
    submission = Submission.objects.create(
        round=round, assignment=assignment, remote_id=assignment.session_id, digest=name, status="AWAITING REVIEW"
    )
    payout = Payout.objects.create(round=round, purpose=f"A {name} bonus", by_hand=True, amount=50, cost=67)
    Payment.objects.create(round=round, assignment=assignment, payout=payout, purpose=payout.purpose, amount=50)
    Action.objects.create(round=round, kind="return", state="refused", submission=submission, user=user)
    Ruling.objects.create(assignment=assignment, owed=True)
    settings = settings_for("lstm", {}).model_dump(mode="json")
    run = Run.objects.create(
        study=study, dataset=dataset, dataset_hash=dataset.sha256, recipe="lstm", settings=settings, user=user
    )
    run.folds.create(number=1, job=job)
    ModelChunk.objects.create(run=run, upload="upload", name="weights", data=bytes(range(256)))
    lab = make_study(slug=f"{name}-lab", corpus=corpus, settings=["recruiting=team"], user=user)
    (invitation,) = members.invite(lab, [f"{name}-member"], user)
    return SimpleNamespace(
        prediction=Job.objects.create(
            title=f"A {name} prediction", function="predict", arguments={"run": run.pk}, user=user
        ),
        lab=lab,
        member=invitation.member,
        user=user,
        api_token=create_token(user, f"A {name} token"),
        hook=Hook.objects.create(workspace=f"workspace-{user.pk}", secret=f"{name}-secret"),
        report=reports.store(study, ReportOptions()),
        **{"corpus": corpus, "text": text, "study": study, "round": round, "assignment": assignment, "job": job},
        **{"dataset": dataset, "submission": submission, "payout": payout, "run": run},
    )
