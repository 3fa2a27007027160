"""Maps a function over many inputs on every core, in processes that a bad input may kill."""

import atexit
import itertools
import multiprocessing
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, TypeVar

import loky
import psutil

Item = TypeVar("Item")
Result = TypeVar("Result")

# A worker takes as long to start as this many photos take to read.
_PHOTOS_WORTH_A_WORKER = 12
# Each worker has its own copy of the networks in the GPU's memory.
_MOST_ON_A_GPU = 6
# Results keep their order, so a deep queue stops one slow file from idling the other workers.
_QUEUED_PER_WORKER = 16
ENVIRONMENT = {
    **dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"], "1"),
    # Left to itself, glibc keeps freed photos in the heap, where they fragment it.
    "MALLOC_MMAP_THRESHOLD_": str(2**24),
}
# Workers wait this long for another call, with their networks loaded.
_IDLE_SECONDS = 20

_idle: dict[object, tuple[Any, threading.Timer]] = {}


def workers_for(photos: int, videos: int = 0, *, on_gpu: bool = False) -> int:
    most = min(loky.cpu_count(), _MOST_ON_A_GPU) if on_gpu else loky.cpu_count()
    return max(min(photos // _PHOTOS_WORTH_A_WORKER + videos, most), 1)


def in_parallel(
    work: Callable[[Item], Result],
    items: Sequence[Item],
    on_crash: Callable[[Item], Result],
    workers: int | None = None,
) -> Generator[Result, None, None]:
    """Yield `work(item)` in order. An item that kills its worker twice yields `on_crash(item)`."""
    if multiprocessing.current_process().daemon:
        # A worker of the caller's own pool may start no process.
        yield from map(work, items)
        return
    workers, done = workers or workers_for(len(items)), 0
    while done < len(items):
        try:
            with _pool(workers) as pool:
                for future in ahead(partial(pool.submit, work), items[done:], workers):
                    yield future.result()
                    done += 1
        except BrokenProcessPool:
            # Alone, each item shows whether it was the cause. A later culprit strikes again.
            for item in items[done : done + workers]:
                yield _alone(work, item, on_crash)
                done += 1


def ahead(start: Callable[[Item], Result], items: Iterable[Item], workers: int) -> Iterator[Result]:
    """Yield `start(item)` in order, having started enough later items to keep the workers busy."""
    started = map(start, items)
    queue = deque(itertools.islice(started, workers * _QUEUED_PER_WORKER))
    while queue:
        yield queue.popleft()
        queue.extend(itertools.islice(started, 1))


def _alone(
    work: Callable[[Item], Result], item: Item, on_crash: Callable[[Item], Result]
) -> Result:
    try:
        with _pool(1) as pool:
            return pool.submit(work, item).result()
    except BrokenProcessPool:
        return on_crash(item)


@contextmanager
def _pool(workers: int) -> Iterator[Any]:
    """Lend workers to one caller. Those that an error or an interruption left busy are killed."""
    key = workers, os.getpid(), os.path.realpath(os.curdir)
    pool, timer = _idle.pop(key, (None, None))
    if timer:
        timer.cancel()
    # Unlike the standard library's, these workers do not run the caller's script again.
    pool = pool or loky.ProcessPoolExecutor(
        workers, env=ENVIRONMENT, initializer=_become_a_worker, initargs=[os.getpid()]
    )
    try:
        yield pool
    except BaseException:
        pool.shutdown(kill_workers=True)
        raise
    # An executor ends its workers when the last reference to it goes.
    timer = threading.Timer(_IDLE_SECONDS, _idle.pop, [key, None])
    _idle[key], timer.daemon = (pool, timer), True
    timer.start()


def _become_a_worker(parent: int) -> None:
    """Leave Ctrl-C to the parent, end with it even if it is killed, and end without tidying."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with, args=[parent], daemon=True).start()
    atexit.register(os._exit, 0)


def _end_with(parent: int) -> None:
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(parent)
        # Whoever started the parent may be waiting for our end of its pipes before reaping it.
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.2)
    os._exit(1)
