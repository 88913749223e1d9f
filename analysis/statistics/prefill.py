"""The pre-fill experiment: those who saw their previous answer, against those who started blank."""

from collections.abc import Sequence

import pandas as pd

from analysis.contents import Experiment
from analysis.frame import Question
from analysis.statistics import experiments

ARMS = ("prefill", "blank")


def experiment(frame: pd.DataFrame, questions: Sequence[Question]) -> Experiment | None:
    """Neither a progression's first part has a pre-fill, nor a question about the whole text."""
    arms = experiments.randomised(frame, "arm", ARMS, among=frame["_follows"])
    if arms is None:
        return None
    return experiments.how_they_work(arms, [each for each in questions if not each.per_text])
