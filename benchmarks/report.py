"""Time `partwise report`, start-up included, with 1,000 resamples, and `partwise import_annotations`.

    python benchmarks/report.py [ANSWERS...]

Each case runs in a scratch folder on SQLite, with random answers. Every text has two annotators and the pre-fill
experiment is on, which is the most work that a report of that size can be. Given sizes use the dreams preset.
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
OPTIONS = [f"o{number}" for number in range(28)]
# By name: the questions that replace those of the dreams preset.
QUESTIONS = {
    "dreams": None,
    "28 options": [{"key": "tags", "type": "multiple", "label": "Tags", "options": OPTIONS}],
    "10 sliders": [{"key": f"s{number}", "type": "slider", "label": "How much", "max": 1000} for number in range(10)],
}
# By case: the seconds that its report may take.
TARGETS = {("dreams", 3_600): 3, ("dreams", 500_000): 30, ("28 options", 8_000): 3, ("10 sliders", 3_600): 3}
TEXTS_PER_BATCH = 4


def random_answer(question, rng):
    if question.type == "multiple":
        # So many ticks that nearly every answer is a set of its own.
        return "|".join(rng.sample(OPTIONS, rng.randint(2, 10)))
    return rng.choice(question.options).key if question.options else rng.randint(question.min, question.max)


def write_files(folder, case, answers):
    sys.path.insert(0, str(ROOT))
    from annotation.protocols.loading import load_protocol, preset

    source = json.dumps({"title": case, "questions": QUESTIONS[case]}) if QUESTIONS[case] else preset(case)
    (folder / "protocol.yaml").write_text(source)
    questions = load_protocol(source).by_key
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
                    values = [random_answer(question, rng) for question in questions.values()]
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


def main(cases):
    print(f"{'Questions':<12}{'Answers':>9}  {'Command':<20}{'Wall s':>8}{'CPU s':>8}{'MB':>7}{'Target s':>10}")
    for case, answers in cases:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            write_files(folder, case, answers)
            run(folder, "import_texts", folder / "texts.jsonl", "--corpus", "texts", "--kind", "narrative")
            run(folder, "create_study", "study", "--corpus", "texts", "--protocol", folder / "protocol.yaml")
            commands = {
                "import_annotations": ["import_annotations", folder / "answers.csv", "--study", "study"],
                "report as JSON": ["report", "study", "--output", folder / "report.json"],
                "report as HTML": ["report", "study", "--output", folder / "report.html"],
            }
            for title, arguments in commands.items():
                wall, cpu, memory = run(folder, *arguments)
                target = TARGETS.get((case, answers), "") if arguments[0] == "report" else ""
                figures = f"{wall:>8.1f}{cpu:>8.1f}{memory:>7.0f}{target:>10}"
                print(f"{case:<12}{answers:>9,}  {title:<20}{figures}", flush=True)
            assert json.loads((folder / "report.json").read_text())["sample"]["compared_parts"] == -(-answers // 2)


if __name__ == "__main__":
    main([("dreams", int(size)) for size in sys.argv[1:]] or list(TARGETS))
