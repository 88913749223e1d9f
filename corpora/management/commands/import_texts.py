from argparse import ArgumentParser
from typing import Any

from corpora.asking import flag
from corpora.importing import import_texts
from corpora.models import Import
from corpora.options import BUILTIN, KINDS, OPTIONS, ImportOptions, Option
from partwise.commands import PartwiseCommand
from partwise.progress import progress_bar


class Command(PartwiseCommand):
    help = "Read texts from CSV, TSV, xlsx, JSON or .txt files, or a folder or zip, into a corpus."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("files", nargs="+", metavar="FILE")
        parser.add_argument("--corpus", required=True, metavar="NAME")
        parser.add_argument("--kind", required=True, choices=KINDS)
        group = parser.add_argument_group("choosing texts")
        for option in OPTIONS:
            if option.name == "id_column":
                group = parser.add_argument_group("reading files")
            group.add_argument(flag(option.name), **_argument(option))

    def handle(self, *args: Any, **given: Any) -> None:
        names = [option.name for option in OPTIONS if given[option.name] is not None]
        options = ImportOptions(**{name: given[name] for name in names})
        with progress_bar("texts") as progress:
            files, corpus, kind = given["files"], given["corpus"], given["kind"]
            result = import_texts(files, corpus, kind, options, progress=progress)
        for notice in result.notices:
            self.notice(notice)
        self.stdout.write(summary(result))


def _argument(option: Option) -> dict[str, Any]:
    if option.takes == "switch":
        return {"action": "store_true", "help": option.meaning}
    if option.takes == "number":
        return {"type": int, "metavar": "N", "help": option.meaning}
    if option.takes == "words":
        return {"action": "append", "metavar": "X", "help": f"{option.meaning}; repeatable"}
    if option.choices:
        return {"choices": option.choices, "help": option.meaning}
    if option.name == "blocklist":
        return {"metavar": "F", "help": f"{option.meaning}, or of the English list '{BUILTIN}'"}
    return {"metavar": "F" if option.takes == "file" else "X", "help": option.meaning}


def summary(result: Import) -> str:
    lines = [f"{'Step':<28}{'Out':>9}{'Left':>9}"]
    for row in result.funnel:
        out = "" if row["step"] == "read" else f"{row['dropped']:,}"
        lines.append(f"{row['label']:<28}{out:>9}{row['left']:>9,}")
    waiting = "wait for review in the admin" if result.corpus.needs_review else "can be planned"
    added = f"Added {result.added:,} text(s) to {result.corpus}."
    return "\n".join([*lines, f"{added} {result.kept:,} of them {waiting}."])
