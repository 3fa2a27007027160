"""Reads files on a Ray cluster whose machines all see them at the same paths."""

import logging
import os
import re
import socket
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import cv2

from whosin.errors import UsageError
from whosin.models.pack import BUILTIN, Pack
from whosin.pipeline.records import CRASHED, FailureRecord, Record, read_file
from whosin.pipeline.workers import ahead

_PATIENCE_SECONDS = 5
_SETTINGS = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # Ray would go on trying a silent address for a quarter of an hour.
    "RAY_NUM_REDIS_GET_RETRIES": "1",
    "RAY_py_gcs_connect_timeout_s": str(_PATIENCE_SECONDS),
}
# Unless told that it is alone, Ray looks for its own address by a route to a public DNS server.
_ALONE = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_SAMPLED_FILES = 3


@contextmanager
def connected(address: str) -> Iterator[None]:
    """Join the cluster whose head is at `HOST:PORT`, or with `auto` this machine's."""
    if not find_spec("ray"):
        raise UsageError('A cluster needs Ray; run pip install "whosin[cluster]".')
    is_alone = address != "auto" and _answering_host(address) in _LOOPBACK
    for name, value in (_SETTINGS | _ALONE if is_alone else _SETTINGS).items():
        os.environ.setdefault(name, value)
    import ray

    if ray.is_initialized():
        raise UsageError("This program has joined a Ray cluster already; call ray.shutdown().")
    try:
        ray.init(address, logging_level=logging.CRITICAL, log_to_driver=False)
    except (ConnectionError, RuntimeError) as error:
        raise _unreachable(address, " ".join(str(error).split())) from error
    try:
        yield
    finally:
        ray.shutdown()


def read_on_cluster(pack: Pack, paths: Sequence[Path]) -> Generator[Record, None, None]:
    """Yield each file's record in order. A file whose worker dies is read once more."""
    import ray

    _check_machines(paths[:_SAMPLED_FILES])
    if pack.folder == BUILTIN:
        # Each machine takes the files from wherever it has whosin installed.
        pack = replace(pack, borrowed=frozenset(pack.networks.values()))
    read = ray.remote(max_retries=1)(_read)
    for task in ahead(lambda path: read.remote(pack, path), paths, _cores()):
        try:
            yield _result(task)
        except ray.exceptions.RayTaskError as error:
            raise error.cause from None
        except ray.exceptions.RayError:
            yield FailureRecord(CRASHED)


def _read(pack: Pack, path: Path) -> Record:
    cv2.setNumThreads(1)
    return read_file(pack, path)


def _result(task: Any) -> Any:
    import ray

    while not ray.wait([task], timeout=_PATIENCE_SECONDS)[0]:
        _cores()
    return ray.get(task)


def _cores() -> int:
    import ray

    if not (cores := int(ray.cluster_resources().get("CPU", 0))):
        raise UsageError("The cluster has no cores to read with; add a machine with `ray start`.")
    return cores


def _check_machines(paths: Sequence[Path]) -> None:
    """Refuse a machine that would fail every file, or read it differently."""
    import ray
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    ours, look = version("whosin"), ray.remote(num_cpus=0)(_obstacle)
    nodes = [node for node in ray.nodes() if node["Alive"] and node["Resources"].get("CPU")]
    places = [NodeAffinitySchedulingStrategy(node["NodeID"], soft=True) for node in nodes]
    tasks = [look.options(scheduling_strategy=place).remote(ours, paths) for place in places]
    for node, task in zip(nodes, tasks, strict=True):
        try:
            obstacle = ray.get(task)
        except ray.exceptions.RayError as error:
            obstacle = f"cannot run whosin {ours} ({str(error).strip().splitlines()[-1]})"
        if obstacle:
            raise UsageError(f"The machine {node['NodeManagerAddress']} {obstacle}.")


def _obstacle(wanted: str, paths: Sequence[Path]) -> str | None:
    if version("whosin") != wanted:
        return f"has whosin {version('whosin')}; install {wanted} there"
    if paths and not any(map(os.path.lexists, paths)):
        return f"does not see {paths[0]}; mount the files at the same path there"
    return None


def _answering_host(address: str) -> str:
    if not (parts := re.fullmatch(r"\[?([\w.:%-]+)\]?:(\d{1,5})", address)):
        raise UsageError(f"A cluster's address is HOST:PORT or auto, not '{address}'.")
    try:
        socket.create_connection((parts[1], int(parts[2])), _PATIENCE_SECONDS).close()
    except (OSError, UnicodeError) as error:
        raise _unreachable(address, str(error)) from error
    return parts[1]


def _unreachable(address: str, cause: str) -> UsageError:
    return UsageError(
        f"No Ray cluster can be joined at {address} ({cause.rstrip('.')}); "
        "scan from a machine on which `ray start` has run."
    )
