import pytest

from corpora.readers.files import Source
from partwise.jobs import runner
from partwise.jobs.models import Job
from results.importing.annotations import import_annotations
from tests.factories import make_study

ANSWERS = """text_id,part,annotator,emotion,effort,confidence
t0,1,ann,joy,1,4
t0,2,ann,fear,2,4
t0,1,<b>bo,joy,2,1
t0,2,<b>bo,anger,5,1
t1,1,ann,relief,3,2
"""


@pytest.fixture
def member(django_user_model):
    return django_user_model.objects.create_user("ada", password="secret", is_staff=True)


@pytest.fixture
def study(member):
    """Two annotators, who agree at the first part of t0 and differ at its second."""
    make_study([2, 1], user=member)
    return import_annotations(Source("answers.csv", ANSWERS.encode()), "study").study


@pytest.fixture
def run_jobs():
    def run():
        for job in Job.objects.filter(state="queued"):
            runner.run(job.pk)

    return run
