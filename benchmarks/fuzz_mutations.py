"""Ways to damage a good file: in its bytes, its cells, its JSON or YAML values, and inside its zip."""

import io
import json
import re
import zipfile

import yaml

WORDS = [
    *(
        "",
        " ",
        "\0",
        '"',
        "'",
        "\\",
        "\r",
        "\n",
        "\t",
        ",",
        ";",
        "|",
        "\ufeff",
        "\u202e",
        "\u2028",
        "👩‍🚀",
        "İ",
        "ß",
        "\ud800",
    ),
    *(
        "-1",
        "0",
        "1e999",
        "nan",
        "inf",
        "1.5",
        "1,5",
        "²",
        "٣",
        "9" * 30,
        "9" * 5000,
        "true",
        "null",
        "writer",
        "p1:5-2",
    ),
    *(
        "{",
        "[",
        "]",
        "{0.a}",
        "%s",
        "(a*)*$",
        "\\1",
        "\\u0000",
        "\\ud800",
        "&a [*a]",
        "!!binary x",
        "? [a]",
        "<<",
        "---",
    ),
    *(
        "<b",
        "&#0;",
        "==PART==",
        "==ADMIN==",
        "=>",
        "../x",
        "id",
        "text",
        "part",
        "sep=;",
        "XFD1048576",
        "A1:XFD1048576",
    ),
]
VALUES = [None, True, -1, 0, 2**31, 2**63, 10**400, 1e308, float("nan"), [], {}, [[]], [None], [{}], {"": {}}]
LONG = 20_000


def word(rng):
    chosen = rng.choice(WORDS)
    return chosen * (LONG // (len(chosen) or 1)) if rng.random() < 0.08 else chosen


def in_bytes(data, rng):
    start = rng.randrange(len(data) + 1)
    end = min(len(data), start + rng.choice([1, 1, 4, 40, 400]))
    middle = rng.choice(
        [b"", rng.randbytes(end - start), data[start:end] * rng.choice([2, 50]), word(rng).encode(errors="replace")]
    )
    return data[:start] if rng.random() < 0.1 else data[:start] + middle + data[end:]


def in_words(data, rng):
    found = list(re.finditer(rng.choice([rb"\w+", rb"\d+", rb'[^,\t\n"<>]+']), data))
    if not found:
        return data
    chosen = rng.choice(found)
    new = rng.choice(found)[0] if rng.random() < 0.3 else word(rng).encode(errors="surrogatepass")
    return data[: chosen.start()] + new + data[chosen.end() :]


def in_tree(tree, rng):
    if isinstance(tree, dict | list) and tree and rng.random() < 0.9:
        key = rng.choice(list(tree) if isinstance(tree, dict) else range(len(tree)))
        if rng.random() < 0.1:
            del tree[key]
        else:
            tree[key] = in_tree(tree[key], rng)
        return tree
    return json.loads(json.dumps(rng.choice([rng.choice(VALUES), word(rng), [tree], [tree, tree]])))


def in_values(name, data, rng):
    if name.endswith(".yaml"):
        return yaml.dump(in_tree(yaml.load(data, yaml.CBaseLoader), rng)).encode()
    lines = data.splitlines() if name.endswith(".jsonl") else [data]
    number = rng.randrange(len(lines))
    lines[number] = json.dumps(in_tree(json.loads(lines[number]), rng)).encode()
    return b"\n".join(lines)


def in_archive(data, rng):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    # A workbook's cells are in one of its many members.
    name = rng.choices(list(members), [8 if "sheets/" in name else 1 for name in members])[0]
    content = members.pop(name)
    if rng.random() < 0.1:
        name = in_words(name.encode(), rng).decode(errors="replace")[:2000]
    return zipped(members | {name or "x": mutate(name, content, rng)})


def zipped(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return file.getvalue()


def mutate(name, data, rng):
    if data.startswith(b"PK") and rng.random() < 0.8:
        return in_archive(data, rng)
    if name.endswith((".json", ".jsonl", ".yaml")) and rng.random() < 0.6:
        return in_values(name, data, rng)
    for _ in range(rng.choice([1, 1, 2, 5])):
        data = rng.choice([in_bytes, in_words, in_words])(data, rng)
    if rng.random() < 0.05:
        return data.decode(errors="replace").encode(rng.choice(["utf-16", "utf-16-be", "utf-32", "cp1252"]), "replace")
    return data
