"""Commands that are mostly start-up. Each run is a new process; the best of several counts."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from benchmarks import peer
from benchmarks.speed.bench import Bench
from benchmarks.speed.clocks import script
from benchmarks.speed.table import Row
from tests.support import BIDEN, SPEECH

_RUNS = 7


def _best_in_turns(*commands: Sequence[object]) -> list[float]:
    return np.min([[script(*one) for one in commands] for _ in range(_RUNS)], axis=0).tolist()


def showing_help(_: Bench) -> Iterator[Row]:
    ours, bare = _best_in_turns(["-m", "whosin", "--help"], ["-c", "pass"])
    notes = f"{ours / bare:.1f}x a bare start of Python"
    yield Row("`--help`", "", command=ours, notes=notes, base="command")


def verifying(bench: Bench) -> Iterator[Row]:
    networks = bench.peer_models / peer.YUNET, bench.peer_models / peer.SFACE
    ours, theirs = _best_in_turns(
        ["-m", "whosin", "verify", BIDEN, SPEECH],
        [Path(peer.__file__).with_name("peer_verify.py"), *networks, BIDEN, SPEECH],
    )
    notes = f"{ours / theirs:.2f}x the peer's script"
    yield Row("`verify`, cold", "2 samples", command=ours, peer=theirs, notes=notes, base="command")


JOBS = {"help": showing_help, "cold-verify": verifying}
