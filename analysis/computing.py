"""A study's report, computed from its answers. Importing this module loads pandas."""

from collections.abc import Iterator

import pandas as pd
from django.utils import timezone

from analysis import circumstances, frame
from analysis.contents import Contents
from analysis.options import MARKED, ReportOptions
from analysis.statistics.report import compute
from annotation.models import Study
from partwise.progress import Progress
from results.exports.choices import Export

# Of the progress bar, in percent.
READING = 45


def contents(study: Study, options: ReportOptions, answers: int, progress: Progress) -> Contents:
    """`options` are settled, and `answers` is about how many will be read."""
    protocol = study.protocol
    export = Export(study, labels=options.labels)
    questions = frame.questions_of(protocol.codebook(), options.merge)
    # With some experiencers left out, an annotator who marked none of the others would vanish from
    # the comparison of spans.
    is_everything = not options.experiencer and options.labels == "raw"

    def computed(share: float, step: str) -> None:
        progress(READING + int((100 - READING) * share), 100, step)

    tables = _tables(export, options.experiencer, answers, progress)
    statistics = compute(
        frame.build(tables, questions, speakers=protocol.is_by_turns),
        questions,
        resamples=options.resamples,
        seed=options.seed,
        width=options.width,
        with_spans=protocol.experiencers == "marked" and is_everything,
        # Other labels are chosen or combined across arms.
        with_experiments=options.labels == "raw",
        progress=computed,
    )
    return {
        "study": circumstances.facts(export),
        "created_at": timezone.now().isoformat(timespec="seconds"),
        "options": options.as_stored(),
        "assignments_left_out": dict(export.left_out()),
        "costs": circumstances.costs(study, statistics["planner"]),
        **statistics,
    }


def _tables(
    export: Export, experiencer: str, answers: int, progress: Progress
) -> Iterator[pd.DataFrame]:
    table, protocol = export.build(), export.study.protocol
    done = 0
    for chunk in table.chunks:
        done += len(chunk)
        progress(READING * done // max(answers, done, 1), 100, "Reading answers")
        rows = pd.DataFrame(chunk, columns=table.columns, dtype=object)
        if experiencer == MARKED and not protocol.is_by_turns:
            rows = rows[rows["experiencer"] != protocol.subject]
        elif experiencer:
            rows = rows[rows["experiencer"] == experiencer]
        yield rows
