"""The files of a final model that need the whole run's results: its card and its calibration."""

import json
import textwrap

from training.engine.scoring.records import MEASURES, Results

CARD = "README.md"
CALIBRATION = "calibration.json"
SIMULATED = "**These answers were simulated. The model says nothing about real people.**"
TEMPLATE = """\
---
base_model: {encoder}
pipeline_tag: text-classification
tags: [partwise]
---
# Partwise {recipe} model

It reads a text one part at a time, and predicts what annotators would answer given the text so far.
{origin}

## Use

With Partwise and its `training` extra installed:

    from training.engine import load_model
    model = load_model("THIS_FOLDER")
    print(model.predict("A new text. It has two parts."))

`partwise predict THIS_FOLDER texts.jsonl` does the same for a file. `partwise.json` lists the
questions and classes in the order of the model's outputs.

## Scores

On {test_texts} held-out texts, by models trained in the same way without them.

| | Model | Majority baseline | Between annotators |
|---|---|---|---|
{scores}

{calibration}

## Limits

The model imitates one study's annotators on one kind of text. It does not measure what anybody
feels, and is not fit for decisions about people. The terms of the encoder and of the texts apply
to it.

## Training

{record}
"""


def last_files(results: Results) -> dict[str, bytes]:
    files = {CARD: model_card(results).encode()}
    if "calibration" in results:
        final = {key: each["final"] for key, each in results["calibration"].items()}
        files[CALIBRATION] = json.dumps(final, indent=2).encode()
    return files


def model_card(results: Results) -> str:
    origin = f"It was trained on {results['texts']} texts."
    if results["simulated"]:
        origin += f" {SIMULATED}"
    record = {
        "dataset_hash": results["dataset_hash"],
        "devices": results["devices"],
        "versions": results["versions"],
        "settings": results["settings"],
    }
    return TEMPLATE.format(
        encoder=json.dumps(results["settings"]["encoder"]),
        recipe=results["recipe"],
        origin=origin,
        test_texts=results["test_texts"],
        scores=_score_rows(results),
        calibration=_calibration(results),
        record=textwrap.indent(json.dumps(record, indent=2), "    "),
    )


def _calibration(results: Results) -> str:
    if "calibration" not in results:
        return "The scores of its classes are not calibrated probabilities."
    lines = ["The scores of its classes are probabilities, calibrated on held-out texts."]
    for key, each in results["calibration"].items():
        if each["error"] is not None:
            lines.append(f"The expected calibration error of `{key}` is {each['error']:.3f}.")
    return "\n".join(lines)


def _score_rows(results: Results) -> str:
    lines = []
    for measure, label in MEASURES.items():
        cells = [label]
        for scores in (results["metrics"], results["baseline"], results["human"]):
            value = scores[measure] if scores else None
            cells.append("-" if value is None else f"{value:.3f}")
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)
