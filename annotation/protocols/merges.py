"""Label merges: which options of a choice count as one class. Stored answers never change."""

from collections.abc import Iterable, Mapping, Sequence

from annotation.protocols.questions.base import CodebookEntry
from partwise.errors import Refused

# Each maps a class to the options that join it. Any other option stays a class of its own.
NAMED: dict[str, dict[str, list[str]]] = {
    "thesis": {"positive": ["joy", "admiration", "gratitude", "relief", "desire"]},
    "paper": {
        "joy": ["joy", "pride", "contentment"],
        "other": ["other", "anticipation", "hope", "surprise", "trust"],
        "sadness": ["sadness", "disappointment", "frustration"],
        "shame": ["shame", "guilt"],
    },
    "maia": {"happiness": ["happiness", "empathy"], "anger": ["anger", "frustration"]},
}
NO_MERGE = ("", "none")

Merge = str | Mapping[str, str | Sequence[str]] | None


def resolve(merge: Merge, options: Iterable[str]) -> dict[str, str]:
    """Map every option to its class, in the options' order.

    `merge` is a name from NAMED, text such as "positive=joy+relief,negative=fear+anger", a
    mapping from a class to a list of options or from an option to its class, or None.
    """
    classes = {option: option for option in options}
    pairs = _pairs(merge)
    if unknown := [option for option in pairs if option not in classes]:
        raise Refused(
            f"The merge names {', '.join(unknown)}, which the question does not offer. "
            f"Its options are {', '.join(classes)}."
        )
    return classes | pairs


def for_codebook(merge: Merge, codebook: Sequence[CodebookEntry]) -> dict[str, dict[str, str]]:
    """Resolve a merge for each choice. It applies to those that offer every option it names.

    Without a merge, the study's own applies. "auto" takes the named one that fits each question.
    """
    merge = merge or next((entry["merge"] for entry in codebook if entry.get("merge")), None)
    offered = {}
    for entry in codebook:
        if entry.get("options"):
            offered[entry["key"]] = [option["key"] for option in entry["options"]]
    if merge == "auto":
        return {key: resolve(suggest(options), options) for key, options in offered.items()}
    named = _pairs(merge).keys()
    fitting = [key for key, options in offered.items() if named <= set(options)]
    if not fitting:
        resolve(merge, next(iter(offered.values()), []))  # Refuses, and says what is missing.
    return {key: resolve(merge if key in fitting else None, offered[key]) for key in offered}


def suggest(options: Iterable[str]) -> str | None:
    """The named merge that was made for these options, if there is one."""
    offered = set(options)
    return next((name for name in NAMED if offered >= _pairs(name).keys()), None)


def classes(mapping: Mapping[str, str]) -> list[str]:
    """The classes of a resolved merge, each where its first option stood."""
    return list(dict.fromkeys(mapping.values()))


def apply(value: str | list[str] | None, mapping: Mapping[str, str]) -> str | list[str] | None:
    """Merge one answer: an option key, a list of keys, or None. A class appears once in a list."""
    if value is None:
        return None
    if isinstance(value, str):
        return mapping[value]
    return list(dict.fromkeys(mapping[option] for option in value))


def _pairs(merge: Merge) -> dict[str, str]:
    if merge is None or merge in NO_MERGE:
        return {}
    if isinstance(merge, str):
        merge = NAMED.get(merge) or _parse(merge)
    pairs: dict[str, str] = {}
    for key, value in merge.items():
        name, options = (value, [key]) if isinstance(value, str) else (key, value)
        for option in options:
            if pairs.setdefault(option, name) != name:
                raise Refused(f"The merge puts {option} into both {pairs[option]} and {name}.")
    return pairs


def _parse(text: str) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for group in text.split(","):
        name, _, joined = (piece.strip() for piece in group.partition("="))
        options = [option.strip() for option in joined.split("+")]
        if not name or not all(options):
            raise Refused(
                f"{text!r} is not a merge. Use one of {', '.join(NAMED)}, or write your own, "
                "such as positive=joy+relief,negative=fear+anger."
            )
        groups.setdefault(name, []).extend(options)
    return groups
