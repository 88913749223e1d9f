"""The header of a data card, by which Hugging Face's `load_dataset` reads an unpacked zip."""

import yaml

from results.datasets.manifest import ANSWERS
from results.datasets.models import Dataset
from results.exports.table import Kind

FEATURES: dict[Kind, dict[str, str]] = {
    "text": {"dtype": "string"},
    "integer": {"dtype": "int64"},
    "number": {"dtype": "float64"},
    "boolean": {"dtype": "bool"},
    "list": {"list": "string"},
    "choices": {"list": "string"},
}


def front_matter(dataset: Dataset) -> str:
    """Left to guess, it would take every JSON file for rows, and types from the first rows."""
    features = [{"name": name, **FEATURES[kind]} for name, kind in dataset.kinds.items()]
    files = [{"split": "train", "path": ANSWERS}]
    header = {
        "configs": [{"config_name": "default", "data_files": files}],
        "dataset_info": {"features": features},
    }
    return f"---\n{yaml.safe_dump(header, sort_keys=False, allow_unicode=True)}---\n"
