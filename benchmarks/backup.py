"""Time a large study's move from SQLite to PostgreSQL and back, and check that its export stays the same.

python -m benchmarks.backup [ANSWERS]
"""

import hashlib
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.services import Installation, postgres_server


def measure(label, installation, *arguments):
    start = time.perf_counter()
    process = subprocess.Popen(installation.command(*arguments), env=installation.env, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, label
    seconds, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    print(f"{label:<24}{seconds:6.1f} s, {cpu:5.1f} s of its own CPU, {usage.ru_maxrss // 1000} MB", flush=True)


def export_digest(installation, folder):
    installation.run("export", "seeded", "--format", "jsonl", "--output", folder / "export")
    with open(folder / "export", "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def main(answers=1_000_000):
    with tempfile.TemporaryDirectory() as name, postgres_server(durable=True) as postgres:
        folder = Path(name)
        first, last, file = Installation(folder / "first"), Installation(folder / "last"), folder / "backup.zip"
        moved = Installation(folder / "moved", DATABASE_URL=postgres.url)
        first.python(f"from benchmarks.seed import seed; seed({int(answers)})")
        measure("Back up SQLite", first, "backup", file)
        measure("Restore to PostgreSQL", moved, "restore", file)
        measure("Back up PostgreSQL", moved, "backup", file)
        measure("Restore to SQLite", last, "restore", file)
        same = len({export_digest(each, folder) for each in (first, moved, last)}) == 1
        print(f"The file has {file.stat().st_size // 10**6} MB. The exports {'are identical' if same else 'DIFFER'}.")
    sys.exit(not same)


if __name__ == "__main__":
    main(*sys.argv[1:])
