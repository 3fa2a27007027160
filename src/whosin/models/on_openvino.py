"""Runs a network on OpenVINO."""

import functools
import importlib
import io
import os
import sys
import threading
import time
from collections import defaultdict
from types import ModuleType
from typing import Any

import numpy as np

from whosin.models.cache import cached, is_cached
from whosin.models.engine import FREE, Source, naming


def _import_openvino() -> ModuleType:
    """Import it without its converter, which is a third of the time, until that is asked for."""
    # Importing the converter sends a usage event unless this is set first.
    os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"
    if "openvino" in sys.modules:
        return sys.modules["openvino"]
    converter = "openvino.tools.ovc"
    sys.modules[converter] = None  # type: ignore[assignment]
    try:
        openvino = importlib.import_module("openvino")
    finally:
        del sys.modules[converter]

    def on_demand(name: str) -> Any:
        if name != "convert_model":
            raise AttributeError(f"module 'openvino' has no attribute {name!r}")
        return importlib.import_module(converter).convert_model

    vars(openvino)["__getattr__"] = on_demand
    return openvino


ov = _import_openvino()
op = ov.opset13

_SETTINGS = {
    "INFERENCE_NUM_THREADS": 1,
    "ENABLE_CPU_PINNING": False,
    # Left to itself, OpenVINO runs float layers in bfloat16 on processors that have it.
    "INFERENCE_PRECISION_HINT": "f32",
}
# A copy for one size of image gives the same values a quarter sooner. It is made once that would
# have paid for it: after these processor seconds on that size, by whether it is in the cache.
_SECONDS_WORTH_A_COPY = {True: 0.2, False: 1.2}
_MOST_COPIES = 6

Size = tuple[int, int]


class OpenVinoNetwork:
    batch_size = 1

    def __init__(self, source: Source) -> None:
        self._source, self._general = source, _Copy(source)
        self._copies: dict[Size, _Copy] = {}
        self._seconds, self._lock = defaultdict[Size, float](float), threading.Lock()

    def run(self, images: np.ndarray) -> list[np.ndarray]:
        if self._source.size != FREE:
            return self._general.run(images)
        size = images.shape[1:3]
        copy, start = self._copy_for(size), time.thread_time()
        outputs = copy.run(images)
        self._seconds[size] += time.thread_time() - start
        return outputs

    def _copy_for(self, size: Size) -> "_Copy":
        with self._lock:
            if not (copy := self._copies.pop(size, None)):
                source = self._source._replace(size=size)
                if self._seconds[size] < _SECONDS_WORTH_A_COPY[is_cached(_key(source))]:
                    return self._general
                copy = _Copy(source)
            # The most recently used stands last.
            self._copies[size] = copy
            if len(self._copies) > _MOST_COPIES:
                oldest = next(iter(self._copies))
                del self._copies[oldest], self._seconds[oldest]
            return copy


class _Copy:
    def __init__(self, source: Source) -> None:
        self._file, self._local = source.file, threading.local()
        with naming(source.file, RuntimeError):
            blob = cached(_key(source), lambda: _compile(source))
            self._compiled = _core().import_model(io.BytesIO(blob), "CPU", _SETTINGS)

    def run(self, images: np.ndarray) -> list[np.ndarray]:
        if not hasattr(self._local, "request"):
            self._local.request = self._compiled.create_infer_request()
        with naming(self._file, RuntimeError):
            return list(self._local.request.infer(images, share_inputs=True).values())


@functools.cache
def _core() -> Any:
    return ov.Core()


def _key(source: Source) -> list[object]:
    """Machines with different processors may share a cache."""
    traits = ("FULL_DEVICE_NAME", "OPTIMIZATION_CAPABILITIES")
    processor = [_core().get_property("CPU", name) for name in traits]
    return [ov.__version__, _SETTINGS, processor, source.key]


def _compile(source: Source) -> bytes:
    model = _core().read_model(source.file)
    # Pruned first, so that a layer which is not wanted cannot forbid the shape.
    # Some exporters list unused weights as further inputs.
    model = ov.Model(model.add_outputs(list(source.outputs)), model.get_parameters()[:1])
    model.reshape([1, 3, *source.size])
    compiled = _core().compile_model(_fed_bytes(model, source), "CPU", _SETTINGS)
    return compiled.export_model().getvalue()


def _fed_bytes(model: Any, source: Source) -> Any:
    """Let the network take NHWC bytes. `PrePostProcessor` would put its first layer in float."""
    pixels, images = source.pixels, op.parameter([1, *source.size, 3], np.uint8)
    values = op.convert(images, "f32")
    if pixels.channels == "bgr":
        values = op.gather(values, [2, 1, 0], 3)
    if any(pixels.mean):
        values = op.subtract(values, _constant(pixels.mean))
    values = op.divide(values, _constant(pixels.deviation))
    model.get_parameters()[0].output(0).replace(op.transpose(values, [0, 3, 1, 2]).output(0))
    return ov.Model(model.get_results(), [images])


def _constant(channels: tuple[float, float, float]) -> np.ndarray:
    """Only a single value is folded into the quantising that follows."""
    return np.array(channels if len(set(channels)) > 1 else channels[0], np.float32)
