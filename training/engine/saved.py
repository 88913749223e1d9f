"""What lies beside a trained model's weights, and says how to use them."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from partwise.errors import Refused
from training.engine.card import CALIBRATION
from training.engine.examples import Data
from training.engine.families import Settings
from training.engine.outcomes import Notes
from training.engine.questions import Question
from training.engine.scoring.records import Calibration
from training.engine.selecting import named_experiencers
from training.engine.settings import settings_for
from training.engine.texts import Example

MANIFEST = "partwise.json"
# A loaded model: from examples to a row for each of their slots.
RawOutputs = Callable[[list[Example]], np.ndarray]


@dataclass(frozen=True)
class Manifest:
    folder: Path
    settings: Settings
    questions: list[Question]
    # The subject or the writer: whom to follow in a new text that names nobody.
    experiencer: str
    # How to split a new text: a corpus's kind.
    kind: str
    # Whether each part's answers are about whoever speaks in it.
    by_turns: bool
    notes: Notes


def write_manifest(folder: Path, data: Data, settings: Settings, notes: Notes) -> None:
    everyone = (slot.experiencer for example in data.examples for slot in example.slots)
    named = named_experiencers(everyone)
    content = {
        "settings": settings.model_dump(),
        "questions": [asdict(question) for question in data.questions],
        "experiencer": named[0] if named else "writer",
        "kind": data.kind,
        "by_turns": data.by_turns,
        "notes": notes,
    }
    (folder / MANIFEST).write_text(json.dumps(content, indent=2), encoding="utf-8")


def read_manifest(folder: Path) -> Manifest:
    try:
        content = json.loads((folder / MANIFEST).read_bytes())
        return Manifest(
            folder,
            settings_for(content["settings"]["recipe"], content["settings"]),
            [Question(**question) for question in content["questions"]],
            content["experiencer"],
            content["kind"],
            content.get("by_turns", False),
            content["notes"],
        )
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise Refused(
            f"{folder} is not an unpacked Partwise model: its {MANIFEST} is missing or damaged."
        ) from error


def read_calibration(folder: Path) -> dict[str, Calibration]:
    """By question. A model from version 0.1.0 has none."""
    try:
        return json.loads((folder / CALIBRATION).read_bytes())
    except FileNotFoundError:
        return {}
    except ValueError as error:
        raise Refused(f"The model's {CALIBRATION} is damaged. Download it again.") from error
