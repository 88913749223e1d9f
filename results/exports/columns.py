"""The columns of the table of answers. A frozen dataset keeps those that it was frozen with."""

from annotation.protocols.questions.base import Shape
from annotation.protocols.schema import Protocol
from results.exports.table import Kind

LEADING: dict[str, Kind] = {
    "text_id": "text",
    "part": "integer",
    "annotator": "text",
    "experiencer": "text",
    "text": "text",
}
TRAILING: dict[str, Kind] = {
    "confidence": "number",
    "round": "integer",
    "batch": "integer",
    "status": "text",
    "source": "text",
    "prefilled": "boolean",
    "changed": "list",
    "seconds": "number",
    "arm": "text",
    "assignment": "integer",
    "experiencer_text": "text",
}
SHAPE_KINDS: dict[Shape, Kind] = {
    Shape.OPTION: "text",
    Shape.OPTIONS: "choices",
    Shape.NUMBER: "number",
    Shape.WORDS: "text",
}
# Labels that are drawn from several annotators' answers.
COMBINED = ("majority", "confident")
# What their rows add: how many annotators each was chosen from, and where they were level.
OF_COMBINED: dict[str, Kind] = {"votes": "integer", "ties": "list"}


def answer_kinds(protocol: Protocol, labels: str = "raw") -> dict[str, Kind]:
    questions = {question.key: SHAPE_KINDS[question.shape] for question in protocol.questions}
    kinds = LEADING | questions | TRAILING
    return kinds | OF_COMBINED if labels in COMBINED else kinds
