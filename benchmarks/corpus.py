"""Time an import from file to ranked corpus, of texts that are already split, and of chats.

    python benchmarks/corpus.py [--dreams 24000 240000]
    python benchmarks/corpus.py --preview [--megabytes 300]

The dreams are DreamBank's reports from PARTWISE_REFERENCE_DATA, repeated, each with a closing sentence of its own so
that none is a duplicate. The lexicon has the NRC file's size and random categories. DATABASE_URL is honoured.

--preview times the upload's page for a large file of each format: the request that brings the file, and the one
that follows a changed choice.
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
import zipfile
from collections.abc import Iterator
from itertools import count, cycle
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


def write_dreams(path: Path, dreams: list[str], how_many: int) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        rows = ((number, f"{dream} That was night {number}.") for number, dream in zip(range(how_many), cycle(dreams)))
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


def start_django(home: Path) -> None:
    os.environ |= {"PARTWISE_HOME": str(home), "DJANGO_SETTINGS_MODULE": "partwise.settings"}
    sys.path.insert(0, str(ROOT))
    import django

    django.setup()


def split_texts(parts: int = 20_000, each: int = 5) -> dict[str, float]:
    """In this process and without start-up, as a server that is running does it."""
    from corpora.importing import import_texts
    from corpora.readers.files import Source

    sentence = "This is sentence {} of text {}, and it is about as long as one in a dream."
    texts = ({"id": n, "parts": [sentence.format(k, n) for k in range(each)]} for n in range(parts // each))
    source = Source("texts.jsonl", "\n".join(map(json.dumps, texts)).encode())
    start, cpu = time.perf_counter(), time.process_time()
    assert import_texts([source], f"split-{secrets.token_hex(4)}", "narrative").kept == parts // each
    return {"seconds": round(time.perf_counter() - start, 2), "cpu_seconds": round(time.process_time() - cpu, 2)}


def messages(dreams: list[str]) -> Iterator[tuple[int, int, str, str]]:
    """Chats of ten messages without end: the chat, the turn, the speaker and the words."""
    for number, dream in zip(count(), cycle(dreams)):
        chat, turn = divmod(number, 10)
        words = re.sub(r"[^\w .]", "", dream[:80])
        yield chat, turn, "customer" if turn % 2 else "agent", f"{words} {number}."


def chats(home: Path, dreams: list[str], rows: int = 100_000) -> dict[str, float]:
    path = home.with_name("chats.csv")
    with path.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        table.writerow(["conversation_id", "turn", "speaker", "text"])
        table.writerows(message for _, message in zip(range(rows), messages(dreams), strict=False))
    name = f"chats-{secrets.token_hex(4)}"
    return partwise(home, "import_texts", path, "--corpus", name, "--kind", "dialogue")


def write_lines(path: Path, size: int, first: str, lines: Iterator[str], last: str = "") -> None:
    with path.open("wb") as file:
        file.write(first.encode())
        while file.tell() < size - 2_000:
            file.write(next(lines).encode())
        file.write(last.encode())


def write_workbook(path: Path, size: int, dreams: list[str]) -> None:
    """As Excel saves one, with its strings in a table of their own. `size` is that unpacked."""
    import openpyxl

    empty = path.with_name("empty.xlsx")
    openpyxl.Workbook().save(empty)
    strings, written = ["Fall", "Wer", "Inhalt", "agent", "customer"], 0
    rows_xml = ['<row><c t="s"><v>0</v></c><c t="s"><v>1</v></c><c t="s"><v>2</v></c></row>']
    for chat, turn, _, words in messages(dreams):
        shared = "".join(f'<c t="s" s="0"><v>{at}</v></c>' for at in (3 + turn % 2, len(strings)))
        rows_xml.append(f"<row><c><v>{chat}</v></c>{shared}</row>")
        strings.append(f"{words} {words}")
        written += len(rows_xml[-1]) + len(strings[-1].encode()) + len("<si><t></t></si>")
        if written > size - 100_000:
            break
    main = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
    kind = "application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"
    with zipfile.ZipFile(empty) as book:
        members = {name: book.read(name).decode() for name in book.namelist()}
    declared = f'<Override PartName="/xl/sharedStrings.xml" ContentType="{kind}"/></Types>'
    members["[Content_Types].xml"] = members["[Content_Types].xml"].replace("</Types>", declared)
    members["xl/worksheets/sheet1.xml"] = f"<worksheet {main}><sheetData>{''.join(rows_xml)}</sheetData></worksheet>"
    members["xl/sharedStrings.xml"] = f"<sst {main}><si><t>{'</t></si><si><t>'.join(strings)}</t></si></sst>"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book:
        for name, content in members.items():
            book.writestr(name, content)


def write_large(path: Path, size: int, dreams: list[str]) -> None:
    """Chats with columns of their own names, so that the page also has to guess."""
    said = messages(dreams)
    records = (json.dumps({"Fall": chat, "Wer": who, "Inhalt": words}) for chat, _, who, words in said)
    if path.suffix == ".csv":
        write_lines(path, size, "Fall;Wer;Inhalt\n", (f"{chat};{who};{words}\n" for chat, _, who, words in said))
    elif path.suffix == ".jsonl":
        write_lines(path, size, "", (f"{record}\n" for record in records))
    elif path.suffix == ".json":
        write_lines(path, size, f'{{"data": [{next(records)}', (f", {record}" for record in records), "]}")
    elif path.suffix == ".xlsx":
        write_workbook(path, size, dreams)
    else:
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for number in range(size // 10_000):
                lines = (f"{who}: {words}\n" for _, (_, _, who, words) in zip(range(95), said, strict=False))
                archive.writestr(f"{number}.txt", "".join(lines))


def previews(folder: Path, size: int, dreams: list[str]) -> Iterator[dict[str, object]]:
    """Through Django from the first byte of the request, without the network."""
    from django.contrib.auth.models import User
    from django.test import Client
    from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart

    client = Client(headers={"Host": "127.0.0.1:8000"})
    client.force_login(User.objects.create(username="benchmark", is_staff=True))
    address = "/admin/corpora/corpus/add/"

    def post(fields: dict[str, object]) -> tuple[str, float]:
        body = encode_multipart(BOUNDARY, fields)
        cpu = time.process_time()
        page = client.generic("POST", address, body, MULTIPART_CONTENT).text
        assert page.count("<article") == 8, page
        return page, round(time.process_time() - cpu, 2)

    for format in ("csv", "jsonl", "json", "xlsx", "zip"):
        path = folder / f"large.{format}"
        write_large(path, size, dreams)
        hidden = dict(re.findall(r'name="(csrfmiddlewaretoken|upload)" value="(\w+)"', client.get(address).text))
        fields = {**hidden, "corpus": "large", "kind": "dialogue"}
        with path.open("rb") as file:
            _, first = post({**fields, "files": file})
        _, second = post({**fields, "min_parts": 2})
        megabytes = round(path.stat().st_size / 1e6)
        path.unlink()
        yield {"preview": format, "file_mb": megabytes, "upload_cpu_seconds": first, "cpu_seconds": second}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--dreams", type=int, nargs="+", default=[24_000, 240_000])
    parser.add_argument("--preview", action="store_true")
    parser.add_argument("--megabytes", type=int, default=300)
    arguments, dreams = parser.parse_args(), reports()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if arguments.preview:
            partwise(folder / "home", "migrate")
            start_django(folder / "home")
            for timing in previews(folder, arguments.megabytes * 10**6, dreams):
                print(json.dumps(timing), flush=True)
            return
        write_lexicon(folder / "lexicon.txt", dreams)
        for how_many in arguments.dreams:
            home = folder / f"home-{how_many}"
            write_dreams(folder / "dreams.tsv", dreams, how_many)
            partwise(home, "migrate")
            result = partwise(
                *(home, "import_texts", folder / "dreams.tsv", "--corpus", f"dreams-{secrets.token_hex(4)}"),
                *("--kind", "narrative", "--min-parts", 4, "--max-parts", 10, "--blocklist", "builtin"),
                *("--lexicon", folder / "lexicon.txt", "--top", 309),
            )
            megabytes = round((folder / "dreams.tsv").stat().st_size / 1e6)
            print(json.dumps({"dreams": how_many, "file_mb": megabytes, **result}), flush=True)
        home = folder / f"home-{arguments.dreams[0]}"
        print(json.dumps({"chat_rows": 100_000, **chats(home, dreams)}), flush=True)
        start_django(home)
        print(json.dumps({"split_parts": 20_000, **split_texts()}))


if __name__ == "__main__":
    main()
