"""The steps of an import that look at one text at a time: clean, split, filter, screen, replace and score."""

from dataclasses import dataclass
from hashlib import blake2b
from typing import Any

import orjson

from corpora import experiencers
from corpora.cleaning import one_line, paragraphs, visible, without_tags
from corpora.dialogues import AGENT, Speakers, bi_turns, is_transcript, parse_transcript, spoken
from corpora.experiencers import Experiencer
from corpora.filtering import Filter
from corpora.following import follow
from corpora.options import ImportOptions
from corpora.parts import Part, length_problem, part_text, part_words, segments
from corpora.ranking import read_lexicon, score
from corpora.readers.texts import RawText
from corpora.replacing import read_replacements, replace
from corpora.screening import read_blocklist
from corpora.splitting import split_sentences
from corpora.words import words
from partwise.errors import Refused

MAX_TEXT_LENGTH = 100_000
MAX_ID_LENGTH = 200


@dataclass(slots=True)
class Draft:
    """A text ready to be stored. Its JSON is already written, which takes a fraction of the memory."""

    where: str
    origin: tuple[int, str]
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

    def drop(self, step: str, reason: str) -> None:
        self.status, self.dropped_by, self.reason = "dropped", step, reason


def _json(value: Any) -> str:
    # Decoding also lets go of the buffer that orjson allocates, which is many times larger than its content.
    return orjson.dumps(value).decode()


def digest(text: str) -> str:
    return blake2b(text.encode(), digest_size=16).hexdigest()


def content_digest(parts: list[Part]) -> str:
    """The same for texts that differ only in case, spacing or where they are split."""
    return digest("".join(map(part_text, parts)).lower().replace(" ", "").replace("\n", ""))


class Preparer:
    def __init__(self, kind: str, options: ImportOptions, language: str = "en") -> None:
        self.kind, self.options, self.language = kind, options, language
        self.speakers = Speakers(options.agent, options.customer, options.ignore_speaker)
        self.filter = Filter(options.only, options.drop)
        self.blocklist = read_blocklist(options.blocklist) if options.blocklist else None
        self.lexicon = read_lexicon(options.lexicon) if options.lexicon else None
        self.rules = read_replacements(options.replacements) if options.replacements else []

    def prepare(self, raw: RawText) -> Draft:
        try:
            return self._prepare(raw)
        except Refused as error:
            raise Refused(f"{raw.where}: {error}") from error

    def _prepare(self, raw: RawText) -> Draft:
        original = _as_written(raw)
        if len(original) > MAX_TEXT_LENGTH:
            raise Refused(f"the text has {len(original):,} characters, more than the limit of {MAX_TEXT_LENGTH:,}.")
        if len(raw.id) > MAX_ID_LENGTH:
            raise Refused(f"the id is longer than the limit of {MAX_ID_LENGTH} characters. Is it the right column?")
        line = one_line(original)
        earlier = _earlier_decision(raw)
        given = raw.metadata.pop("experiencers", None)
        parts = unreplaced = self._split(raw)
        people = self._experiencers(raw, given, parts) if given and parts else []
        if self.rules:
            parts, people = replace(parts, people, self.rules, MAX_TEXT_LENGTH)
        try:
            metadata = _json(raw.metadata)
        except orjson.JSONEncodeError as error:
            raise Refused("a field is nested deeper than the limit of 250 levels.") from error
        unchanged = line == " ".join(map(part_text, parts)).replace("\n", " ")
        draft = Draft(
            where=raw.where,
            origin=raw.origin,
            key=raw.id,
            parts=_json(parts),
            part_count=len(parts),
            experiencers=_json(people),
            metadata=metadata,
            original="" if unchanged else visible(original).strip(),
            fingerprint=digest(f"{raw.id}\n{line}"),
            digest=content_digest(parts),
        )
        if earlier:
            draft.status, draft.reason, draft.score = earlier
            draft.dropped_by = "earlier" if draft.status in ("dropped", "rejected") else ""
        self._judge(draft, raw.metadata, unreplaced, parts)
        return draft

    def _judge(self, draft: Draft, metadata: dict[str, Any], unreplaced: list[Part], parts: list[Part]) -> None:
        tokens = None
        if self.lexicon:
            tokens = words(part_words(parts)) if self.kind != "dialogue" else None
            draft.score = score(tokens if tokens is not None else _customers_words(parts), self.lexicon)
        filtered = self.filter.problem(metadata)
        if draft.dropped_by:
            return
        if filtered:
            draft.drop("filter", filtered)
        elif not parts:
            draft.drop("empty", "no message from the customer" if self.kind == "dialogue" else "empty")
        elif problem := length_problem(len(parts), self.options.min_parts, self.options.max_parts):
            draft.drop("length", problem)
        elif self.blocklist:
            if tokens is None or parts is not unreplaced:
                tokens = words(part_words(unreplaced))
            if found := self.blocklist.find([text for part in unreplaced for _, _, text in segments(part)], tokens):
                draft.drop("screening", f"on the screening list: {', '.join(found[:5])}")

    def _split(self, raw: RawText) -> list[Part]:
        if raw.parts is not None:
            if self.kind == "event" and len(raw.parts) > 1:
                raise Refused(f"an event has one part, but this has {len(raw.parts)}. Import it as a narrative.")
            return [part for text in raw.parts if (part := self._given_part(text))]
        if self.kind == "dialogue":
            messages = parse_transcript(raw.text, self.speakers) if raw.text is not None else raw.messages
            return bi_turns(spoken(messages or [], self.speakers))
        text = paragraphs(raw.text or "")
        if "==ADMIN==" in text or "==PART==" in text:
            raise Refused("the text has the markers of a chat. Import it with the kind dialogue.")
        text = text if self.options.keep_tags else without_tags(text)
        sentences = split_sentences(text, self.language) if self.kind == "narrative" else [text]
        return [sentence.replace("\n\n", " ") for sentence in sentences if sentence]

    def _given_part(self, text: str) -> Part:
        if self.kind == "dialogue" and is_transcript(text, self.speakers):
            return spoken(parse_transcript(text, self.speakers), self.speakers)
        return visible(text).strip()

    def _experiencers(self, raw: RawText, given: Any, parts: list[Part]) -> list[Experiencer]:
        """Offsets count in the part as the file has it. If the file has no parts, cleaning makes them ambiguous."""
        written: list[Part] | None = None
        if self.kind != "dialogue" and (raw.parts is not None or len(parts) == 1):
            written = list(raw.parts or [raw.text or ""])
        found: list[Experiencer] = []
        moving: list[Experiencer] = []
        for each in experiencers.parse(given):
            if each == experiencers.WRITER:
                found.append(each)
            elif "start" in each and written:
                moving.append(experiencers.locate(each, written))
            elif "text" in each or _is_verbatim(raw, parts, each.get("part", 1)):
                found.append(experiencers.locate(each, parts))
            else:
                raise Refused(
                    "cleaning changes the part that an experiencer is in, so its start and end are ambiguous. "
                    'Give its words as "text" instead.'
                )
        return experiencers.in_order(found + follow(moving, written or parts, parts))


def _as_written(raw: RawText) -> str:
    if raw.messages is not None:
        return "\n".join(f"{speaker.capitalize()}: {text}" for speaker, text in raw.messages)
    return "\n".join(raw.parts) if raw.parts is not None else raw.text or ""


def _is_verbatim(raw: RawText, parts: list[Part], number: int) -> bool:
    if not 1 <= number <= len(parts):
        return True  # `locate` names that fault.
    written, text = _as_written(raw), part_text(parts[number - 1])
    return written.startswith(text) if number == 1 else text in written


def _customers_words(parts: list[Part]) -> list[str]:
    return words(" ".join(text for part in parts for speaker, _, text in segments(part) if speaker != AGENT))


def _earlier_decision(raw: RawText) -> tuple[str, str, float | None] | None:
    """What `export_texts` wrote. Without this, a text that was screened out would come back as kept."""
    fields = raw.metadata
    if raw.parts is None or not {"status", "reason", "score"} <= fields.keys():
        return None
    if fields["status"] not in ("kept", "dropped", "accepted", "rejected"):
        return None
    status, reason, rank = fields.pop("status"), fields.pop("reason"), fields.pop("score")
    if isinstance(fields.get("metadata"), dict):
        fields.update(fields.pop("metadata"))
    return status, one_line(str(reason or "")), float(rank) if isinstance(rank, int | float) else None
