"""Ways to time a call, a command and a request."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

import httpx

from benchmarks import page
from whosin.media.photo import Photo
from whosin.models.engine import Network

Clock = Callable[[], float]


def once(call: Callable[[], object], clock: Clock = time.perf_counter) -> float:
    start = clock()
    call()
    return clock() - start


def each(call: Callable[[Any], object], items: Sequence, clock: Clock = time.perf_counter) -> float:
    """Return the mean seconds for an item, once a first call has loaded what is needed."""
    call(items[0])
    return sum(once(lambda item=item: call(item), clock) for item in items) / len(items)


def script(*arguments: object, python: str = sys.executable) -> float:
    command = [python, *map(str, arguments)]
    return once(lambda: subprocess.run(command, stdout=subprocess.DEVNULL, check=True))


def command(*arguments: object) -> float:
    return script("-m", "whosin", *arguments)


def networks_in(call: Callable[[Any], object], items: Sequence) -> float:
    """Return the mean processor seconds that a call spends inside the networks.

    A first pass lets them meet each size of image, as they soon have in any archive.
    """
    for item in items:
        call(item)
    spent, run = [], Network.run

    def counted(network: Network, images: Any) -> Any:
        start, outputs = time.thread_time(), run(network, images)
        spent.append(time.thread_time() - start)
        return outputs

    with mock.patch.object(Network, "run", counted):
        return each(call, items, lambda: sum(spent))


def decoding(photos: Sequence[Path]) -> float:
    """Return the mean seconds to decode a photo once, at the least size that is searched."""
    return each(Photo, photos, time.process_time)


@contextmanager
def served(library: Path) -> Iterator[httpx.Client]:
    with page.served(library) as client:
        client.timeout = httpx.Timeout(None)
        client.event_hooks = {"response": [httpx.Response.raise_for_status]}
        client.get("names")
        yield client
