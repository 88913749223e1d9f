import pytest

from training.engine.families import MINILM
from training.engine.installed import HOW_TO_INSTALL, torch_is_installed


@pytest.fixture(scope="session")
def minilm():
    """The real tokenizer and weights, downloaded once."""
    if not torch_is_installed():
        pytest.skip(HOW_TO_INSTALL)
    import torch

    from training.engine.encoders import load_encoder

    torch.set_num_threads(1)
    return load_encoder(MINILM)


@pytest.fixture(scope="session")
def small_encoder(minilm, tmp_path_factory):
    """A folder with MiniLM's first two layers, which fine-tune in a third of the time."""
    from transformers import AutoModel

    folder = tmp_path_factory.mktemp("encoder")
    AutoModel.from_pretrained(MINILM, num_hidden_layers=2, local_files_only=True).save_pretrained(folder)
    minilm[0].save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="session")
def tiny_encoder(minilm, tmp_path_factory):
    """Random weights, for tests that need no understanding of the words."""
    from training.engine.checks import agreement, invented

    return invented.write_encoder(tmp_path_factory.mktemp("encoder"), agreement.ENCODER._replace(layers=1, width=24))


@pytest.fixture(scope="session")
def cache(minilm, tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def train(cache, tmp_path):
    """Runs the engine; returns the results and the outcomes. A final model lands in `tmp_path`."""
    from training.engine.examples import prepare
    from training.engine.folds import fold_numbers
    from training.engine.running import train_folds
    from training.engine.scoring.summary import summarise
    from training.engine.settings import settings_for

    def run(rows, codebook, recipe, **changes):
        settings = settings_for(recipe, {"folds": 2, "final_model": False, **changes})
        data = prepare(rows, codebook, settings)
        outcomes = list(train_folds(data, settings, fold_numbers(settings), lambda *_: None, tmp_path, cache))
        return summarise(data, settings, outcomes), outcomes

    return run


@pytest.fixture
def study(db, django_user_model):
    from tests.factories import make_study, simulated_study

    member = django_user_model.objects.create_user("member", is_staff=True)
    return simulated_study(make_study([4, 5, 6] * 3, user=member), capacity=12, paired=1)


@pytest.fixture
def member(study, client):
    client.force_login(study.members.get())
    return client


@pytest.fixture
def work(cache, monkeypatch):
    """Runs the queued jobs here, engine included, which spares each a new process. test_workers.py uses real ones."""
    from partwise.jobs import runner
    from partwise.jobs.models import Job

    def in_this_process(function):
        messages = []
        function(messages.append)
        yield from messages

    def run_jobs(most=None):
        for _ in range(most or 100):
            if job := Job.objects.filter(state="queued").order_by("pk").first():
                runner.run(job.pk)
            else:
                return

    monkeypatch.setattr("training.jobs.in_fresh_process", in_this_process)
    monkeypatch.setattr("training.jobs.cache_folder", lambda: cache)
    monkeypatch.setattr("training.engine.scoring.order.RESAMPLES", 20)
    monkeypatch.setattr(runner, "beat", lambda *_: None)
    return run_jobs
