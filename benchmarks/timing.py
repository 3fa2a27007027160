"""Runs a Python command and watches it."""

import contextlib
import subprocess
import sys
import time

import psutil


def timed(*command: object, python: str = sys.executable) -> tuple[float, float]:
    """Return seconds, and the peak megabytes of the process with its children."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen([python, *map(str, command)], stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with contextlib.suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            # Libraries that the processes share count once.
            shared = max(member.memory_info().shared for member in family)
            own = sum((info := member.memory_info()).rss - info.shared for member in family)
            peak = max(peak, own + shared)
        time.sleep(0.05)
    if process.returncode:
        sys.exit(f"{command} failed")
    return time.perf_counter() - start, peak / 1e6
