"""What an import would do with the beginning of its files, if guesses answered its questions."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from corpora.asking import Question
from corpora.options import ImportOptions
from corpora.preparing import Draft, Preparer
from corpora.readers.files import File
from corpora.readers.guessing import guess_columns
from corpora.readers.reading import Findings, Reading
from corpora.readers.texts import read
from corpora.selecting import check_ids
from corpora.speakers import SIDE_OPTIONS, Found, UnknownSpeakers, guess_sides
from partwise.errors import Refused

SHOWN_TEXTS = 8
# More are prepared than shown, to check their ids and their language.
PREPARED_TEXTS = 40
# Beyond these, speakers get their side together, through `others`.
LISTED_SPEAKERS = 100
_MOST_QUESTIONS = 6
MAY_BE_CHATS = "Each row becomes a text of its own. If the rows are messages, change the kind."


@dataclass
class Preview:
    findings: Findings = field(default_factory=Findings)
    drafts: list[Draft] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    # The questions that were answered by their guess, and the sides that were guessed, by name.
    guessed: list[Question] = field(default_factory=list)
    guessed_sides: dict[str, str] = field(default_factory=dict)
    # What stopped it.
    refusal: Refused | None = None

    @property
    def is_settled(self) -> bool:
        """Whether the options alone read the files, with no guess that nobody has seen yet."""
        return not (self.refusal or self.guessed or self.guessed_sides)


def preview(files: Sequence[File], preparer: Preparer) -> Preview:
    """Nothing is stored."""
    result, options = Preview(), preparer.options
    while True:
        reading = Reading(preparer.kind, options, heads_only=True)
        result.findings = reading.findings
        try:
            raws = list(islice(read(files, reading), PREPARED_TEXTS))
            break
        except Refused as refusal:
            answered = _answered(refusal, options, result)
            if answered is None:
                result.refusal = refusal
                return result
            options = answered
    result.notices = reading.all_notices()
    if not reading.is_chat and not any(raw.id for raw in raws) and _has_chats(reading.findings):
        result.notices.append(MAY_BE_CHATS)
    try:
        drafts = [preparer.prepare(raw) for raw in raws]
        result.drafts = drafts[:SHOWN_TEXTS]
        check_ids(drafts)
        preparer.check_language(result.notices)
    except Refused as refusal:
        result.refusal = refusal
    return result


def _has_chats(findings: Findings) -> bool:
    guessed = guess_columns(findings.rows, list(findings.titles), is_chat=True)
    return "speaker_column" in guessed and "id_column" in guessed


def _answered(refusal: Refused, options: ImportOptions, result: Preview) -> ImportOptions | None:
    if not isinstance(refusal, Question) or len(result.guessed) >= _MOST_QUESTIONS:
        return None
    if isinstance(refusal, UnknownSpeakers):
        return None if result.guessed_sides else _with_sides(refusal, options, result)
    guess = {name: value for name, value in refusal.guess.items() if not getattr(options, name)}
    if not guess:
        return None
    refusal.guess = guess
    result.guessed.append(refusal)
    if "header_rows" in guess:
        return replace(options, header_rows=int(guess["header_rows"]))
    return options.changed(guess)


def _with_sides(question: Question, options: ImportOptions, result: Preview) -> ImportOptions:
    people = result.findings.speakers
    guessed = guess_sides(people)
    listed = {found.name for found in most_talkative(people)}
    result.guessed_sides = {name: side for name, side in guessed.items() if name in listed}
    if unlisted := [side for name, side in guessed.items() if name not in listed]:
        question.option, question.guess = "others", {"others": unlisted[0]}
        result.guessed.append(question)
        options = replace(options, others=unlisted[0])
    for side, option in SIDE_OPTIONS.items():
        names = [name for name, guess in result.guessed_sides.items() if guess == side]
        options = options.changed({option: [*getattr(options, option), *names]})
    return options


def most_talkative(people: Sequence[Found]) -> list[Found]:
    """Those who are listed one by one, in the order of the file."""
    ranked = sorted(people, key=lambda found: -found.messages)[:LISTED_SPEAKERS]
    names = {found.name for found in ranked}
    return [found for found in people if found.name in names]
