import json
import subprocess
import sys

from django.db import connection

from tests.services import ROOT


def test_a_damaged_file_is_taken_or_refused_within_the_caps(request):
    """A short run of `make fuzz`, in a process of its own because of the caps."""
    url = request.getfixturevalue("postgres").new_database() if connection.vendor == "postgresql" else ""
    command = [sys.executable, "-m", "benchmarks.fuzz", "--cases", "600", "--database-url", url]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    counts = json.loads(result.stdout)
    assert counts["taken"] > 100 and counts["refused"] > 100
