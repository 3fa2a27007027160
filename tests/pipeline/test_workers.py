import multiprocessing
import os
import subprocess
import sys
import time

import psutil
import pytest

from whosin.pipeline.workers import in_parallel, workers_for


@pytest.mark.parametrize(("count", "workers"), [(2, None), (40, 2)])
def test_an_input_that_kills_its_worker_costs_that_input_alone(count, workers):
    results = in_parallel(
        lambda n: os._exit(1) if n == 1 else n, range(count), lambda n: "crashed", workers
    )
    assert list(results) == [0, "crashed", *range(2, count)]


def test_the_input_of_a_worker_that_dies_by_chance_is_done_again(tmp_path):
    def work(number):
        if number == 3 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os._exit(1)
        return number

    assert list(in_parallel(work, range(8), lambda n: "crashed", 2)) == list(range(8))
    assert (tmp_path / "died").exists()


def test_an_error_in_a_worker_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        list(in_parallel(lambda n: 1 / n, [1, 0], lambda n: None, 1))


def test_workers_serve_the_next_call_unless_they_were_left_busy():
    def pids(seconds):
        return in_parallel(lambda s: time.sleep(s) or os.getpid(), seconds, lambda _: None, 1)

    (first,), abandoned = pids([0]), pids([0, 600])
    assert next(abandoned) == first != os.getpid()
    abandoned.close()
    assert not psutil.pid_exists(first)


def test_workers_end_with_a_caller_that_is_killed():
    program = """
import os
from whosin.pipeline.workers import in_parallel
print(*in_parallel(abs, [-7], print), flush=True)
os._exit(1)"""
    # This returns once no process holds the pipe.
    ended = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=60)
    assert ended.stdout.split() == [b"7"]


def test_a_worker_of_the_callers_own_pool_does_the_work_itself(monkeypatch):
    monkeypatch.setattr(multiprocessing.current_process(), "daemon", True)
    assert list(in_parallel(lambda _: os.getpid(), [0], lambda _: None)) == [os.getpid()]


def test_a_video_is_worth_a_worker_and_a_few_photos_are_not(monkeypatch):
    monkeypatch.setattr("loky.cpu_count", lambda: 64)
    assert [workers_for(5), workers_for(0, 3), workers_for(10**6)] == [1, 3, 64]
    assert workers_for(10**6, on_gpu=True) < 10
