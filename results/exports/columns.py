"""The columns of the table of answers. A frozen dataset keeps those that it was frozen with."""

from annotation.protocols.questions.base import Question, Shape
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
# A stored study may have a question with one of these keys. Ours then has a prefix.
OF_DESIGN: dict[str, Kind] = {"reveal": "text", "position": "integer"}
SHAPE_KINDS: dict[Shape, Kind] = {
    Shape.OPTION: "text",
    Shape.OPTIONS: "choices",
    Shape.NUMBER: "number",
    Shape.WORDS: "text",
}
# Labels that are drawn from several annotators' answers.
COMBINED = ("majority", "confident", "consensus")
# What their rows add: how many annotators each was chosen from, and where they were level.
OF_COMBINED: dict[str, Kind] = {"votes": "integer", "ties": "list"}


def answer_kinds(protocol: Protocol, labels: str = "raw") -> dict[str, Kind]:
    questions = {question.key: SHAPE_KINDS[question.shape] for question in protocol.questions}
    kinds = LEADING | questions | TRAILING
    kinds |= {own_column(protocol, name): kind for name, kind in OF_DESIGN.items()}
    if labels == "consensus":
        return kinds | consensus_kinds(protocol)
    return kinds | OF_COMBINED if labels in COMBINED else kinds


def own_column(protocol: Protocol, name: str) -> str:
    return f"partwise.{name}" if name in map(str.lower, protocol.by_key) else name


def consensus_kinds(protocol: Protocol) -> dict[str, Kind]:
    kinds: dict[str, Kind] = {"votes": "integer"}
    for question in protocol.questions:
        if question.shape is not Shape.WORDS:
            kinds[uncertainty_column(question)] = "number"
        for option in question.options:
            kinds[share_column(question, option.key)] = "number"
    return kinds


def uncertainty_column(question: Question) -> str:
    """No question's key has a full stop, so these names are always free."""
    return f"{question.key}.uncertainty"


def share_column(question: Question, option: str) -> str:
    return f"{question.key}.share.{option}"
