"""The engines that tests run on."""

from importlib.util import find_spec

import pytest

ENGINES = ["openvino", "onnxruntime"]


def skip_without(engine):
    # `importorskip` would import it before whosin has turned its usage reporting off.
    if not find_spec(engine):
        pytest.skip(f"needs {engine}")
