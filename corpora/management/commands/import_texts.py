from argparse import ArgumentParser
from dataclasses import fields
from typing import Any

from tqdm import tqdm

from corpora.importing import import_texts
from corpora.models import Import
from corpora.options import KINDS, ImportOptions
from partwise.commands import PartwiseCommand


class Command(PartwiseCommand):
    help = "Read texts from CSV, TSV, xlsx, JSON, JSON Lines, or a folder or zip of .txt files, into a corpus."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("files", nargs="+", metavar="FILE")
        parser.add_argument("--corpus", required=True, metavar="NAME")
        parser.add_argument("--kind", required=True, choices=KINDS)

        add = parser.add_argument_group("choosing texts").add_argument
        add("--only", action="append", metavar="COLUMN=VALUE", help="keep only texts with this metadata; repeatable")
        add("--drop", action="append", metavar="COLUMN=VALUE", help="drop texts with this metadata; repeatable")
        add("--min-parts", type=int, metavar="N", help="drop texts with fewer parts")
        add("--max-parts", type=int, metavar="N", help="drop texts with more parts")
        add("--blocklist", metavar="F", help="drop texts that hold a word or phrase of this file, or of 'builtin'")
        add("--replacements", metavar="F", help="rules such as 'Acme => Brightline', applied in order")
        add("--lexicon", metavar="F", help="rank by the share of emotion words, from a file in the NRC format")
        add("--top", type=int, metavar="N", help="keep only the N best ranked texts of this import")
        add("--review", action="store_true", help="plan only the texts that are accepted in the admin")
        add("--target", type=int, metavar="N", help="how many accepted texts the review aims for")

        add = parser.add_argument_group("reading files").add_argument
        add("--id-column", metavar="NAME")
        add("--text-column", metavar="NAME")
        add("--speaker-column", metavar="NAME")
        add("--agent", action="append", metavar="NAME", help="a speaker on the agent's side; repeatable")
        add("--customer", action="append", metavar="NAME", help="a speaker on the customer's side; repeatable")
        add("--ignore-speaker", action="append", metavar="NAME", help="a speaker to leave out; repeatable")
        add("--keep-tags", action="store_true", help="keep a leading bracketed date and a trailing tag like [BL]")
        add("--language", metavar="CODE", help="for sentence splitting and the annotator's browser; en by default")
        add("--encoding", metavar="NAME", help="if not UTF-8, UTF-16 or Windows-1252")
        add("--sheet", metavar="NAME", help="which sheet of an xlsx file")

    def handle(self, *args: Any, **options: Any) -> None:
        chosen = {field.name: options[field.name] for field in fields(ImportOptions) if options[field.name] is not None}
        with tqdm(unit=" texts", disable=None, leave=False, delay=0.5) as bar:

            def progress(done: int, total: int, message: str) -> None:
                bar.total, bar.desc = total, message
                bar.update(done - bar.n)

            result = import_texts(
                options["files"], options["corpus"], options["kind"], ImportOptions(**chosen), progress=progress
            )
        for notice in result.notices:
            self.notice(notice)
        self.stdout.write(summary(result))


def summary(result: Import) -> str:
    lines = [f"{'Step':<28}{'Out':>9}{'Left':>9}"]
    for row in result.funnel:
        lines.append(
            f"{row['label']:<28}{'' if row['step'] == 'read' else format(row['dropped'], ','):>9}{row['left']:>9,}"
        )
    waiting = "wait for review in the admin" if result.corpus.needs_review else "can be planned"
    return "\n".join([*lines, f"Added {result.added:,} text(s) to {result.corpus}. {result.kept:,} of them {waiting}."])
