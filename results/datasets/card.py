"""The data card, in Markdown. Each section yields its blocks."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from annotation.models import COLLECTED
from annotation.planning import pay
from annotation.protocols import markdown
from annotation.protocols.questions.base import Question
from annotation.protocols.schema import Protocol
from annotation.recruiters import recruiter_of
from annotation.review.standing import in_words
from results.datasets.counts import Counts
from results.datasets.facts import Facts, RoundFacts
from results.datasets.models import Dataset
from results.exports.columns import COMBINED

SOURCES = {
    "annotator": "given by annotators, one part at a time",
    "simulated": "made by a program, and given by no person",
    "imported": (
        "imported from a file. Partwise did not collect them, and knows nothing of who gave them, "
        "their consent or their pay, or whether the parts were revealed one at a time. "
        "Credit their source"
    ),
    "adjudicated": "settled by researchers or imported as adjudicated, with the whole text in view",
}
LABELS = {
    "raw": "Each annotator's own answers.",
    "majority": (
        "One row for each part and experiencer: the most chosen option, the options of a multiple "
        "choice that more than half chose, and the median of a scale. Free text is left out. A tie "
        "goes to the annotator with the more complete and then the more confident progression, or "
        "else by a fixed lot, and `ties` names the question."
    ),
    "confident": (
        "For each text and experiencer, the complete progression of the most confident annotator. "
        "Among equals a fixed lot decides, and `ties` says so."
    ),
    "consensus": (
        "One row for each part and experiencer, drawn from all answers by a model of each "
        "annotator's bias and reliability, in which neighbouring parts inform each other. These "
        "are estimates, and a label need not be the majority's. Free text is left out."
    ),
    "adjudicated": "Adjudicated progressions only.",
}
PREFILLS = {"always": "always", "never": "never", "random": "for a random half of the batches"}
REVEALS = {
    "so_far": "the text up to that part",
    "part": "that part alone",
    "whole": "the whole text, with that part marked",
}
COLUMNS = {
    "text_id": "The text's id in the corpus.",
    "part": "The part's number, from 1. An answer is about the text up to and including this part.",
    "annotator": "A pseudonym, or the name in an imported file.",
    "experiencer": (
        "Whose feelings are rated. `p2:10-19` is code points 10 to 18 of part 2, counted from 0."
    ),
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
    "reveal": "What was shown: the text `so_far`, the `part` alone, or the `whole` text.",
    "position": "The text's place in the order in which this annotator met the batch, from 1.",
    "votes": "How many annotators' answers the row was chosen from.",
    "ties": "Where they were level.",
}
# By what follows a question's key in a column's name.
OF_CONSENSUS = {
    "uncertainty": "A rating's standard error, or the chance that most people would choose otherwise.",
    "share": "The estimated share of people who would choose this option.",
}
PAY_COLUMNS = (
    *("Round", "Completed", "Reward"),
    *("Estimated minutes", "Median minutes", "Per hour at the median"),
)


def data_card(dataset: Dataset) -> str:
    counts = Counts(dataset)
    blocks = chain(
        summary(dataset, counts),
        origin(dataset, counts),
        exclusions(dataset),
        procedure(dataset, counts),
        payment(dataset.facts, dataset.protocol),
        codebook(dataset, counts),
    )
    return "\n\n".join(blocks) + "\n"


def summary(dataset: Dataset, counts: Counts) -> Iterator[str]:
    yield f"# {plain(str(dataset))}: {plain(dataset.protocol.title)}"
    if dataset.simulated:
        yield (
            "**The answers in this study are simulated.** "
            "No person gave them, and they say nothing about the texts."
        )
    if dataset.changed_at:
        yield (
            f"**Changed on {dataset.changed_at:%Y-%m-%d}**, when an annotator's name or answers "
            f"were erased on request. It was frozen with the hash `{dataset.original_sha256}`. "
            "Replace any copy that has that hash."
        )
    corpus = dataset.facts["corpus"]
    lines = {
        "Study": plain(dataset.study.slug),
        "Corpus": f"{plain(corpus['name'])} ({corpus['kind']}, language {corpus['language']})",
        "Frozen": f"{dataset.created_at:%Y-%m-%d %H:%M} UTC, by Partwise",
        "SHA-256 of answers.jsonl": f"`{dataset.sha256}`",
        "Rows": f"{dataset.rows:,}",
        "Texts": f"{len(counts.texts):,}",
        "Progressions": f"{counts.progressions:,}",
    }
    if counts.annotators:
        who = "Simulated annotators" if "simulated" in counts.sources else "Annotators"
        lines[who] = f"{len(counts.annotators):,}"
    yield table(["Fact", "Value"], lines.items())
    yield (
        "The texts' origin and licence are not recorded here. "
        "Add them before you share this dataset."
    )


def origin(dataset: Dataset, counts: Counts) -> Iterator[str]:
    yield "## Where the answers come from"
    sources = counts.sources.most_common()
    yield "\n".join(f"- {count:,} answers were {SOURCES[source]}." for source, count in sources)
    if count := dataset.facts["from_elsewhere"]:
        yield (
            f"**Assignments imported from another study's export: {count:,}.** That is their "
            "source as the file gave it. The protocol and the pay below need not be theirs."
        )
    yield f"**Labels: {dataset.labels}.** {LABELS[dataset.labels]}"
    if "ties" in dataset.kinds and dataset.labels in COMBINED:
        yield f"Rows with a tie: {counts.tied:,} of {dataset.rows:,}."


def exclusions(dataset: Dataset) -> Iterator[str]:
    yield "## Exclusions"
    if dataset.include == "all":
        yield (
            "None. Unfinished, withdrawn, excluded and failed assignments are included, "
            "and `status` marks them."
        )
        return
    yield (
        "Only finished assignments count, and those that failed their checks only if a researcher "
        "accepted them."
    )
    # PostgreSQL does not keep the order of a JSON object's keys.
    reasons = dict(sorted(dataset.facts["left_out"].items()))
    yield f"Assignments left out: {in_words(reasons)}."


def procedure(dataset: Dataset, counts: Counts) -> Iterator[str]:
    protocol = dataset.protocol
    yield "## Protocol"
    if not any(source in counts.sources for source in COLLECTED):
        yield "`protocol.yaml` defines the questions. Its procedure did not produce these rows."
        return
    arms = "; ".join(REVEALS[arm] for arm in protocol.reveal)
    if len(protocol.reveal) > 1:
        arms = f"one of these, at random: {arms}"
    yield (
        "Each text was rated one part at a time, and earlier answers could not be changed. "
        f"Annotators saw {arms}. "
        "`protocol.yaml` holds the instructions, the consent text and every setting."
    )
    settings = {
        "Pre-filled with the previous answer": PREFILLS[protocol.prefill],
        "Attention checks per batch": protocol.checks.count,
        "Failed checks allowed, if any was passed": protocol.checks.failures_allowed,
        "Practice parts": len(protocol.practice),
        "Gold texts": len(protocol.gold),
        "Least time on the instructions": f"{protocol.reading_seconds:g} seconds",
    }
    yield table(["Setting", "Value"], settings.items())
    for round in dataset.facts["rounds"]:
        if round["protocol_source"]:
            yield (
                f"Round {round['number']} ran with other wording or settings, "
                f"which are in `{protocol_file(round)}`."
            )


def protocol_file(round: RoundFacts) -> str:
    return f"protocol-round-{round['number']}.yaml"


def payment(facts: Facts, protocol: Protocol) -> Iterator[str]:
    yield "## Pay"
    if not recruiter_of(protocol).pays:
        yield (
            f"The study has `recruiting: {protocol.recruiting}`, so nobody was paid through "
            "Partwise. If annotators were paid or given credit in another way, add that here."
        )
        return
    rounds = [round for round in facts["rounds"] if round["completed"]]
    if not rounds:
        yield "Nobody was paid through this study: no person completed a batch in it."
        return
    yield (
        "The reward is what was offered for a batch, without bonuses. "
        "Completions include those that were left out."
    )
    yield table(PAY_COLUMNS, map(pay_row, rounds))


def pay_row(round: RoundFacts) -> list[str | int]:
    name = f"{round['number']} (paired)" if round["paired"] else round["number"]
    reward = pay.money(round["reward"], round["currency"])
    minutes = hourly = "unknown"
    if round["median_seconds"] and round["hourly_pay"] is not None:
        minutes = f"{round['median_seconds'] / 60:.1f}"
        hourly = pay.money(round["hourly_pay"], round["currency"])
    return [name, round["completed"], reward, round["estimated_minutes"], minutes, hourly]


def codebook(dataset: Dataset, counts: Counts) -> Iterator[str]:
    protocol = dataset.protocol
    yield "## Codebook"
    for question in protocol.questions:
        yield f"### `{question.key}`"
        if heading := protocol.headings[question.key]:
            yield f"Under the heading: {wording(heading)}"
        yield from question_entry(question, counts)
    yield "### Other columns"
    others = [name for name in dataset.kinds if name not in protocol.by_key]
    yield table(["Column", "Meaning"], [(f"`{name}`", meaning_of(name)) for name in others])
    yield (
        "`answers.jsonl` holds every value exactly. In `answers.csv`, lists are joined with `|`, "
        "a choice of no option is `[]`, and a text that a spreadsheet would run as a formula has "
        "an apostrophe in front."
    )


def meaning_of(column: str) -> str:
    name = column.removeprefix("partwise.")
    return COLUMNS.get(name) or OF_CONSENSUS[column.split(".")[1]]


def question_entry(question: Question, counts: Counts) -> Iterator[str]:
    yield f"{question.description}: {wording(question.label)}"
    if tallies := question.tally(counts.answers.get(question.key, {})):
        lines = [(each.value, plain(each.meaning), f"{each.rows:,}") for each in tallies]
        yield table(["Value", "Meaning", "Rows"], lines)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    rule = ["---"] * len(header)
    return "\n".join(map(table_line, [header, rule, *rows]))


def table_line(cells: Sequence[object]) -> str:
    return "| " + " | ".join(map(str, cells)) + " |"


def wording(source: str) -> str:
    return plain(markdown.plain(source))


def plain(words: str) -> str:
    """A researcher's words, so that Markdown shows them as they are."""
    return re.sub(r"[\\`*_\[\]<>|&#~]", r"\\\g<0>", " ".join(words.split()))
