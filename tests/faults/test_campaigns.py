"""Short runs of the long campaigns, whose full figures are in docs/recovery.md."""

import json
import subprocess
import sys

import pytest

from tests.support import ROOT

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="they fork, and limit memory")


def run(campaign, count):
    command = [sys.executable, "-m", f"tests.faults.{campaign}", str(count)]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, errors="replace")
    assert result.returncode == 0, result.stdout + result.stderr[-3000:]
    return result.stdout


def test_damaged_files_give_a_result_or_a_clear_error():
    pytest.importorskip("rawpy")
    pytest.importorskip("imagecodecs")
    assert run("mutations", 20).count(" 0 faults") == 25


def test_kills_lose_nothing():
    assert sum(json.loads(run("kills", 8)).values()) == 8
