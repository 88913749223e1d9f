"""A trained model's manifest, which lies beside its weights and says how to use them."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from partwise.errors import Refused

from training.engine.examples import Data
from training.engine.families import Settings
from training.engine.outcomes import Notes
from training.engine.questions import Question
from training.engine.selecting import named_experiencers
from training.engine.settings import settings_for

MANIFEST = "partwise.json"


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
