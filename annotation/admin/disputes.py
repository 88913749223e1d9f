"""The parts on which reliable people disagree most."""

from typing import NamedTuple

from django.http import HttpRequest, HttpResponse

from annotation.admin.pages import study_page, study_view
from annotation.models import Study
from annotation.review import assessing
from annotation.review.findings import Dispute
from annotation.work.spans import span_text
from corpora.models import Text
from corpora.parts import part_text


class Row(NamedTuple):
    dispute: Dispute
    text: Text

    @property
    def words(self) -> str:
        part = self.dispute["part"]
        parts = self.text.parts[part - 1 : part] if part else self.text.parts
        return " ".join(map(part_text, parts))

    @property
    def who(self) -> str:
        experiencer = self.dispute["experiencer"]
        return span_text(experiencer, self.text.parts) or experiencer


@study_view
def disputes_page(request: HttpRequest, study: Study) -> HttpResponse:
    state = assessing.refresh(study)
    disputes: list[Dispute] = state.assessment.disputes if state.assessment else []
    keys = list(dict.fromkeys(dispute["question"] for dispute in disputes))
    key = request.GET.get("question", "")
    if keys and key not in keys:
        key = keys[0]
    shown = [dispute for dispute in disputes if dispute["question"] == key]
    texts = study.corpus.texts.filter(key__in=[dispute["text_id"] for dispute in shown])
    by_id = {text.key: text for text in texts}
    context = {
        "state": state,
        "keys": keys,
        "key": key,
        "question": study.protocol.by_key.get(key),
        "rows": [Row(each, by_id[each["text_id"]]) for each in shown if each["text_id"] in by_id],
    }
    template = "annotation/admin/disputes.html"
    return study_page(request, study, template, "Disagreements", "annotators", **context)
