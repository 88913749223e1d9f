import io
import zipfile

import pytest

from results.datasets import content
from results.datasets.files import as_zip
from results.datasets.freezing import freeze
from tests.factories import make_study, simulated_study

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize("labels", ["raw", "majority"])
def test_an_unpacked_download_loads_with_hugging_face(labels, tmp_path, monkeypatch):
    datasets = pytest.importorskip("datasets")
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    dataset = freeze(simulated_study(make_study([2, 3]), capacity=6, paired=1), labels=labels)
    zipfile.ZipFile(io.BytesIO(b"".join(as_zip(dataset)))).extractall(tmp_path / "download")
    loaded = datasets.load_dataset(str(tmp_path / "download"), cache_dir=str(tmp_path / "cache"))
    assert list(loaded["train"]) == list(content.rows(dataset))
