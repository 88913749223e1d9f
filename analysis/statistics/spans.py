"""Agreement on which words are marked as experiencers."""

import numpy as np
import pandas as pd

from analysis.contents import SpanAgreement
from analysis.statistics.resampling import Resampler, Term, estimates

SPAN = r"^p(\d+):(\d+)-(\d+)$"


def span_agreement(frame: pd.DataFrame, resampler: Resampler) -> SpanAgreement | None:
    """F1 between every two annotators of a text, for identical and for overlapping spans.

    Each marked span is looked for once among the spans of each other annotator. The share found is
    the pooled F1. None if no span was marked.
    """
    spans = _marked(frame)
    if spans.empty:
        return None
    spans = spans[spans["others"] > 0]

    met = spans.merge(spans, on=["_text", "part"], suffixes=("", "_other"))
    met = met[met["_annotator"] != met["_annotator_other"]]
    are_identical = (met["start"] == met["start_other"]) & (met["end"] == met["end_other"])
    overlap = (met["start"] < met["end_other"]) & (met["start_other"] < met["end"])

    looked_for = (spans["_text"].to_numpy(), np.full(len(spans), 0), spans["others"].to_numpy())
    terms = [looked_for, _found(met[are_identical], 1), _found(met[overlap], 2)]
    draws = resampler.draws(terms, 3, lambda sums: sums[1:] / sums[0])
    n, texts = np.full(2, len(spans)), np.full(2, spans["_text"].nunique())
    exact, overlapping = estimates(draws, n, texts, "marked spans", "")
    return {"exact": exact, "overlap": overlapping}


def _marked(frame: pd.DataFrame) -> pd.DataFrame:
    """A row for each span that someone marked, with the number of the text's other annotators."""
    marks = frame.drop_duplicates("_progression")[["_text", "_annotator", "experiencer"]]
    marks = marks.reset_index(drop=True)
    marks["others"] = marks.groupby("_text")["_annotator"].transform("nunique") - 1
    index, names = pd.factorize(marks["experiencer"])
    places = pd.Series(names, dtype=str).str.extract(SPAN).astype(float).to_numpy()
    marks[["part", "start", "end"]] = places[index]
    return marks.dropna(subset="start").drop(columns="experiencer").reset_index(names="mark")


def _found(matches: pd.DataFrame, place: int) -> Term:
    """A span that matches several of one other annotator's is found once."""
    text = matches.drop_duplicates(["mark", "_annotator_other"])["_text"].to_numpy()
    return text, np.full(len(text), place), np.ones(len(text))
