"""A scan stays off the network, and writes only its library and the cache of compiled networks.

Each test watches every process.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.engines import ENGINES, skip_without
from tests.support import ROOT

NETWORK_WATCH = """
import os, sys
def watch(event, arguments):
    if event.startswith(("socket.connect", "socket.get", "socket.send", "urllib.")):
        os.write(2, f"NETWORK {event}".encode())
        raise OSError("the network is off limits")
sys.addaudithook(watch)
os.write(2, b"WATCHING")
"""


@pytest.fixture(params=ENGINES)
def scan(request, tmp_path, album):
    skip_without(request.param)
    for folder in ("home", "temp", "hooks", "library"):
        (tmp_path / folder).mkdir()
    (tmp_path / "hooks/sitecustomize.py").write_text(NETWORK_WATCH)
    # OpenVINO stays quiet by itself where it sees these, which would hide a leak.
    hiding = re.compile("CI|TF_BUILD|JENKINS_URL|GITHUB_ACTIONS|XDG_.*|.*TELEMETRY.*")
    environment = {name: value for name, value in os.environ.items() if not hiding.fullmatch(name)}
    environment |= dict.fromkeys(["HOME", "USERPROFILE", "LOCALAPPDATA"], str(tmp_path / "home"))
    environment |= {
        "TMPDIR": str(tmp_path / "temp"),
        "PYTHONPATH": os.pathsep.join([str(tmp_path / "hooks"), str(ROOT / "src")]),
    }

    def run(*prefix):
        arguments = ["scan", album, "--workers", "2", "--library", tmp_path / "library/a.whosin"]
        return subprocess.run(
            [*prefix, sys.executable, "-m", "whosin", *arguments],
            env=environment | {"PYTHONDONTWRITEBYTECODE": "1", "WHOSIN_ENGINE": request.param},
            cwd=tmp_path / "temp",
            capture_output=True,
            text=True,
            check=True,
        )

    return run


def files_under(folder):
    return {
        path: (path.read_bytes(), path.stat().st_mtime_ns)
        for path in folder.rglob("*")
        if path.is_file()
    }


def test_python_makes_no_connection_and_only_the_library_and_the_cache_are_new(scan, tmp_path):
    before, result = files_under(tmp_path), scan()
    assert result.stderr.count("WATCHING") >= 3
    assert "NETWORK" not in result.stderr
    after = files_under(tmp_path)
    new = {file for file in after.keys() - before.keys() if file.parent.name != "compiled"}
    assert new == {tmp_path / "library/a.whosin"}
    assert after.items() >= before.items()


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace, to watch compiled code too")
def test_no_system_call_reaches_the_network_or_writes_elsewhere(scan, tmp_path):
    scan(
        "strace",
        "-f",
        "--seccomp-bpf",
        "-e",
        "trace=network,openat,creat,mkdir",
        "-o",
        tmp_path / "calls",
    )
    calls = (tmp_path / "calls").read_text()
    assert "AF_INET" not in calls
    written = re.findall(r'"(.+?)", O_(?:WRONLY|RDWR)', calls)
    # Shared memory holds the workers' locks.
    assert {Path(file).parent for file in written} - {Path("/dev"), Path("/dev/shm")} == {
        tmp_path / "library",
        tmp_path / "home/.cache/whosin/compiled",
    }
