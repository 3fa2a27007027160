"""Runs ONNX networks on one of two engines, which is imported when the first is loaded."""

import hashlib
import os
import platform
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

import numpy as np

from whosin.errors import ModelError, UsageError
from whosin.models.specs import Pixels

Device = Literal["cpu", "gpu"]
Engine = Literal["openvino", "onnxruntime", "gpu"]
"""The last is ONNX Runtime too."""

FREE = (-1, -1)
# Raise this when an engine prepares its networks differently, so that cached ones go unused.
_REVISION = 1
_INSTALLS = {"openvino": "openvino", "onnxruntime": '"whosin[onnxruntime]"', "gpu": '"whosin[gpu]"'}


class Runner(Protocol):
    def run(self, images: np.ndarray) -> list[np.ndarray]: ...


class Source(NamedTuple):
    """All that an engine compiles a network from."""

    file: Path
    sha256: str
    pixels: Pixels
    outputs: tuple[str, ...]
    size: tuple[int, int]

    @property
    def key(self) -> tuple[object, ...]:
        return _REVISION, *self[1:]


def engine_for(device: Device = "cpu") -> Engine:
    if device == "gpu":
        _require("gpu", "onnxruntime", "onnx")
        from whosin.models.on_onnxruntime import gpu_provider

        gpu_provider()
        return "gpu"
    if device != "cpu":
        raise UsageError(f"device is cpu or gpu, not {device!r}.")
    # On Arm, OpenVINO runs INT8 networks in floating point.
    usual = "openvino" if platform.machine().lower() in ("x86_64", "amd64") else "onnxruntime"
    match name := os.environ.get("WHOSIN_ENGINE") or usual:
        case "openvino":
            return "openvino"
        case "onnxruntime":
            return "onnxruntime"
    raise UsageError(f"WHOSIN_ENGINE is openvino or onnxruntime, not {name!r}.")


class Network:
    """A compiled network. Each call uses one core, and any number of threads may call at once."""

    def __init__(
        self,
        file: Path,
        pixels: Pixels,
        outputs: Sequence[str],
        shape: tuple[int, int, int] = (1, *FREE),
        engine: Engine | None = None,
    ) -> None:
        """`shape` ends in the input's height and width, with -1 for a free side."""
        with file.open("rb") as stream:
            sha256 = hashlib.file_digest(stream, "sha256").hexdigest()
        source, engine = (
            Source(file, sha256, pixels, tuple(outputs), shape[1:]),
            engine or engine_for(),
        )
        self._compiled: Compiled
        if engine == "openvino":
            _require(engine, "openvino")
            from whosin.models.on_openvino import OpenVinoNetwork

            self._compiled = OpenVinoNetwork(source)
        else:
            _require(engine, "onnxruntime", "onnx")
            from whosin.models.on_onnxruntime import OnnxRuntimeNetwork

            self._compiled = OnnxRuntimeNetwork(source, on_gpu=engine == "gpu")

    def run(self, images: np.ndarray) -> list[np.ndarray]:
        """Return the outputs for (N, height, width, 3) RGB bytes, where N is at least 1."""
        images, size = np.ascontiguousarray(images), self._compiled.batch_size
        if len(images) <= size:
            return self._compiled.run(images)
        batches = (self._compiled.run(images[at : at + size]) for at in range(0, len(images), size))
        return [np.concatenate(parts) for parts in zip(*batches, strict=True)]


class Compiled(Runner, Protocol):
    batch_size: int
    """The most images that it takes at once."""


@contextmanager
def naming(file: Path, *errors: type[Exception]) -> Iterator[None]:
    """Turn an engine's errors into one line about the file."""
    try:
        yield
    except errors as error:
        detail = str(error).strip().splitlines()[-1]
        raise ModelError(f"{file} cannot be run as its pack describes it: {detail}") from error


def _require(engine: Engine, *packages: str) -> None:
    for package in packages:
        if not find_spec(package):
            raise UsageError(f"{package} is not installed; run pip install {_INSTALLS[engine]}.")
