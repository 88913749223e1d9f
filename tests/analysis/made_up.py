"""Made-up answers with known properties, as export rows."""

import numpy as np
import pandas as pd

from analysis import frame as frames
from analysis.options import ReportOptions
from analysis.statistics.report import compute

LABELS = ["joy", "fear", "anger", "neutral"]


def choice(key="emotion", options=LABELS, kind="single"):
    return {"key": key, "type": kind, "label": key, "options": [{"key": o, "label": o.title()} for o in options]}


def scale(key="effort", low=1, high=5):
    return {"key": key, "type": "scale", "label": key, "min": low, "max": high}


def row(text, part, annotator, **values):
    return {"text_id": str(text), "part": part, "annotator": str(annotator), "experiencer": "writer", **values}


def progression(text, annotator, key, values, **rest):
    return [row(text, part, annotator, **{key: value}, **rest) for part, value in enumerate(values, 1)]


def by_annotator(key, table):
    """Rows from a table of annotators by one-part texts, with None for no answer."""
    return [
        row(text, 1, annotator, **{key: value})
        for annotator, values in enumerate(table)
        for text, value in enumerate(values)
        if value is not None
    ]


def prepared(rows, codebook, merge=None):
    questions = frames.questions_of(codebook, merge)
    return frames.build([pd.DataFrame(rows)], questions), questions


def report_of(rows, codebook, merge=None, resamples=0, **options):
    return compute(*prepared(rows, codebook, merge), resamples=resamples, **options)


def crowd(seed, texts=12, annotators=3, parts=4, missing=0.15):
    """Annotators who mostly see the same thing, and sometimes skip a question."""
    random = np.random.default_rng(seed)
    rows = []
    for text in range(texts):
        truth, level = random.integers(len(LABELS), size=parts), random.integers(1, 6, size=parts)
        for annotator in range(annotators):
            sure = int(random.integers(5))
            for part in range(parts):
                label = LABELS[truth[part] if random.random() < 0.6 else random.integers(len(LABELS))]
                values = {
                    "emotion": label,
                    "effort": int(np.clip(level[part] + random.integers(-1, 2), 1, 5)),
                    "tags": sorted({label, LABELS[random.integers(len(LABELS))]}),
                }
                kept = {key: value for key, value in values.items() if random.random() >= missing}
                rows.append(row(text, part + 1, annotator, confidence=sure, **kept))
    return rows


CROWD = [choice(), scale(), choice("tags", kind="multiple")]


def slider(key="suspense", low=0, high=100):
    return scale(key, low, high) | {"type": "slider"}


def per_text(entry):
    return entry | {"per": "text"}


def whole_report(rows, codebook, resamples=0):
    """With what a study adds to the statistics, so that it can be shown."""
    return report_of(rows, codebook, resamples=resamples) | {
        "study": {
            **{
                "slug": "made-up",
                "title": "Made up",
                "simulated": False,
                "kind": "narrative",
                "recruiting": "prolific",
            },
            **{"sources": {"annotator": 10}, "currency": "GBP", "rewards": [{"reward": 300, "minutes": 20}]},
        },
        "costs": None,
        "created_at": "2026-01-01T00:00:00+00:00",
        "options": ReportOptions(labels="raw", resamples=resamples).as_stored(),
        "assignments_left_out": {},
    }
