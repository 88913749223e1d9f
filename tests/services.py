"""Real servers for tests and benchmarks, each on a free loopback port, and an installation driven from outside."""

import glob
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
import requests

ROOT = Path(__file__).parent.parent


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def program(name, *folders):
    """The path of a program. Without it the test is skipped, except in CI, where it fails."""
    path = shutil.which(name, path=os.pathsep.join([*folders, os.environ["PATH"], "/usr/sbin"]))
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return path


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return result


def listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def descendants(pid):
    found = []
    for path in glob.glob(f"/proc/{pid}/task/*/children"):
        with suppress(OSError):
            found += [each for child in Path(path).read_text().split() for each in (int(child), *descendants(child))]
    return found


def running(pid):
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"


class Process:
    """A program in its own process group, which can be killed and started again."""

    def __init__(self, command, ready=lambda: True, stop_signal=signal.SIGTERM, **options):
        self.command, self.ready, self.stop_signal, self.options = list(map(str, command)), ready, stop_signal, options
        self.log = tempfile.TemporaryFile()  # noqa: SIM115 (closed on exit)

    def start(self):
        self.popen = subprocess.Popen(
            self.command, stdout=self.log, stderr=self.log, start_new_session=True, **self.options
        )
        wait_until(lambda: self.popen.poll() is not None or self.ready())
        assert self.popen.poll() is None, self.output()

    def output(self):
        return os.pread(self.log.fileno(), 10**7, 0).decode()

    def kill(self):
        with suppress(ProcessLookupError):
            os.killpg(self.popen.pid, signal.SIGKILL)
        self.popen.wait()

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, *error):
        self.popen.send_signal(self.stop_signal)
        with suppress(subprocess.TimeoutExpired):
            self.popen.wait(10)
        self.kill()
        self.log.close()


@contextmanager
def postgres_server(port=None, durable=False):
    """Yields a Process with `url`, and `new_database()`, which returns the URL of an empty one."""
    import psycopg

    initdb = Path(program("initdb", *sorted(glob.glob("/usr/lib/postgresql/*/bin"), reverse=True))).resolve()
    port = port or free_port()
    url = f"postgres://postgres@127.0.0.1:{port}/postgres"
    user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root.

    def ready():
        with suppress(psycopg.OperationalError), psycopg.connect(url):
            return True

    def new_database():
        name = f"partwise_{time.time_ns()}"
        with psycopg.connect(url, autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"postgres://postgres@127.0.0.1:{port}/{name}"

    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        arguments = ["-D", folder, "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"]
        subprocess.run([initdb, *arguments], user=user, cwd=folder, check=True, capture_output=True)
        command = [initdb.with_name("postgres"), "-D", folder, "-p", port, "-h", "127.0.0.1", "-k", folder, "-N", 200]
        with Process(command + ([] if durable else ["-F"]), ready, signal.SIGINT, user=user, cwd=folder) as server:
            server.url, server.new_database = url, new_database
            yield server


@contextmanager
def redis_server():
    port = free_port()
    command = [program("redis-server"), "--bind", "127.0.0.1", "--port", port, "--save", ""]
    with Process(command, lambda: listening(port)) as server:
        server.url = f"redis://127.0.0.1:{port}/0"
        yield server


class Installation:
    """Partwise as a researcher runs it: real commands in their own processes, on their own data folder."""

    def __init__(self, home, **settings):
        self.home, self.port = Path(home), free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        ours = ("DATABASE_URL", "REDIS_URL", "PROLIFIC_", "DJANGO_")
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
        self.env |= {"PARTWISE_HOME": str(home), "PARTWISE_URL": self.url, **settings}

    def command(self, *arguments):
        return [sys.executable, str(ROOT / "manage.py"), *map(str, arguments)]

    def run(self, *arguments, check=True):
        result = subprocess.run(self.command(*arguments), env=self.env, capture_output=True, text=True, timeout=900)
        assert not check or result.returncode == 0, result.stderr
        return result

    def python(self, code):
        """Run code with Django set up, and return what it prints."""
        return self.run("shell", "--no-imports", "-c", code).stdout.strip()

    def healthy(self):
        with suppress(requests.RequestException):
            return requests.get(f"{self.url}/healthz", timeout=10).ok

    def serve(self, *arguments):
        return Process(self.command("serve", "--port", self.port, *arguments), self.healthy, env=self.env)

    def worker(self, *arguments):
        return Process(self.command("worker", *arguments), env=self.env)
