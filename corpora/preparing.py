"""The steps of an import that look at one text: clean, split, filter, screen, replace, score."""

from collections.abc import Iterable
from dataclasses import dataclass
from hashlib import blake2b
from typing import NamedTuple

import orjson

from corpora import experiencers, languages, markup
from corpora.asking import Question, listing, placed
from corpora.cleaning import one_line, paragraphs, split_header, visible, without_closing_tag
from corpora.dialogues import bi_turns, script, single_turns, spoken
from corpora.experiencers import Experiencer
from corpora.filtering import Filter
from corpora.following import follow
from corpora.options import BUILTIN, CHATS, ImportOptions
from corpora.parts import (
    AGENT,
    CUSTOMER,
    Part,
    length_problem,
    part_text,
    part_words,
    segments,
    texts_of,
)
from corpora.ranking import read_lexicon, score
from corpora.readers.fields import Fields, Json
from corpora.readers.messages import MARKUP_REMOVED
from corpora.readers.reading import Origin, RawText
from corpora.readers.transcripts import has_markers, read_sides
from corpora.replacing import read_replacements, replace
from corpora.screening import read_blocklist
from corpora.speakers import Speakers
from corpora.splitting import split_sentences
from corpora.words import words
from partwise.errors import Refused
from partwise.jsontext import to_json

MAX_TEXT_LENGTH = 100_000
MAX_ID_LENGTH = 200
CONTENT = ("parts", "experiencers", "metadata", "original")
_SIDES = {AGENT: AGENT, CUSTOMER: CUSTOMER, "": ""}
_OWN_LIST = "Give a list in their language with --blocklist, or import them unscreened."


@dataclass(slots=True)
class Draft:
    """A text ready to be stored. Its JSON is already written, which takes far less memory."""

    where: str
    origin: Origin
    key: str
    parts: str
    part_count: int
    experiencers: str
    metadata: str
    original: str
    fingerprint: str
    digest: str
    score: float | None = None
    status: str = "kept"
    dropped_by: str = ""
    reason: str = ""

    def take_content(self) -> tuple[str, str, str, str]:
        """The fields in CONTENT. Choosing among the drafts needs none of them."""
        content = self.parts, self.experiencers, self.metadata, self.original
        self.parts = self.experiencers = self.metadata = self.original = ""
        return content

    def drop(self, step: str, reason: str) -> None:
        self.status, self.dropped_by, self.reason = "dropped", step, reason


def digest(text: str) -> str:
    return blake2b(text.encode(), digest_size=16).hexdigest()


def content_digest(part_texts: Iterable[str]) -> str:
    """The same for texts that differ only in case, spacing or where they are split."""
    return digest("".join(part_texts).lower().replace(" ", "").replace("\n", ""))


class Preparer:
    def __init__(self, kind: str, options: ImportOptions, language: str = "en") -> None:
        self.kind, self.options, self.language = kind, options, language
        self.speakers = Speakers(options)
        self.filter = Filter(options.only, options.drop)
        self.blocklist, self.lexicon, self.rules = None, None, []
        self.screens_in_english = options.blocklist == BUILTIN
        if self.screens_in_english and languages.code_of(language) != "en":
            cause = f"The built-in screening list is English, and these texts are in {language}."
            raise Question("blocklist", f"{cause} {_OWN_LIST}")
        encoding = options.encoding
        if options.blocklist:
            self.blocklist = read_blocklist(options.blocklist, options.blocklist_column, encoding)
        if options.lexicon:
            self.lexicon = read_lexicon(options.lexicon, options.lexicon_column, language, encoding)
        if options.replacements:
            self.rules = read_replacements(options.replacements, encoding)
        # Counts of texts, for `check`.
        self.screened = self.caught = self.foreign = self.marked_up = 0

    def prepare(self, raw: RawText) -> Draft:
        try:
            return self._prepare(raw)
        except Refused as error:
            raise placed(error, raw.where) from None

    def check(self, notices: list[str]) -> None:
        """After the last text: what only all of them together can show."""
        self.filter.check(notices, self.kind in CHATS)
        if self.marked_up:
            notices.append(MARKUP_REMOVED.replace("#", f"{self.marked_up:,}"))
        self.check_language(notices)
        if self.blocklist and self.screened and not self.caught and not self.screens_in_english:
            entries = listing(self.blocklist.entries, 5)
            notices.append(f"No text holds any entry of the screening list, which has: {entries}.")

    def check_language(self, notices: list[str]) -> None:
        """The language that was given, or left at English, may not be that of the texts."""
        if not self.foreign:
            return
        share = f"{self.foreign:,} of {self.screened:,} text(s)"
        cause = f"The built-in screening list is English, and {share} seem not to be."
        if 2 * self.foreign > self.screened:
            raise Question("blocklist", f"{cause} {_OWN_LIST}")
        notices.append(f"{cause} Those are not screened, so read them in review.")

    def _prepare(self, raw: RawText) -> Draft:
        original = self._as_written(raw)
        _check_lengths(raw.id, original)
        line = one_line(original)
        earlier = _earlier_decision(raw)
        given = raw.metadata.pop("experiencers", None)
        unreplaced = [] if raw.fault else self._split(raw)
        parts = unreplaced
        people = self._experiencers(raw, given, parts) if given and parts else []
        if self.rules:
            parts, people = replace(parts, people, self.rules, MAX_TEXT_LENGTH, self.kind)
        try:
            metadata = to_json(raw.metadata)
        except orjson.JSONEncodeError as error:
            raise Refused("a field is nested deeper than the limit of 250 levels.") from error
        part_texts = list(map(part_text, parts))
        unchanged = line == " ".join(part_texts).replace("\n", " ")
        draft = Draft(
            where=raw.where,
            origin=raw.origin,
            key=raw.id,
            parts=to_json(parts),
            part_count=len(parts),
            experiencers=to_json(people),
            metadata=metadata,
            original="" if unchanged else visible(original).strip(),
            fingerprint=digest(f"{raw.id}\n{line}"),
            digest=content_digest(part_texts),
        )
        if earlier:
            draft.status, draft.reason, draft.score = earlier
            draft.dropped_by = "earlier" if draft.status in ("dropped", "rejected") else ""
        self._judge(draft, raw, unreplaced, parts)
        return draft

    def _as_written(self, raw: RawText) -> str:
        if raw.parts is not None:
            return "\n".join(raw.parts)
        return script(raw.messages or [], self.kind) if raw.text is None else raw.text

    def _judge(self, draft: Draft, raw: RawText, unreplaced: list[Part], parts: list[Part]) -> None:
        tokens = None
        if self.lexicon and self.kind == "dialogue":
            draft.score = score(_customers_words(parts), self.lexicon)
        elif self.lexicon:
            tokens = words(part_words(parts))
            draft.score = score(tokens, self.lexicon)
        filtered = self.filter.problem(raw.metadata)
        if draft.dropped_by:
            return
        options = self.options
        if filtered:
            draft.drop("filter", filtered)
        elif raw.fault:
            draft.drop("unreadable", raw.fault)
        elif not parts:
            is_dialogue = self.kind == "dialogue"
            draft.drop("empty", "no message from the customer" if is_dialogue else "empty")
        elif problem := length_problem(len(parts), options.min_parts, options.max_parts):
            draft.drop("length", problem)
        elif found := self._screen(unreplaced, tokens if parts is unreplaced else None):
            draft.drop("screening", f"on the screening list: {', '.join(found[:5])}")

    def _screen(self, parts: list[Part], tokens: list[str] | None) -> list[str]:
        if not self.blocklist:
            return []
        present = set(words(part_words(parts)) if tokens is None else tokens)
        found = self.blocklist.find(texts_of(parts), present)
        self.screened += 1
        if found:
            self.caught += 1
        elif self.screens_in_english and languages.seems_foreign(present):
            self.foreign += 1
        return found

    def _split(self, raw: RawText) -> list[Part]:
        if self.kind == "conversation":
            return single_turns(raw.messages or [])
        if raw.parts is not None:
            if self.kind == "event" and len(raw.parts) > 1:
                cause = f"an event has one part, but this has {len(raw.parts)}."
                raise Refused(f"{cause} Import it as a narrative.")
            return list(filter(None, map(self._given_part, raw.parts)))
        if self.kind == "dialogue":
            return bi_turns(spoken(raw.messages or [], raw.sides or {}))
        text = self._cleaned(raw)
        sentences = split_sentences(text, self.language) if self.kind == "narrative" else [text]
        return [sentence.replace("\n\n", " ") for sentence in sentences if sentence]

    def _cleaned(self, raw: RawText) -> str:
        text = raw.text or ""
        if has_markers(text):
            raise Refused("the text has the markers of a chat. Import it with the kind dialogue.")
        if markup.is_markup(text) and not self.options.keep_markup:
            text = markup.without_markup(text)
            self.marked_up += 1
        text = paragraphs(text)
        if self.options.keep_tags:
            return text
        header, text = split_header(text)
        if header:
            raw.metadata["text_header" if "header" in raw.metadata else "header"] = header
        return without_closing_tag(text)

    def _given_part(self, text: str) -> Part:
        if self.kind == "dialogue" and (messages := read_sides(text, self.speakers)):
            return spoken(messages, _SIDES)
        return visible(text).strip()

    def _experiencers(self, raw: RawText, given: Json, parts: list[Part]) -> list[Experiencer]:
        """Offsets count in the part as the file has it. With no parts, cleaning may blur them."""
        written: list[Part] | None = None
        if self.kind not in CHATS and (raw.parts is not None or len(parts) == 1):
            written = list(raw.parts or [raw.text or ""])
        found: list[Experiencer] = []
        moving: list[Experiencer] = []
        for each in experiencers.parse(given):
            if isinstance(each, str):
                found.append(each)
            elif "start" in each and written:
                moving.append(experiencers.locate(each, written))
            elif "text" in each or _is_verbatim(self._as_written(raw), parts, each.get("part", 1)):
                found.append(experiencers.locate(each, parts))
            else:
                raise Refused(
                    "cleaning changes the part that an experiencer is in, so its start and end are "
                    'ambiguous. Give its words as "text" instead.'
                )
        return experiencers.in_order(found + follow(moving, written or parts, parts))


def _check_lengths(key: str, original: str) -> None:
    if len(original) > MAX_TEXT_LENGTH:
        cause = f"the text has {len(original):,} characters"
        remedy = "If it is several texts in a .txt file, give --text-per line or paragraph."
        raise Question("text_per", f"{cause}, more than the limit of {MAX_TEXT_LENGTH:,}. {remedy}")
    if len(key) > MAX_ID_LENGTH:
        cause = f"the id is longer than the limit of {MAX_ID_LENGTH} characters."
        raise Question("id_column", f"{cause} Name the right column with --id-column.")


def _is_verbatim(written: str, parts: list[Part], number: int) -> bool:
    if not 1 <= number <= len(parts):
        return True  # `locate` names that fault.
    text = part_text(parts[number - 1])
    return written.startswith(text) if number == 1 else text in written


def _customers_words(parts: list[Part]) -> list[str]:
    said = []
    for part in parts:
        said += [text for speaker, _, text in segments(part) if speaker != AGENT]
    return words(" ".join(said))


class _Decision(NamedTuple):
    status: str
    reason: str
    score: float | None


def _earlier_decision(raw: RawText) -> _Decision | None:
    """What `export_texts` wrote. Without it, a text that was screened out would come back."""
    fields: Fields = raw.metadata
    if raw.parts is None or not {"status", "reason", "score"} <= fields.keys():
        return None
    if fields["status"] not in ("kept", "dropped", "accepted", "rejected"):
        return None
    status, reason, rank = fields.pop("status"), fields.pop("reason"), fields.pop("score")
    if isinstance(metadata := fields.get("metadata"), dict):
        del fields["metadata"]
        fields.update(metadata)
    rank = float(rank) if isinstance(rank, int | float) else None
    return _Decision(str(status), one_line(str(reason or "")), rank)
