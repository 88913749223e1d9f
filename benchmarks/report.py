"""Time `partwise report`, start-up included, with 1,000 resamples, and `partwise import_annotations`.

    python benchmarks/report.py [ANSWERS...]

Each size runs in a scratch folder on SQLite. The answers are random and follow the dreams preset. Every text has two
annotators and the pre-fill experiment is on, which is the most work that a report of that size can be.
"""

import csv
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TARGETS = {3_600: 3, 500_000: 30}
TEXTS_PER_BATCH = 4


def write_files(folder, answers):
    sys.path.insert(0, str(ROOT))
    from annotation.protocols.loading import load_protocol, preset

    questions = {question.key: list(question.choices) for question in load_protocol(preset("dreams")).questions}
    rng, number = random.Random(0), 0
    with open(folder / "texts.jsonl", "w") as texts, open(folder / "answers.csv", "w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["text_id", "part", "annotator", "confidence", "batch", "arm", "seconds", "source", *questions])
        while answers > 0:
            length, batch = min(rng.randint(4, 8), -(-answers // 2)), number // TEXTS_PER_BATCH + 1
            parts = [f"This is part {part} of text {number}." for part in range(length)]
            print(json.dumps({"id": f"t{number}", "parts": parts}), file=texts)
            for seat in "ab":
                about = [f"{batch}{seat}", rng.randrange(5), batch, ("prefill", "blank")[batch % 2]]
                for part in range(1, length + 1):
                    values = map(rng.choice, questions.values())
                    table.writerow([f"t{number}", part, *about, rng.randint(5, 60), "simulated", *values])
            answers, number = answers - 2 * length, number + 1


def run(folder, *arguments):
    """The command's wall-clock seconds, CPU seconds and peak memory in MB."""
    environment = {name: value for name, value in os.environ.items() if name != "DATABASE_URL"}
    start = time.perf_counter()
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(
            [sys.executable, ROOT / "manage.py", *arguments],
            env=environment | {"PARTWISE_HOME": str(folder / "home")},
            stdout=output,
            stderr=output,
        )
        _, status, usage = os.wait4(process.pid, 0)
        output.seek(0)
        if status:
            sys.exit(output.read().decode())
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main(sizes):
    print(f"{'Answers':>9}  {'Command':<20}{'Wall s':>8}{'CPU s':>8}{'MB':>7}{'Target s':>10}")
    for answers in sizes:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            write_files(folder, answers)
            run(folder, "import_texts", folder / "texts.jsonl", "--corpus", "texts", "--kind", "narrative")
            run(folder, "create_study", "study", "--corpus", "texts", "--protocol", "dreams")
            commands = {
                "import_annotations": ["import_annotations", folder / "answers.csv", "--study", "study"],
                "report as JSON": ["report", "study", "--output", folder / "report.json"],
                "report as HTML": ["report", "study", "--output", folder / "report.html"],
            }
            for title, arguments in commands.items():
                wall, cpu, memory = run(folder, *arguments)
                target = TARGETS.get(answers, "") if arguments[0] == "report" else ""
                print(f"{answers:>9,}  {title:<20}{wall:>8.1f}{cpu:>8.1f}{memory:>7.0f}{target:>10}", flush=True)
            assert json.loads((folder / "report.json").read_text())["sample"]["compared_parts"] == -(-answers // 2)


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or list(TARGETS))
