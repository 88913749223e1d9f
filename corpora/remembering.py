"""How a corpus was prepared, so that a second import starts from the same settings."""

import os
from collections.abc import Mapping, Sequence

from corpora.asking import Question, flag
from corpora.models import Corpus, WordList, options_in_words
from corpora.options import BUILTIN, LISTS, NONE, ImportOptions, Value, is_set
from corpora.readers.files import File, Source, load
from corpora.readers.reading import Reading
from corpora.readers.texts import read
from corpora.speakers import SIDE_OPTIONS, plain
from partwise.errors import Refused

_PREPARATION = ("only", "drop", "drop_messages", "keep_tags", "keep_markup", "others")
_COLUMNS = ("id_column", "text_column", "speaker_column", "order_column", "reply_column")
# These mean something only beside their list.
_WITH_LIST = {"blocklist": ["blocklist_column"], "lexicon": ["lexicon_column", "top"]}


def with_lists_loaded(options: ImportOptions) -> ImportOptions:
    """So that the lists which are kept are those that were used."""
    for role in LISTS:
        file = getattr(options, role)
        if file and file != BUILTIN:
            options = options.changed({role: load(file)})
    return options


def keep_lists(corpus: Corpus, options: ImportOptions) -> None:
    corpus.word_lists.all().delete()
    for role in LISTS:
        if isinstance(file := getattr(options, role), Source):
            name = options.chosen()[role]
            WordList.objects.create(corpus=corpus, role=role, name=str(name)[-255:], data=file.data)


def continuing(
    corpus: Corpus | None,
    options: ImportOptions,
    files: Sequence[File],
    notices: list[str],
) -> ImportOptions:
    """The options, with what they leave open taken from the corpus and its last import."""
    last = corpus.imports.order_by("pk").last() if corpus else None
    if corpus is None or last is None or options.fresh:
        return options
    earlier = last.options
    taken = {name: earlier[name] for name in _PREPARATION if name in earlier}
    if not options.min_parts and not options.max_parts:
        taken |= {"min_parts": corpus.min_parts, "max_parts": corpus.max_parts}
    taken |= _earlier_lists(corpus, earlier, options, notices)
    taken = {name: value for name, value in taken.items() if not is_set(getattr(options, name))}
    for option in SIDE_OPTIONS.values():
        if names := _without_a_side(earlier.get(option, []), options):
            taken[option] = [*getattr(options, option), *names]
    continued = options.changed(taken)
    columns = {name: earlier[name] for name in _COLUMNS if earlier.get(name, NONE) != NONE}
    columns = {name: value for name, value in columns.items() if not getattr(options, name)}
    if columns and _has_columns(files, corpus.kind, continued.changed(columns)):
        continued = continued.changed(columns)
    given = options.chosen()
    added = {name: value for name, value in continued.chosen().items() if given.get(name) != value}
    if added:
        settings = options_in_words(added)
        notices.append(f"As in the last import: {settings}. To start from none, give --fresh.")
    return continued


def _earlier_lists(
    corpus: Corpus, earlier: Mapping[str, Value], options: ImportOptions, notices: list[str]
) -> dict[str, Value]:
    """The lists that were not given again, with the options that belong to them."""
    taken: dict[str, Value] = {}
    kept = {each.role: Source(each.name, bytes(each.data)) for each in corpus.word_lists.all()}
    for role in LISTS:
        if role not in earlier or getattr(options, role):
            continue
        if role in kept or earlier[role] == BUILTIN:
            taken[role] = kept.get(role, BUILTIN)
            taken |= {name: earlier[name] for name in _WITH_LIST.get(role, []) if name in earlier}
        else:
            notices.append(
                f"The last import used {flag(role)} {earlier[role]}, before Partwise kept such "
                "files. It is not used now, unless you give it again."
            )
    return taken


def _without_a_side(names: list[str], options: ImportOptions) -> list[str]:
    given: set[str] = set()
    for option in SIDE_OPTIONS.values():
        given.update(map(plain, getattr(options, option)))
    return [name for name in names if plain(name) not in given]


def _has_columns(files: Sequence[File], kind: str, options: ImportOptions) -> bool:
    """Whether the first file is laid out as the last import's were."""
    if not files or not (isinstance(files[0], Source) or _can_be_read_twice(str(files[0]))):
        return False
    try:
        next(read(files[:1], Reading(kind, options, heads_only=True)), None)
    except Refused as error:
        return not (isinstance(error, Question) and error.option in _COLUMNS)
    return True


def _can_be_read_twice(path: str) -> bool:
    return os.path.isfile(path) or os.path.isdir(path)
