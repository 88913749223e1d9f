"""Simulated annotators work over HTTP, in four designs, while servers and a researcher's actions are killed and the
disk fills. Then the books are compared.

    python -m benchmarks.faults [--answers 50000] [--faults 500] [--seed 1] [--database sqlite|postgresql]

The figures are for each database. SQLite runs with the embedded broker, and PostgreSQL with Redis. It needs Linux.
"""

import argparse
import json
import os
import random
import re
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import psycopg

from benchmarks.faults_crowd import Crowd
from tests import services
from tests.services import descendants, running, wait_until

PARTS = 6
PATIENCE = 180
OPEN_SEATS = """
    SELECT (SELECT count(*) FROM annotation_seat) - count(seat_id) FROM annotation_assignment WHERE status = 'finished'
"""


class Site:
    """The running installation. Each fault is a method, which returns once the damage is repaired."""

    def __init__(self, stack, home, database, processes, rng):
        self.installation, self.rng = services.Installation(home, PARTWISE_JOB_STALE_SECONDS="3"), rng
        self.faults = [self.kill_server, self.kill_supervisor, self.kill_web_process, self.kill_worker, self.fill_disk]
        self.faults += [self.kill_import_of_texts, self.kill_import_of_answers, self.kill_erasure, self.kill_migration]
        self.postgres, self.processes, self.is_worker_new = None, processes, True
        if database == "postgresql":
            self.postgres = stack.enter_context(services.postgres_server(durable=True))
            self.redis = stack.enter_context(services.redis_server())
            self.installation.env |= {"DATABASE_URL": self.postgres.url, "REDIS_URL": self.redis.url}
            self.faults += [self.kill_postgres, self.cut_connections, self.kill_redis]

    def start(self, stack, answers, lease_minutes, annotators):
        # Two databases of 0.1.0. The first is migrated in peace, to compare with.
        self.upgraded, self.old = map(self.other_installation, ("upgraded", "old"))
        self.statements = int(act(self.upgraded, "count_migrating()"))
        act(self.old, "restore_as_released()")
        code = f"from benchmarks.faults_study import set_up; set_up({answers}, {PARTS}, {lease_minutes}, {annotators})"
        doors = json.loads(self.installation.python(code))
        self.worker = stack.enter_context(self.installation.worker())
        self.web = stack.enter_context(self.installation.serve("--no-worker", "--processes", self.processes))
        self.crowd = stack.enter_context(Crowd(doors, self.rng.random()))

    def other_installation(self, name):
        database = {"DATABASE_URL": self.postgres.new_database()} if self.postgres else {}
        return services.Installation(self.installation.home / name, **database)

    def number(self, query):
        file = self.installation.home / "partwise.sqlite3"
        with closing(psycopg.connect(self.postgres.url) if self.postgres else sqlite3.connect(file)) as connection:
            return connection.execute(query).fetchone()[0]

    def expect(self, what, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert not self.crowd.problems, self.crowd.problems
            assert time.monotonic() < deadline, f"Waited in vain for {what}.\n{self.logs()}"
            time.sleep(0.02)

    def logs(self):
        return f"Web: {self.web.output()[-2000:]}\nWorker: {self.worker.output()[-2000:]}"

    def expect_answers(self, number):
        self.expect("annotators to carry on", lambda: self.crowd.counts["answers"] >= number)

    def expect_jobs(self):
        def finished():
            return len(list(self.installation.home.glob("relay/*")))

        before = finished()
        self.expect("jobs to carry on", lambda: self.supervise_worker() or finished() > before)
        self.is_worker_new = False

    def supervise_worker(self):
        """A worker refuses to start while the database is down. One that has done a job must never end."""
        if self.is_worker_new and self.worker.popen.poll() is not None:
            assert "The database cannot be used" in self.worker.output().splitlines()[-1], self.logs()
            self.crowd.count("workers started again, having found no database")
            self.worker.start()

    def kill_server(self):
        kill(self.web)
        self.web.start()

    def kill_supervisor(self):
        children = descendants(self.web.popen.pid)
        self.web.popen.kill()
        self.expect("the orphans to leave", lambda: not any(map(running, children)))
        self.web.popen.wait()
        self.web.start()

    def kill_web_process(self):
        def serving():
            with suppress(OSError):
                children = descendants(self.web.popen.pid)
                return {pid for pid in children if b"spawn_main" in Path(f"/proc/{pid}/cmdline").read_bytes()}
            return set()

        before = wait_until(serving)
        os.kill(self.rng.choice(sorted(before)), signal.SIGKILL)
        self.expect("a new web process", lambda: serving() - before or self.web.popen.poll() is not None)
        # Granian gives up on a process that dies twice within seconds, and leaves it to the system's supervisor.
        if self.web.popen.poll() is not None:
            self.kill_server()

    def kill_worker(self):
        self.carry_on_without(self.worker)
        self.is_worker_new = True

    def kill_redis(self):
        self.carry_on_without(self.redis)

    def carry_on_without(self, process):
        errors = self.crowd.counts["server errors"]
        kill(process)
        self.expect_answers(self.crowd.allowance)
        assert self.crowd.counts["server errors"] == errors, "Annotators noticed that jobs were down."
        process.start()

    def kill_postgres(self):
        kill(self.postgres)
        time.sleep(self.rng.random())
        self.postgres.start()

    def cut_connections(self):
        with psycopg.connect(self.postgres.url, autocommit=True) as connection:
            others = "pg_stat_activity WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()"
            connection.execute(f"SELECT pg_terminate_backend(pid) FROM {others}")

    def kill_import_of_texts(self):
        act(self.installation, f"cut_short(import_of_texts, {self.rng.random()})")

    def kill_import_of_answers(self):
        act(self.installation, f"cut_short(import_of_answers, {self.rng.random()})")

    def kill_erasure(self):
        act(self.installation, f"cut_short(erasing, {self.rng.random()})")

    def kill_migration(self):
        """Short of the last statements, which come after the commit."""
        act(self.old, f"cut_migration_short({self.rng.randrange(self.statements - 5)})")

    def fill_disk(self):
        """A limit on file size refuses or cuts short every write beyond it, and needs no privileges."""
        writers, errors = (
            [self.postgres] if self.postgres else [self.web, self.worker],
            self.crowd.counts["server errors"],
        )
        # The crowd waits meanwhile, or it could use up its allowance and never meet the full disk.
        allowance, self.crowd.allowance = self.crowd.allowance, 0
        limit_files(writers, self.rng.randrange(50_000))
        self.crowd.allowance = max(allowance, self.crowd.counts["answers"] + 20)
        self.expect("the full disk to show", lambda: self.crowd.counts["server errors"] > errors)
        time.sleep(self.rng.random())
        limit_files(writers, "unlimited")
        if self.postgres:
            self.kill_postgres()  # It stops when it cannot write its log, and is restarted like any service.


def act(installation, call):
    """Without the command, which would migrate first."""
    code = f"import django; django.setup(); from benchmarks.faults_actions import *; {call}"
    env = installation.env | {"DJANGO_SETTINGS_MODULE": "partwise.settings"}
    done = subprocess.run([sys.executable, "-c", code], env=env, cwd=services.ROOT, capture_output=True, text=True)
    assert done.returncode == 0, f"{call}: {done.stderr}"
    return done.stdout


def answers_in(installation):
    return installation.run("export", "moods", "--include", "all").stdout.splitlines()


def kill(process):
    """PostgreSQL's processes each leave its group, so they are listed first."""
    family = [process.popen.pid, *descendants(process.popen.pid)] if process.popen.poll() is None else []
    for pid in family:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    process.popen.wait()
    wait_until(lambda: not any(map(running, family)))


def limit_files(processes, size):
    for process in processes:
        for pid in [process.popen.pid, *descendants(process.popen.pid)] if process.popen.poll() is None else []:
            command = [services.program("prlimit"), f"--pid={pid}", f"--fsize={size}:"]
            subprocess.run(command, user=process.options.get("user"), stderr=subprocess.DEVNULL)


def run(home, database, answers, faults=None, seed=1, annotators=12, processes=2, lease_minutes=0.5, log=print):
    """Returns the counts, the annotators' own records, and what is stored. Without `faults`, each happens once."""
    rng, plan = random.Random(f"{seed}:{database}"), []
    with ExitStack() as stack:
        site = Site(stack, home, database, processes, rng)
        while len(plan) < (faults or 1):
            plan += rng.sample(site.faults, len(site.faults))
        plan = plan[:faults]
        site.start(stack, answers, lease_minutes, annotators)
        crowd, share = site.crowd, answers // (len(plan) + 1)
        for number, fault in enumerate(plan):
            crowd.allowance = (number + 0.5) * share
            site.expect_answers(crowd.allowance - rng.uniform(0, 0.25) * share)
            crowd.allowance = (number + 1) * share
            log(f"{database} {number + 1}/{len(plan)}: {fault.__name__}, at {crowd.counts['answers']:,} answers")
            fault()
            crowd.count(fault.__name__)
            site.expect_answers(crowd.allowance)
            if number % 2:  # A job has three attempts.
                site.expect_jobs()
        crowd.allowance = float("inf")
        site.expect("every seat to be finished", lambda: site.number(OPEN_SEATS) == 0)
        crowd.has_ended = True
        site.expect("the last people to finish", lambda: not any(thread.is_alive() for thread in crowd.threads))
        site.expect("hidden rows to be swept", lambda: site.number("SELECT count(*) FROM heavy_hidden") == 0)
        site.expect_jobs()
        assert not re.search(r"/a/\w|PROLIFIC_PID", site.web.output()), "The log holds a token or an ID."
        stored = json.loads(site.installation.python("from benchmarks.faults_study import *; print_stored()"))
        stored["migrated"] = [answers_in(site.upgraded), answers_in(site.old)]
    assert not crowd.problems, crowd.problems
    return crowd.counts, crowd.people, stored


def spelt(values):
    """As a form sends them."""
    return tuple(sorted((key, str(value).removesuffix(".0")) for key, value in values.items()))


def audit(people, stored):
    """How often each promise was broken."""
    acknowledged = Counter(
        (person.name, f"t{text}", part, spelt(values | person.closings.get(text, {})))
        for person in people
        for (text, part), values in person.answers.items()
    )
    acknowledged.update((person.name, spelt(person.questionnaire)) for person in people if person.questionnaire)
    kept = Counter(
        (who, text, part, spelt(values if confidence is None else values | {"confidence": confidence}))
        for who, text, part, values, confidence in stored["answers"]
    )
    kept.update((who, spelt(values)) for who, values in stored["questionnaires"])
    holders = Counter(seat for _, seat, status in stored["assignments"] if status in ("active", "finished"))
    finished = {seat for _, seat, status in stored["assignments"] if status == "finished"}
    strangers = {person.name: person for person in people if not person.door.member}
    members = {person.name for person in people if person.door.member}
    sittings = [(who, status) for who, _, status in stored["assignments"] if who not in members]
    completed = {who for who, status in sittings if status in ("finished", "surplus")}
    with_code = {name for name, person in strangers.items() if person.code == stored["codes"][person.door.study]}
    parts = {(person.door.study, f"t{text}", part) for person in people for text, part in person.answers}
    exported, (in_peace, after_kills) = Counter(map(tuple, stored["exported"])), stored["migrated"]
    return {
        "answers lost or changed": (acknowledged - kept).total(),
        "answers doubled or invented": (kept - acknowledged).total(),
        "seats shared": sum(count > 1 for count in holders.values()),
        "seats stranded": sum(seat not in finished or not taken for seat, taken in stored["seats"]),
        "annotators seated twice": len(sittings) - len(strangers),
        "finishers without their code": len(completed ^ with_code),
        "parts not exported as often as planned": sum(exported[part] != stored["opinions"][part[0]] for part in parts),
        "rows changed by killed migrations": len(set(in_peace) ^ set(after_kills)),
        # The last two may be running and waiting.
        "jobs failed or stuck": sum(state != "done" for state in stored["jobs"][:-2]),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--answers", type=int, default=50_000)
    parser.add_argument("--faults", type=int, default=500)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--database", choices=["sqlite", "postgresql"], action="append")
    options, broken = parser.parse_args(), 0
    if options.answers < 100 * options.faults:
        parser.error("allow at least 100 answers for each fault")
    for database in options.database or ["sqlite", "postgresql"]:
        with tempfile.TemporaryDirectory() as home:
            counts, people, stored = run(home, database, options.answers, options.faults, options.seed)
        results = audit(people, stored)
        figures = {"annotators": len(people), "jobs": len(stored["jobs"]), **dict(sorted(counts.items())), **results}
        print(f"\n{database}", *(f"{count:>9,}  {name}" for name, count in figures.items()), "", sep="\n")
        broken += any(results.values())
    sys.exit(broken)


if __name__ == "__main__":
    main()
