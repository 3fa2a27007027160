"""Runs ONNX networks. The only module that imports OpenVINO, and only when one is loaded."""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any, Protocol

import numpy as np

from whosin.errors import ModelError
from whosin.models.specs import Pixels

# Left to itself, OpenVINO runs float layers in bfloat16 on processors that have it.
_PRECISION = {"INFERENCE_PRECISION_HINT": "f32"}


class Runner(Protocol):
    def run(self, images: np.ndarray) -> list[np.ndarray]: ...


class Network:
    """A compiled network. Each call uses one core, and any number of threads may call at once."""

    def __init__(
        self,
        file: Path,
        pixels: Pixels,
        outputs: Sequence[str],
        shape: tuple[int, int, int] = (1, -1, -1),
    ) -> None:
        """`shape` is batch, height and width, with -1 for a free side."""
        settings = {"INFERENCE_NUM_THREADS": 1, "ENABLE_CPU_PINNING": False}
        with _naming(file):
            model = _fed_bytes(_read(file, outputs, shape), pixels)
            self._compiled = _openvino().Core().compile_model(model, "CPU", settings | _PRECISION)
        self._local = threading.local()

    def run(self, images: np.ndarray) -> list[np.ndarray]:
        """Return the outputs for (N, height, width, 3) RGB bytes."""
        if not hasattr(self._local, "request"):
            self._local.request = self._compiled.create_infer_request()
        results = self._local.request.infer(np.ascontiguousarray(images), share_inputs=True)
        return list(results.values())


def output_shapes(
    file: Path, outputs: Sequence[str], shape: tuple[int, int, int]
) -> list[tuple[int, ...]]:
    """Return what a network gives for an input of this batch, height and width, uncompiled."""
    with _naming(file):
        return [tuple(output.shape) for output in _read(file, outputs, shape).outputs]


def _read(file: Path, outputs: Sequence[str], shape: tuple[int, int, int]) -> Any:
    ov = _openvino()
    model = ov.Core().read_model(file)
    # Pruned first, so that a layer which is not wanted cannot forbid the shape.
    # Some exporters list unused weights as further inputs.
    model = ov.Model(model.add_outputs(list(outputs)), model.get_parameters()[:1])
    model.reshape([shape[0], 3, *shape[1:]])
    return model


@contextmanager
def _naming(file: Path) -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        detail = str(error).strip().splitlines()[-1]
        raise ModelError(f"{file} cannot be loaded as its pack describes it: {detail}") from error


def _openvino() -> ModuleType:
    # Importing OpenVINO sends a usage event unless this is set first.
    os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"
    import openvino

    return openvino


def _fed_bytes(model: Any, pixels: Pixels) -> Any:
    """Let the network take NHWC bytes, so that nothing is converted in Python."""
    ov = _openvino()
    builder = ov.preprocess.PrePostProcessor(model)
    builder.input().tensor().set_element_type(ov.Type.u8).set_layout(ov.Layout("NHWC"))
    builder.input().model().set_layout(ov.Layout("NCHW"))
    steps = builder.input().preprocess().convert_element_type(ov.Type.f32)
    if pixels.channels == "bgr":
        steps.reverse_channels()
    if (pixels.mean, pixels.deviation) != ((0, 0, 0), (1, 1, 1)):
        steps.mean(list(map(float, pixels.mean))).scale(list(map(float, pixels.deviation)))
    return builder.build()
