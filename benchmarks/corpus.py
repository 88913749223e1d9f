"""Time an import from file to ranked corpus, and an import of texts that are already split.

    python benchmarks/corpus.py [--dreams 24000 240000]

The dreams are DreamBank's reports from PARTWISE_REFERENCE_DATA, repeated, each with a closing sentence of its own so
that none is a duplicate. The lexicon has the NRC file's size and random categories. DATABASE_URL is honoured.
"""

import argparse
import csv
import json
import os
import random
import re
import secrets
import subprocess
import sys
import tempfile
import time
from itertools import cycle
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CATEGORIES = ["anger", "anticipation", "disgust", "fear", "joy", "negative", "positive", "sadness", "surprise", "trust"]
LEXICON_WORDS = 14_182


def reports() -> list[str]:
    found = []
    for path in sorted(Path(os.environ.get("PARTWISE_REFERENCE_DATA", "."), "dreambank").glob("*.tsv")):
        with path.open(encoding="utf-8", newline="") as file:
            found += [row["dream"] for row in csv.DictReader(file, delimiter="\t")]
    return found or sys.exit("Set PARTWISE_REFERENCE_DATA to a folder that holds dreambank/*.tsv.")


def write_dreams(path: Path, dreams: list[str], count: int) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        rows = ((number, f"{dream} That was night {number}.") for number, dream in zip(range(count), cycle(dreams)))
        table = csv.writer(file, delimiter="\t", quoting=csv.QUOTE_ALL)
        table.writerow(["n", "dream"])
        table.writerows(rows)


def write_lexicon(path: Path, dreams: list[str]) -> None:
    rng = random.Random(0)
    words = sorted({word for dream in dreams for word in re.findall(r"[a-z]+", dream.lower())})[:LEXICON_WORDS]
    words += [f"filler{number}" for number in range(LEXICON_WORDS - len(words))]
    lines = (f"{word}\t{category}\t{int(rng.random() < 0.07)}\n" for word in words for category in CATEGORIES)
    path.write_text("".join(lines), encoding="utf-8")


def partwise(home: Path, *arguments: object) -> dict[str, float]:
    command = [sys.executable, str(ROOT / "manage.py"), *map(str, arguments)]
    start = time.perf_counter()
    process = subprocess.Popen(command, env={**os.environ, "PARTWISE_HOME": str(home)}, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = status
    if status:
        sys.exit(f"{' '.join(command)} failed.")
    return {
        "seconds": round(time.perf_counter() - start, 2),
        "cpu_seconds": round(usage.ru_utime + usage.ru_stime, 2),
        "peak_mb": round(usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6),
    }


def split_texts(home: Path, parts: int = 20_000, each: int = 5) -> dict[str, float]:
    """In this process and without start-up, as a server that is running does it."""
    os.environ |= {"PARTWISE_HOME": str(home), "DJANGO_SETTINGS_MODULE": "partwise.settings"}
    sys.path.insert(0, str(ROOT))
    import django

    django.setup()
    from corpora.importing import import_texts
    from corpora.readers.files import Source

    sentence = "This is sentence {} of text {}, and it is about as long as one in a dream."
    texts = ({"id": n, "parts": [sentence.format(k, n) for k in range(each)]} for n in range(parts // each))
    source = Source("texts.jsonl", "\n".join(map(json.dumps, texts)).encode())
    start, cpu = time.perf_counter(), time.process_time()
    assert import_texts([source], f"split-{secrets.token_hex(4)}", "narrative").kept == parts // each
    return {"seconds": round(time.perf_counter() - start, 2), "cpu_seconds": round(time.process_time() - cpu, 2)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--dreams", type=int, nargs="+", default=[24_000, 240_000])
    counts, dreams = parser.parse_args().dreams, reports()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_lexicon(folder / "lexicon.txt", dreams)
        for count in counts:
            home = folder / f"home-{count}"
            write_dreams(folder / "dreams.tsv", dreams, count)
            partwise(home, "migrate")
            result = partwise(
                *(home, "import_texts", folder / "dreams.tsv", "--corpus", f"dreams-{secrets.token_hex(4)}"),
                *("--kind", "narrative", "--min-parts", 4, "--max-parts", 10, "--blocklist", "builtin"),
                *("--lexicon", folder / "lexicon.txt", "--top", 309),
            )
            megabytes = round((folder / "dreams.tsv").stat().st_size / 1e6)
            print(json.dumps({"dreams": count, "file_mb": megabytes, **result}), flush=True)
        print(json.dumps({"split_parts": 20_000, **split_texts(folder / f"home-{counts[0]}")}))


if __name__ == "__main__":
    main()
