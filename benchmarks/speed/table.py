"""The table of speeds."""

import platform
import re
from dataclasses import dataclass
from pathlib import Path

import loky

from whosin.models.engine import engine_for

_COLUMNS = "Job | Input | Python | Command | HTTP | The peer | Decoding | Networks | Notes"
HEADER = f"| {_COLUMNS} |\n{'|---' * 9}|"


@dataclass
class Row:
    """Seconds for one job. All but those of `base` are shown as multiples of those."""

    job: str
    input: str
    python: float | None = None
    command: float | None = None
    http: float | None = None
    peer: float | None = None
    decoding: float | None = None
    networks: float | None = None
    notes: str = ""
    base: str = "python"

    def __str__(self) -> str:
        ways = "python", "command", "http", "peer", "decoding", "networks"
        return f"| {' | '.join([self.job, self.input, *map(self._cell, ways), self.notes])} |"

    def _cell(self, way: str) -> str:
        if (seconds := getattr(self, way)) is None:
            return ""
        if way != self.base:
            return f"{_rounded(seconds / getattr(self, self.base))}x"
        return f"**{_rounded(seconds)} s**" if seconds >= 1 else f"**{_rounded(seconds * 1e3)} ms**"


def _rounded(value: float) -> str:
    return f"{value:,.{0 if value >= 10 else 1 if value >= 2 else 2}f}"


def processor() -> str:
    details = Path("/proc/cpuinfo")
    name = details.exists() and re.search(r"model name\s*: (.+)", details.read_text())
    return f"{name[1] if name else platform.processor()}, {loky.cpu_count()} cores, {engine_for()}"
