"""A trained model's folder: safetensors weights, a manifest that says how to use them, and a model card."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from partwise.errors import Refused
from training.engine.examples import Data
from training.engine.questions import Question
from training.engine.settings import Settings, settings_for

MANIFEST = "partwise.json"
CARD = "README.md"


@dataclass(frozen=True)
class Manifest:
    settings: Settings
    questions: list[Question]
    # The subject or the writer: whom to follow in a new text that names nobody.
    experiencer: str
    # How to split a new text: narrative, dialogue or event.
    kind: str
    notes: dict[str, Any]


def write_manifest(folder: Path, data: Data, settings: Settings, notes: Mapping[str, Any]) -> None:
    named = [slot.experiencer for example in data.examples for slot in example.slots if ":" not in slot.experiencer]
    content = {
        "settings": settings.model_dump(),
        "questions": [asdict(question) for question in data.questions],
        "experiencer": max(sorted(set(named)), key=named.count, default="writer"),
        "kind": data.kind,
        "notes": notes,
    }
    (folder / MANIFEST).write_text(json.dumps(content, indent=2), encoding="utf-8")


def read_manifest(folder: Path) -> Manifest:
    try:
        content = json.loads((folder / MANIFEST).read_bytes())
        settings = settings_for(content["settings"]["recipe"], content["settings"])
        questions = [Question(**question) for question in content["questions"]]
        return Manifest(settings, questions, content["experiencer"], content["kind"], content["notes"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise Refused(f"{folder} is not an unpacked Partwise model: its {MANIFEST} is missing or damaged.") from error


def model_card(results: Mapping[str, Any]) -> str:
    """The card of a final model, from `results.summarise` with `dataset_hash` and `settings` added."""
    settings = results["settings"]
    measures = {"macro_f1": "Macro-F1", "micro_f1": "Micro-F1", "accuracy": "Accuracy", "mean_rho": "Mean rho"}
    columns = [results["metrics"], results["baseline"], results["human"] or {}]
    table = [
        f"| {label} | " + " | ".join("-" if c.get(key) is None else f"{c[key]:.3f}" for c in columns) + " |"
        for key, label in measures.items()
    ]
    record = {key: results[key] for key in ("dataset_hash", "devices", "versions", "settings")}
    simulated = "**These answers were simulated. The model says nothing about real people.**" * results["simulated"]
    lines = [
        "---",
        f"base_model: {json.dumps(settings['encoder'])}",
        "pipeline_tag: text-classification",
        "tags: [partwise]",
        "---",
        f"# Partwise {settings['recipe']} model",
        "",
        "It reads a text one part at a time, and predicts what annotators would answer given the text so far.",
        f"It was trained on {results['texts']} texts. {simulated}".strip(),
        "",
        "## Use",
        "",
        "    partwise predict THIS_FOLDER texts.jsonl",
        "",
        f"`{MANIFEST}` lists the questions and classes in the order of the model's outputs.",
        "",
        "## Scores",
        "",
        f"On {results['test_texts']} held-out texts, by models trained in the same way without them.",
        "",
        "| | Model | Majority baseline | Between annotators |",
        "|---|---|---|---|",
        *table,
        "",
        "## Limits",
        "",
        "The model imitates one study's annotators on one kind of text. It does not measure what anybody feels, and",
        "is not fit for decisions about people. The terms of the encoder and of the texts apply to it.",
        "",
        "## Training",
        "",
        *(f"    {line}" for line in json.dumps(record, indent=2).splitlines()),
    ]
    return "\n".join(lines) + "\n"
