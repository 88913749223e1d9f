"""The data card. Its counts come from the content itself, so they stay true after an erasure."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from annotation.people.identities import NOT_PEOPLE
from annotation.planning import pay
from annotation.protocols import markdown
from annotation.protocols.questions.base import Question, Shape
from annotation.review.standing import in_words
from results.datasets import content
from results.datasets.models import Dataset
from results.exports.choices import COMBINED, kinds_for

SOURCES = {
    "annotator": "given by annotators, one part at a time",
    "simulated": "made by a program, and given by no person",
    "imported": "imported from a file. Partwise did not collect them, and knows nothing of who gave them, their "
    "consent or their pay, or whether the parts were revealed one at a time. Credit their source",
    "adjudicated": "settled by researchers or imported as adjudicated, with the whole text in view",
}
LABELS = {
    "raw": "Each annotator's own answers.",
    "majority": "One row for each part and experiencer: the most chosen option, the options of a multiple choice that "
    "more than half chose, and the median of a scale. Free text is left out. A tie goes to the annotator with the more "
    "complete and then the more confident progression, or else by a fixed lot, and `ties` names the question.",
    "confident": "For each text and experiencer, the complete progression of the most confident annotator. Among "
    "equals a fixed lot decides, and `ties` says so.",
    "adjudicated": "Adjudicated progressions only.",
}
COLUMNS = {
    "text_id": "The text's id in the corpus.",
    "part": "The part's number, from 1. An answer is about the text up to and including this part.",
    "annotator": "A pseudonym, or the name in an imported file.",
    "experiencer": "Whose feelings are rated. `p2:10-19` is code points 10 to 18 of part 2, counted from 0.",
    "text": "This part's own text.",
    "confidence": "The annotator's confidence in their answers for the whole text, from 0 to 4.",
    "round": "The round's number.",
    "batch": "The batch's number.",
    "status": "`finished` if the assignment counts, or else why it does not.",
    "source": "`annotator`, `simulated`, `imported` or `adjudicated`.",
    "prefilled": "Whether the page came filled in with the previous answer.",
    "changed": "The questions whose answer differs from the previous part's.",
    "seconds": "The time spent on the answer.",
    "arm": "`prefill` or `blank`.",
    "assignment": "The number of the annotator's hold on the batch.",
    "experiencer_text": "The marked words that name the experiencer.",
    "votes": "How many annotators' answers the row was chosen from.",
    "ties": "Where they were level.",
}


class Counts:
    def __init__(self, dataset: Dataset) -> None:
        self.texts, self.annotators, self.progressions, self.tied = set[str](), set[str](), 0, 0
        self.sources, self.values = Counter[str](), defaultdict[str, Counter[Any]](Counter)
        closed = [question for question in dataset.protocol.questions if question.shape is not Shape.WORDS]
        for records in map(content.parse, content.lines(dataset)):
            self.texts.update(record["text_id"] for record in records)
            self.progressions += len({(r["assignment"], r["text_id"], r["experiencer"]) for r in records})
            for question in closed:
                answers = [record[question.key] for record in records if record[question.key] is not None]
                self.values[question.key].update(tuple(a) if isinstance(a, list) else a for a in answers)
            if dataset.labels in COMBINED:
                self.tied += sum(bool(record["ties"]) for record in records)
            else:
                self.add_people(records)
        if dataset.labels in COMBINED:
            for lines in content.unpacked(dataset, "votes"):
                self.add_people(content.parse(lines))

    def add_people(self, records: list[dict[str, Any]]) -> None:
        self.annotators.update(record["annotator"] for record in records if record["annotator"] not in NOT_PEOPLE)
        self.sources.update(record["source"] for record in records)


def data_card(dataset: Dataset) -> str:
    counts = Counts(dataset)
    sections = [summary(dataset, counts), origin(dataset, counts), procedure(dataset, counts), payment(dataset)]
    return "\n\n".join(block for section in [*sections, codebook(dataset, counts)] for block in section) + "\n"


def summary(dataset: Dataset, counts: Counts) -> Iterator[str]:
    yield f"# {plain(dataset)}: {plain(dataset.protocol.title)}"
    if dataset.simulated:
        yield "**The answers in this study are simulated.** No person gave them, and they say nothing about the texts."
    if dataset.changed_at:
        yield (
            f"**Changed on {dataset.changed_at:%Y-%m-%d}**, when an annotator's name or answers were erased on "
            f"request. It was frozen with the hash `{dataset.original_sha256}`. Replace any copy that has that hash."
        )
    corpus = dataset.facts["corpus"]
    facts = {
        "Study": plain(dataset.study.slug),
        "Corpus": f"{plain(corpus['name'])} ({corpus['kind']}, language {corpus['language']})",
        "Frozen": f"{dataset.created_at:%Y-%m-%d %H:%M} UTC, by Partwise",
        "SHA-256 of answers.jsonl": f"`{dataset.sha256}`",
        "Rows": f"{dataset.rows:,}",
        "Texts": f"{len(counts.texts):,}",
        "Progressions": f"{counts.progressions:,}",
    }
    if counts.annotators:
        facts["Simulated annotators" if "simulated" in counts.sources else "Annotators"] = f"{len(counts.annotators):,}"
    yield table(["Fact", "Value"], facts.items())
    yield "The texts' origin and licence are not recorded here. Add them before you share this dataset."


def origin(dataset: Dataset, counts: Counts) -> Iterator[str]:
    yield "## Where the answers come from"
    yield "\n".join(f"- {count:,} answers were {SOURCES[source]}." for source, count in counts.sources.most_common())
    if count := dataset.facts["from_elsewhere"]:
        yield (
            f"**Assignments imported from another study's export: {count:,}.** "
            "That is their source as the file gave it. The protocol and the pay below need not be theirs."
        )
    yield f"**Labels: {dataset.labels}.** {LABELS[dataset.labels]}"
    if dataset.labels in COMBINED:
        yield f"Rows with a tie: {counts.tied:,} of {dataset.rows:,}."
    yield "## Exclusions"
    if dataset.include == "all":
        yield "None. Unfinished, withdrawn, excluded and failed assignments are included, and `status` marks them."
    else:
        yield "Only finished assignments count, and those that failed their checks only if a researcher accepted them."
        yield f"Assignments left out: {in_words(dict(sorted(dataset.facts['left_out'].items())))}."


def procedure(dataset: Dataset, counts: Counts) -> Iterator[str]:
    protocol = dataset.protocol
    yield "## Protocol"
    if not {"annotator", "simulated"} & set(counts.sources):
        yield "`protocol.yaml` defines the questions. Its procedure did not produce these rows."
        return
    prefill = {"always": "always", "never": "never", "random": "for a random half of the batches"}[protocol.prefill]
    yield (
        "Each text was revealed one part at a time, and earlier answers could not be changed. "
        "`protocol.yaml` holds the instructions, the consent text and every setting."
    )
    settings = {
        "Pre-filled with the previous answer": prefill,
        "Attention checks per batch": protocol.checks.count,
        "Failed checks allowed, if any was passed": protocol.checks.failures_allowed,
        "Practice parts": len(protocol.practice),
        "Gold texts": len(protocol.gold),
        "Least time on the instructions": f"{protocol.reading_seconds:g} seconds",
    }
    yield table(["Setting", "Value"], settings.items())
    for round in dataset.facts["rounds"]:
        if round["protocol_source"]:
            number = round["number"]
            yield f"Round {number} ran with other wording or settings, which are in `protocol-round-{number}.yaml`."


def payment(dataset: Dataset) -> Iterator[str]:
    yield "## Pay"
    rounds = [round for round in dataset.facts["rounds"] if round["completed"]]
    if not rounds:
        yield "Nobody was paid through this study: no person completed a batch in it."
        return
    yield "The reward is what was offered for a batch, without bonuses. Completions include those that were left out."
    yield table(
        ["Round", "Completed", "Reward", "Estimated minutes", "Median minutes", "Per hour at the median"],
        map(pay_row, rounds),
    )


def pay_row(round: dict[str, Any]) -> list[Any]:
    seconds, currency = round["median_seconds"], round["currency"]
    timing = [f"{seconds / 60:.1f}", pay.money(round["hourly_pay"], currency)] if seconds else ["unknown"] * 2
    name = f"{round['number']}{' (paired)' * round['paired']}"
    return [name, round["completed"], pay.money(round["reward"], currency), round["estimated_minutes"], *timing]


def codebook(dataset: Dataset, counts: Counts) -> Iterator[str]:
    yield "## Codebook"
    for question in dataset.protocol.questions:
        heading = dataset.protocol.headings[question.key]
        yield f"### `{question.key}`"
        if heading:
            yield f"Under the heading: {wording(heading)}"
        yield from question_entry(question, counts.values[question.key])
    yield "### Other columns"
    present = kinds_for(dataset.protocol, dataset.labels)
    yield table(["Column", "Meaning"], [(f"`{name}`", COLUMNS[name]) for name in present if name in COLUMNS])
    yield (
        "`answers.jsonl` holds every value exactly. In `answers.csv`, lists are joined with `|`, a choice of no option "
        "is `[]`, and a text that a spreadsheet would run as a formula has an apostrophe in front."
    )


def question_entry(question: Question, counts: Counter[Any]) -> Iterator[str]:
    yield f"{question.description}: {wording(question.label)}"
    if lines := question.tally(counts):
        yield table(
            ["Value", "Meaning", "Rows"], [(value, plain(meaning), f"{rows:,}") for value, meaning, rows in lines]
        )


def table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in [header, ["---"] * len(header), *rows])


def wording(source: str) -> str:
    return plain(markdown.plain(source))


def plain(words: object) -> str:
    """A researcher's words, so that Markdown shows them as they are."""
    return re.sub(r"[\\`*_\[\]<>|&#~]", r"\\\g<0>", " ".join(str(words).split()))
