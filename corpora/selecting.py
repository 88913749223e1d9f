"""The steps of an import that compare texts: ids, duplicates, the ranking and the funnel."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import count
from typing import NamedTuple, TypedDict

from corpora.asking import Question, listing
from corpora.options import ImportOptions
from corpora.preparing import Draft, digest
from corpora.readers.reading import Origin
from corpora.readers.texts import stem
from partwise.errors import Refused

# Such a draft is not stored.
KNOWN = "known"
STEPS = {
    KNOWN: "Already in the corpus",
    "earlier": "Left out before the export",
    "filter": "Filtered by metadata",
    "unreadable": "Spreadsheet errors",
    "empty": "Empty",
    "length": "Too short or too long",
    "screening": "On the screening list",
    "duplicate": "Duplicates",
    "rank": "Ranked below the top",
}


class Stored(NamedTuple):
    """What must be known of a text that is already in the corpus."""

    key: str
    file: str
    fingerprint: str
    digest: str
    status: str


def select(
    drafts: list[Draft],
    stored: list[Stored],
    top: int | None,
    notices: list[str],
) -> list[Draft]:
    """The drafts that are new to the corpus, each with a key of its own and its final status."""
    check_ids(drafts)
    new = _unknown(drafts, {text.fingerprint for text in stored})
    if len(new) < len(drafts):
        notices.append(
            f"{len(drafts) - len(new):,} text(s) were in the corpus already, and stay as they are. "
            "To prepare them with other options, import them into a new corpus."
        )
    _assign_keys(new, {text.key: text.file for text in stored}, notices)
    firsts = {text.digest: text.key for text in stored if text.status != "dropped"}
    for draft in new:
        original = draft.key if draft.dropped_by else firsts.setdefault(draft.digest, draft.key)
        if original != draft.key:
            draft.drop("duplicate", f"duplicate of {original}")
    if top:
        ranked = [draft for draft in new if not draft.dropped_by]
        ranked.sort(key=lambda draft: -(draft.score or 0))
        for place, draft in enumerate(ranked[top:], top + 1):
            draft.drop("rank", f"ranked {place}, below the top {top}")
    return new


def check_ids(drafts: list[Draft]) -> None:
    """Within a file, an id names one text. A row that is repeated whole becomes 7~2."""
    firsts: dict[Origin, dict[str, Draft]] = defaultdict(dict)
    repeats: Counter[tuple[Origin, str]] = Counter()
    for draft in drafts:
        first = firsts[draft.origin].setdefault(draft.key, draft)
        if first is draft or not draft.key:
            continue
        if first.fingerprint != draft.fingerprint:
            raise Question(
                "id_column",
                f"{draft.where}: the id {draft.key} belongs to another text ({first.where}). "
                "Name another column with --id-column, or number the texts with --id-column none. "
                "If an id's rows are the parts of one text, give --text-per id. Import chats with "
                "the kind dialogue or conversation.",
            )
        repeats[draft.origin, draft.key] += 1
        draft.key += f"~{repeats[draft.origin, draft.key] + 1}"


def _unknown(drafts: list[Draft], known: set[str]) -> list[Draft]:
    # A repeated row gets a fingerprint of its own, so that it is stored once, as a duplicate.
    repeats: Counter[str] = Counter()
    for draft in drafts:
        repeats[draft.fingerprint] += 1
        if (number := repeats[draft.fingerprint]) > 1:
            draft.fingerprint = digest(f"{draft.fingerprint}{number}")
        if draft.fingerprint in known:
            draft.dropped_by = KNOWN
    return [draft for draft in drafts if draft.dropped_by != KNOWN]


def _assign_keys(drafts: list[Draft], stored: dict[str, str], notices: list[str]) -> None:
    """A text keeps its id. If its file shares ids with another, they all take the file's name."""
    origins: dict[Origin, list[Draft]] = defaultdict(list)
    for draft in drafts:
        origins[draft.origin].append(draft)
    uses: Counter[str] = Counter()
    for group in origins.values():
        uses.update({draft.key for draft in group if draft.key})
    taken = {*stored, *uses}
    renamed: list[str] = []
    for (_, file), group in origins.items():
        name = stem(file)
        _refuse_changed(group, file, name, stored)
        shared = any(draft.key and (uses[draft.key] > 1 or draft.key in stored) for draft in group)
        if shared:
            renamed.append(file)
        numbered = (f"{name}-{number}" for number in count(1))
        for draft in group:
            if not draft.key:
                draft.key = _free(numbered, taken)
            elif shared:
                draft.key = _free(_variants(f"{name}:{draft.key}"), taken)
    if renamed:
        cause = f"Ids in {listing(renamed, 10)} are also used in other files"
        notices.append(f"{cause}, so they take the form {stem(renamed[0])}:ID.")


def _refuse_changed(group: list[Draft], file: str, name: str, stored: dict[str, str]) -> None:
    for draft in group:
        if draft.key and file[:255] in (stored.get(draft.key), stored.get(f"{name}:{draft.key}")):
            raise Refused(
                f"{draft.where}: the corpus already has a text {draft.key} from a file of this "
                "name, with other words. Correct that text in the review queue, or give this one a "
                "new id, or import into a new corpus."
            )


def _variants(key: str) -> Iterable[str]:
    return (f"{key[:245]}~{number}" if number > 1 else key for number in count(1))


def _free(candidates: Iterable[str], taken: set[str]) -> str:
    key = next(key for key in candidates if key not in taken)
    taken.add(key)
    return key


class FunnelRow(TypedDict):
    step: str
    label: str
    dropped: int
    left: int


def funnel(read: int, new: list[Draft], options: ImportOptions) -> list[FunnelRow]:
    """For each step that was asked for or took effect: how many texts went, and how many stayed."""
    dropped = Counter(draft.dropped_by for draft in new)
    dropped[KNOWN] = read - len(new)
    asked = {
        "filter": options.only or options.drop,
        "length": options.min_parts or options.max_parts,
        "screening": options.blocklist,
        "duplicate": True,
        "rank": options.top,
    }
    rows = [FunnelRow(step="read", label="Read", dropped=0, left=read)]
    for step, label in STEPS.items():
        if dropped[step] or asked.get(step):
            left = rows[-1]["left"] - dropped[step]
            rows.append(FunnelRow(step=step, label=label, dropped=dropped[step], left=left))
    return rows
