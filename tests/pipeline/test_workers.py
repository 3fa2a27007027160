import os

import pytest

from whosin.pipeline.workers import in_parallel


def test_an_input_that_kills_its_worker_costs_that_input_alone():
    results = in_parallel(lambda n: os._exit(1) if n == 1 else n, range(40), lambda n: "crashed", 2)
    assert list(results) == [0, "crashed", *range(2, 40)]


def test_an_error_in_a_worker_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        list(in_parallel(lambda n: 1 / n, [1, 0], lambda n: None, 2))
