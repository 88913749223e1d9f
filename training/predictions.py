"""New texts on their way to a run's model, and its predictions as a chart and a table."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import orjson
from django.contrib.auth.models import User
from pydantic import JsonValue

from analysis.charts.progressions import NARROW, WIDE, Widths
from analysis.views.text_chart import answers_chart
from annotation.models import Study
from annotation.protocols.questions.base import Value, in_words
from annotation.work.spans import span_text
from corpora.readers.files import Source
from partwise.jobs import queue
from partwise.jobs.models import Job
from training import jobs, storage
from training.engine.scoring.records import Results
from training.engine.texts import NewText
from training.models import Run
from training.tables import Table

if TYPE_CHECKING:
    from training.engine.model import Prediction

LIKELIEST_SHOWN = 3


def ask(run: Run, texts: Sequence[Mapping[str, JsonValue]], user: User) -> Job:
    """`texts` are objects as an import takes them. The job's result holds the predictions."""
    from training.engine.inputs import read_new_texts

    storage.require_model(run)
    corpus, source = run.study.corpus, Source("texts.json", orjson.dumps(texts))
    arguments = {"run": run.pk, "texts": read_new_texts(source, corpus.kind, corpus.language)}
    title = f"Predictions of run {run.pk}"
    return queue.enqueue(jobs.predict, arguments, title=title, user=user, queue=jobs.QUEUE)


class Drawing:
    """A finished job's predictions for its first text, and one question."""

    def __init__(self, study: Study, results: Results, job: Job, wanted: str) -> None:
        assert job.result is not None
        self.keys = results["questions"]
        self.key = wanted if wanted in self.keys else self.keys[0]
        self.question = study.protocol.by_key[self.key]
        self.classes = results["classes"].get(self.key, [])
        text: NewText = job.arguments["texts"][0]
        self.parts = text["parts"]
        self.predictions: list[Prediction] = [
            each
            for each in job.result["predictions"]
            if each["text_id"] == text["id"] and self.key in each["answers"]
        ]

    def narrow_chart(self) -> str:
        return self.chart(NARROW)

    def chart(self, widths: Widths = WIDE) -> str:
        lines: dict[str, dict[int, Value]] = defaultdict(dict)
        for each in self.predictions:
            lines[self._name(each)][each["part"]] = each["answers"][self.key]
        title, parts = f"Predictions for {self.key} at each part", dict(enumerate(self.parts, 1))
        names = {name: name for name in self.classes}
        return answers_chart(title, parts, self.question, lines, names, widths)

    def table(self) -> Table:
        table = Table(["Part", "Experiencer", "Answer"], [])
        if self.classes:
            table.head.append("Likeliest classes")
        for each in self.predictions:
            row = [str(each["part"]), self._name(each), in_words(each["answers"][self.key])]
            if self.classes:
                row.append(_likeliest(each["scores"][self.key]))
            table.rows.append(row)
        return table

    def _name(self, prediction: "Prediction") -> str:
        return span_text(prediction["experiencer"], self.parts) or prediction["experiencer"]


def _likeliest(scores: dict[str, float]) -> str:
    names = sorted(scores, key=lambda name: -scores[name])[:LIKELIEST_SHOWN]
    return ", ".join(f"{name}\N{NO-BREAK SPACE}{scores[name]:.0%}" for name in names)
