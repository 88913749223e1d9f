"""Agreement on which words are marked as experiencers."""

import numpy as np
import pandas as pd

from analysis.frame import SPAN
from analysis.statistics.resampling import Estimate, Resampler, estimates


def span_agreement(frame: pd.DataFrame, resampler: Resampler) -> dict[str, Estimate] | None:
    """F1 between every two annotators of a text, for identical spans and for spans that share a character.

    Each marked span is looked for once among the spans of each other annotator. The share found is the pooled F1.
    None if no span was marked.
    """
    marks = frame.drop_duplicates("_progression")[["_text", "_annotator", "experiencer"]].reset_index(drop=True)
    marks["others"] = marks.groupby("_text")["_annotator"].transform("nunique") - 1
    index, names = pd.factorize(marks["experiencer"])
    places = pd.Series(names, dtype=str).str.extract(SPAN).astype(float).to_numpy()
    marks[["part", "start", "end"]] = places[index]
    spans = marks.dropna(subset="start").drop(columns="experiencer").reset_index(names="mark")
    if spans.empty:
        return None
    spans = spans[spans["others"] > 0]

    met = spans.merge(spans, on=["_text", "part"], suffixes=("", "_other"))
    met = met[met["_annotator"] != met["_annotator_other"]]
    matches = {
        "exact": met[(met["start"] == met["start_other"]) & (met["end"] == met["end_other"])],
        "overlap": met[(met["start"] < met["end_other"]) & (met["start_other"] < met["end"])],
    }
    terms = [(spans["_text"].to_numpy(), np.zeros(len(spans), dtype=int), spans["others"].to_numpy())]
    for place, found in enumerate(matches.values(), 1):
        text = found.drop_duplicates(["mark", "_annotator_other"])["_text"].to_numpy()
        terms.append((text, np.full(len(text), place), np.ones(len(text))))
    draws = resampler.draws(terms, 3, lambda sums: sums[1:] / sums[0])
    sizes = np.full(2, len(spans)), np.full(2, spans["_text"].nunique())
    return dict(zip(matches, estimates(draws, *sizes, "marked spans", ""), strict=True))
