"""Which of an export's answers a run is about."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from annotation.protocols.questions.base import CodebookEntry
from partwise.errors import Refused
from training.engine.families import Settings
from training.engine.rows import Row
from training.engine.texts import messages, span_of, subject_first, turn_of

SHOWN = {"part": "the current part alone", "whole": "the whole text"}


def texts_of(rows: Iterable[Row]) -> dict[str, list[str]]:
    """Each text's parts. One that no row holds is empty."""
    texts: dict[str, list[str]] = defaultdict(list)
    for row in rows:
        parts = texts[row.text_id]
        while len(parts) < row.part:
            parts.append("")
        parts[row.part - 1] = row.text
    return texts


def guess_kind(rows: Sequence[Row]) -> str:
    """The corpus's kind, which a plain export does not say."""
    answered = [row for row in rows if row.answers]
    is_dialogue = all(messages(row.text) for row in rows)
    is_by_turns = are_about_speakers(answered)
    if is_by_turns and (not is_dialogue or len({row.experiencer for row in answered}) > 1):
        return "conversation"
    if is_dialogue:
        return "dialogue"
    return "event" if all(row.part == 1 for row in rows) else "narrative"


def are_about_speakers(rows: Iterable[Row]) -> bool:
    return all(turn_of(row.experiencer, row.text) for row in rows)


def named_experiencers(experiencers: Iterable[str]) -> list[str]:
    """Those that are no marked span, the commonest first."""
    counts = Counter(experiencers)
    named = [name for name in counts if span_of(name) is None]
    return sorted(named, key=lambda name: (-counts[name], name))


def about_experiencer(rows: list[Row], settings: Settings, by_turns: bool) -> list[Row]:
    """Recipes with one answer for each part follow the subject, or whoever is speaking."""
    takes_everyone = by_turns or not settings.follows_one_person
    if not rows or (takes_everyone and not settings.experiencer):
        return rows
    named = named_experiencers(row.experiencer for row in rows)
    if not settings.experiencer and not named:
        raise Refused(
            f"Every answer is about a marked span, which {settings.recipe} cannot follow. "
            "Use joint."
        )
    wanted = settings.experiencer or named[0]
    if wanted not in named:
        known = ", ".join(sorted(named)) or "spans"
        raise Refused(f"No answer is about the experiencer {wanted!r}. The data has: {known}.")
    return [row for row in rows if row.experiencer == wanted]


def in_arms(rows: list[Row], wanted: Sequence[str]) -> list[Row]:
    if not wanted:
        return rows
    found = [row for row in rows if row.reveal in wanted]
    if not found:
        known = ", ".join(sorted({row.reveal for row in rows if row.reveal})) or "no such column"
        raise Refused(f"No answer was given with reveal={','.join(wanted)}. The data has: {known}.")
    return found


def other_views(rows: Sequence[Row]) -> list[str]:
    """Notices about answers that were not given on the text so far, which is what a model reads."""
    counts = Counter(row.reveal for row in rows)
    notices = []
    for arm, shown in SHOWN.items():
        if counts[arm]:
            notice = (
                f"{counts[arm]:,} of the {len(rows):,} answers were given with {shown} in view, "
                "but the model reads the text so far."
            )
            if counts["so_far"]:
                notice += " To leave them out, set reveal=so_far."
            notices.append(notice)
    return notices


def once_for_each_text(
    rows: list[Row], codebook: Sequence[CodebookEntry], texts: dict[str, list[str]]
) -> list[Row]:
    """An answer about a whole text stands on each of its rows, but was given after the last part.

    Anywhere earlier it would be hindsight, and on several rows it would count several times.
    """
    about_texts = {entry["key"] for entry in codebook if entry.get("per") == "text"}
    if not about_texts:
        return rows
    kept, seen = [], set()
    # The subject comes before the spans, so that all annotators' answers meet on one row.
    for row in sorted(rows, key=lambda row: subject_first(row.experiencer)):
        reading = row.text_id, row.annotator
        if row.part == len(texts[row.text_id]) and reading not in seen:
            seen.add(reading)
            kept.append(row)
        else:
            answers = {key: value for key, value in row.answers.items() if key not in about_texts}
            kept.append(row._replace(answers=answers))
    return kept
