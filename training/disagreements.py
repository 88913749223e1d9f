"""The parts where a run's model and the annotators differ most, with what they say now."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from django.urls import reverse
from django.utils.http import urlencode

from annotation.models import Study
from annotation.protocols.questions.base import Value, in_words
from annotation.work.spans import span_text
from corpora.parts import part_text
from results.adjudication.cases import Case, cases
from training.engine.scoring.records import Results


class Shown(NamedTuple):
    text_id: str
    part: int
    url: str
    words: str
    experiencer: str
    model: str
    annotators: str


def shown(study: Study, results: Results) -> list[Shown]:
    """The answers are read afresh, so that none shows which has been excluded or erased since."""
    listed, key = results.get("disagreements", []), results["questions"][0]
    wanted = study.corpus.texts.filter(key__in={each["text_id"] for each in listed})
    texts = {text.key: text for text in wanted}
    by_text = cases(study, [text.pk for text in texts.values()])
    rows = []
    for each in listed:
        text, part, who = texts.get(each["text_id"]), each["part"], each["experiencer"]
        case = by_text.get(text.pk, {}).get(who) if text else None
        if text is None or case is None or not (said := _said(case, part, key)):
            continue
        query = urlencode({"experiencer": who, "part": str(part), "question": key})
        url = f"{reverse('text', args=[study.slug, text.pk])}?{query}"
        words, name = part_text(text.parts[part - 1]), span_text(who, text.parts) or who
        rows.append(Shown(text.key, part, url, words, name, in_words(each["answer"]), said))
    return rows


def _said(case: Case, part: int, key: str) -> str:
    decision = case.decision(part, key)
    if decision is not None:
        return f"{in_words(decision)} (adjudicated)"
    return _counted(case.answers(part, key))


def _counted(answers: Sequence[Value]) -> str:
    counts = Counter(map(in_words, answers)).most_common()
    return "; ".join(f"{answer} × {count}" if count > 1 else answer for answer, count in counts)
