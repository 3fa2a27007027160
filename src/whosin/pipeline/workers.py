"""Maps a function over many inputs on every core."""

import itertools
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future
from concurrent.futures.process import BrokenProcessPool
from typing import TypeVar

import loky
import psutil

Item = TypeVar("Item")
Result = TypeVar("Result")

# A worker takes as long to start as this many photos take to read.
_ITEMS_WORTH_A_WORKER = 12
# Results keep their order, so a deep queue stops one slow file from idling the other workers.
_QUEUED_PER_WORKER = 16
_ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"], "1"
)
# Left to itself, glibc keeps freed photos in the heap, where they fragment it.
_LEAN_HEAP = {"MALLOC_MMAP_THRESHOLD_": str(2**24)}


def in_parallel(
    work: Callable[[Item], Result],
    items: Sequence[Item],
    on_crash: Callable[[Item], Result],
    workers: int | None = None,
) -> Generator[Result, None, None]:
    """Yield `work(item)` in order. An item that kills its worker yields `on_crash(item)`."""
    workers = workers or min(loky.cpu_count(), len(items) // _ITEMS_WORTH_A_WORKER)
    if workers <= 1:
        yield from map(work, items)
        return
    done = 0
    while done < len(items):
        try:
            for result in _on_a_pool(work, items[done:], workers):
                done += 1
                yield result
        except BrokenProcessPool:
            # Alone, the first unfinished item shows whether it was the cause.
            try:
                yield from _on_a_pool(work, items[done : done + 1], 1)
            except BrokenProcessPool:
                yield on_crash(items[done])
            done += 1


def _on_a_pool(
    work: Callable[[Item], Result], items: Sequence[Item], workers: int
) -> Generator[Result, None, None]:
    # Unlike the standard library's, these workers do not run the caller's script again.
    pool = loky.ProcessPoolExecutor(
        workers, env=_ONE_THREAD | _LEAN_HEAP, initializer=_become_a_worker
    )
    waiting = iter(items)
    queue: deque[Future[Result]] = deque()
    try:
        while True:
            room = workers * _QUEUED_PER_WORKER - len(queue)
            queue.extend(pool.submit(work, item) for item in itertools.islice(waiting, room))
            if not queue:
                return
            yield queue.popleft().result()
    finally:
        pool.shutdown(kill_workers=True)


def _become_a_worker() -> None:
    """Leave Ctrl-C to the parent, and end with it even if it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with, args=[psutil.Process().parent()], daemon=True).start()


def _end_with(parent: psutil.Process) -> None:
    parent.wait()
    os._exit(1)
