"""The experiment on what is revealed: do hindsight (`whole`) or context (`part`) change labels?"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis import frame as frames
from analysis.contents import Contrast, Finding, RevealComparison, RevealExperiment
from analysis.frame import Question
from analysis.statistics import experiments
from analysis.statistics.estimates import LEVEL
from analysis.statistics.experiments import Arms

AGAINST_THE_METHOD = [("whole", "so_far"), ("part", "so_far")]
WITHOUT_THE_METHOD = ("whole", "part")


def experiment(frame: pd.DataFrame, questions: Sequence[Question]) -> RevealExperiment | None:
    """None unless a round has answers in two arms."""
    found = [experiments.randomised(frame, "_reveal", names) for names in AGAINST_THE_METHOD]
    if not all(found):
        found.append(experiments.randomised(frame, "_reveal", WITHOUT_THE_METHOD))
    if not any(found) or not questions:
        return None
    comparisons = [_comparison(arms, questions) for arms in found if arms]
    _judge(comparisons, questions[0])
    return {"question": questions[0].key, "comparisons": comparisons}


def _comparison(arms: Arms, questions: Sequence[Question]) -> RevealComparison:
    frame = arms.frame
    labels: dict[str, dict[str, Contrast]] = {}
    ratings = {}
    for question in questions:
        if question.is_rating:
            ratings[question.key] = arms.compare_means(frame[question.key].to_numpy(), "answers")
            continue
        chosen, answered = frames.chosen(frame, question)
        labels[question.key] = {
            label: arms.compare_means(np.where(answered, holds, np.nan), "answers")
            for label, holds in zip(question.classes, chosen.T, strict=True)
        }
    arm, against = arms.rows
    return {
        "arm": arm,
        "against": against,
        "labels": labels,
        "ratings": ratings,
        **experiments.how_they_work(arms, questions),
        "findings": None,
    }


def _judge(comparisons: Sequence[RevealComparison], question: Question) -> None:
    """Fill in the findings, on one question that was fixed beforehand.

    The 5% risk of any false finding is divided equally among the measures of all comparisons, and
    the labels' share again among the labels (Bonferroni).
    """
    tested = [_tests(comparison, question) for comparison in comparisons]
    measures = sum(len({test["measure"] for test in tests}) for tests in tested)
    for comparison, tests in zip(comparisons, tested, strict=True):
        corrected = [test | {"p": test["p"] * measures} for test in tests]
        if tests:
            comparison["findings"] = [test for test in corrected if test["p"] < 1 - LEVEL]


def _tests(comparison: RevealComparison, question: Question) -> list[Finding]:
    tests: list[Finding] = []
    for label, contrast in comparison["labels"].get(question.key, {}).items():
        if (p := contrast["difference"]["p"]) is not None:
            tests.append({"measure": "labels", "label": label, "p": p})
    # Of one choice between two labels, the one's test is the other's.
    labels = 1 if len(tests) == 2 and not question.is_multiple else len(tests)
    for test in tests:
        test["p"] *= labels

    others = {
        "ratings": comparison["ratings"],
        "change_rate": comparison["change_rate"],
        "alpha": comparison["alpha"],
    }
    for measure, by_question in others.items():
        if question.key in by_question:
            p = by_question[question.key]["difference"]["p"]
            if p is not None:
                tests.append({"measure": measure, "label": None, "p": p})
    return tests
