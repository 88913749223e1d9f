"""Feed damaged files to every reader and to the protocol loader, under a cap on memory and time.

    python -m benchmarks.fuzz [--cases 20000] [--seed 1] [--keep FOLDER]

Each file must be taken or refused with a message. Anything else is printed, once for each place in the code.
"""

import argparse
import csv
import faulthandler
import io
import json
import os
import random
import resource
import signal
import sys
import tempfile
import time
import traceback
from collections import Counter
from functools import partial
from pathlib import Path

import django

from benchmarks.fuzz_mutations import mutate, zipped

MEMORY_BYTES = 1_000_000_000
CPU_SECONDS = 5
STORY = "I saw my sister, Dr. Lee. She ran… “Wait!” I said. Then I woke up 🙂"
STORIES = [{"id": f"d{number}", "text": f"{STORY} Night {number}.", "series": "a"} for number in range(3)]
CHAT = [
    {"id": "c1", "turn": n, "speaker": who, "text": f"Line {n}."} for n, who in enumerate(["agent", "customer"] * 2)
]
SPANS = [{"id": "e1", "parts": [STORY], "experiencers": ["writer", {"part": 1, "start": 6, "end": 15}]}]
RATED = {"begin": 6, "end": 15, "emotion": ["joy"], "appraisals": {"suddenness": 3}}
RELEASE = [{"id": 1, "text": STORY, "annotations": {"raw": [{"id": "1a", "experiencers": [RATED]}]}}]


class TooSlow(BaseException):
    """Not an Exception, which a reader might turn into a refusal."""


def in_every_format(rows):
    import openpyxl

    table = [list(rows[0]), *(list(row.values()) for row in rows)]
    files = {"a.json": json.dumps(rows).encode(), "a.jsonl": "\n".join(map(json.dumps, rows)).encode()}
    for name, delimiter in [("a.csv", ","), ("a.tsv", "\t")]:
        csv.writer(text := io.StringIO(), delimiter=delimiter).writerows(table)
        files[name] = text.getvalue().encode()
    book = openpyxl.Workbook()
    for row in table:
        book.active.append(row)
    book.save(file := io.BytesIO())
    return files | {"a.xlsx": file.getvalue()}


def targets():
    """Each is a label, a function of a file, and a good file's name and content."""
    from django.core.management import call_command

    from annotation.protocols.loading import PRESETS, load_protocol, preset
    from annotation.studies import create_study
    from corpora.importing import import_texts
    from corpora.options import ImportOptions
    from corpora.readers.files import Source, read_text
    from results.importing.annotations import import_annotations
    from tests.exported import exported_rows
    from tests.factories import KINDS, make_corpus, make_study, simulated_study

    def texts(kind, file):
        import_texts([file], "fuzzed", kind)

    def word_list(option, file):
        import_texts([Source("a.txt", STORY.encode())], "fuzzed", "narrative", ImportOptions(**{option: file}))

    def protocol(file):
        """One that loads must also carry a simulated annotator to the export, or be refused on the way."""
        kind = KINDS[Path(file.name).stem]
        load_protocol(source := read_text(file))
        corpus = make_corpus([1 if kind == "event" else 2], kind)
        study = simulated_study(create_study("fuzzed", corpus, source))
        list(exported_rows(study))

    study, answers = simulated_study(make_study([2, 2])), {}
    make_study(slug="empty", corpus=study.corpus)
    for format in ("csv", "jsonl", "xlsx", "parquet"):
        path = Path(os.environ["PARTWISE_HOME"], f"a.{format}")
        call_command("export", study.slug, format=format, output=path, stderr=io.StringIO())
        answers[path.name] = path.read_bytes()
    story, release = {"a.txt": STORY.encode()}, json.dumps(RELEASE).encode()
    rules = {"a.txt": b"my sister => a friend\nLee => Kim\n", "a.json": b'{"Lee": "Kim"}', "a.csv": b"old,new\nLee,Kim"}
    groups = {
        "narratives": (
            partial(texts, "narrative"),
            in_every_format(STORIES) | story | {"a.zip": zipped({"d/a.txt": STORY, "d/b.csv": "id,text\n1,Hello."})},
        ),
        "dialogues": (
            partial(texts, "dialogue"),
            in_every_format(CHAT)
            | {"b.jsonl": json.dumps({"id": 1, "messages": CHAT}).encode(), "a.txt": b"==ADMIN== Hi. ==PART== Help!"},
        ),
        "events": (partial(texts, "event"), {"a.jsonl": json.dumps(SPANS[0]).encode()}),
        "blocklist": (partial(word_list, "blocklist"), {"a.txt": b"# Words\nknife\nkill*\nold house\n"}),
        "lexicon": (partial(word_list, "lexicon"), {"a.txt": b"sister\ttrust\t1\nran\tfear\t0\nwait\tfear\t1\n"}),
        "replacements": (partial(word_list, "replacements"), rules),
        "answers": (lambda file: import_annotations(file, "empty"), answers),
        "release": (
            lambda file: import_annotations(file, "release"),
            {"a.json": release, "a.zip": zipped({"x/corpus-corpus.json": release})},
        ),
        "protocol": (
            protocol,
            {f"{name}.yaml": preset(name).encode() for name in PRESETS},
        ),
    }
    return [(label, read, name, data) for label, (read, files) in groups.items() for name, data in files.items()]


def attempt(read, name, data):
    """Returns "taken" or "refused", and stores nothing."""
    from django.db import transaction

    from corpora.readers.files import Source
    from partwise.errors import Refused

    signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
    try:
        with transaction.atomic():
            read(Source(name, data))
            transaction.set_rollback(True)
    except Refused as refusal:
        str(refusal).encode()  # The message must be fit to show.
        if isinstance(refusal.__context__, MemoryError):
            raise
        return "refused"
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    return "taken"


def too_slow(*_):
    raise TooSlow(f"more than {CPU_SECONDS} seconds")


def fuzz(cases, seed, keep):
    signal.signal(signal.SIGPROF, too_slow)
    known, counts, seen, slowest = targets(), Counter(), set(), 0
    for label, read, name, data in known:
        assert attempt(read, name, data) == "taken", f"the good {label} file {name} was refused"
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    for case in range(cases):
        label, read, name, data = known[case % len(known)]
        data, start = mutate(name, data, random.Random(f"{seed}:{case}")), time.process_time()
        # A loop inside a C library would never see the timer's signal. This one ends the process.
        resource.setrlimit(resource.RLIMIT_CPU, (int(start) + 4 * CPU_SECONDS, resource.RLIM_INFINITY))
        try:
            counts[attempt(read, name, data)] += 1
        except (Exception, TooSlow) as error:
            counts["failed"] += 1
            frames = traceback.extract_tb(error.__traceback__)
            place = (
                type(error),
                [(each.filename, each.lineno) for each in frames if "-packages" not in each.filename][-1],
            )
            if place not in seen:
                seen.add(place)
                print(
                    f"Case {case}, {label} {name}: {ascii(error)[:200]}", *traceback.format_list(frames[-4:]), sep="\n"
                )
                if keep:
                    (keep / f"{case}-{label}-{name}").write_bytes(data)
        slowest = max(slowest, time.process_time() - start)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1000
    print(json.dumps({**counts, "good files": len(known), "slowest seconds": round(slowest, 2), "peak MB": peak}))
    return counts["failed"]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--cases", type=int, default=20_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="an existing folder for the files that fail")
    parser.add_argument("--database-url", default="", help="an empty PostgreSQL database to use instead of SQLite")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ |= {"PARTWISE_HOME": home, "DATABASE_URL": options.database_url, "REDIS_URL": ""}
        # Further threads, and Arrow's own allocator, would reserve most of the cap without using it.
        os.environ |= {"OMP_NUM_THREADS": "1", "ARROW_DEFAULT_MEMORY_POOL": "system"}
        os.environ["DJANGO_SETTINGS_MODULE"] = "partwise.settings"
        faulthandler.enable()
        faulthandler.register(signal.SIGXCPU, chain=True)
        django.setup()
        from partwise.database import bring_up_to_date

        bring_up_to_date()
        sys.exit(bool(fuzz(options.cases, options.seed, options.keep)))


if __name__ == "__main__":
    main()
