"""Runs a network on ONNX Runtime: on one core, or in batches on a GPU."""

import functools
import os
from typing import Any

import numpy as np

from whosin.errors import ModelError, UsageError
from whosin.models.cache import cached
from whosin.models.engine import Source, naming

# ONNX Runtime reports usage unless this is set before it starts.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime as ort

_CPU, _CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
_GPUS = (_CUDA, "MIGraphXExecutionProvider", "DmlExecutionProvider", "CoreMLExecutionProvider")
_GPU_BATCH = 64
_FATAL_ONLY = 4


class OnnxRuntimeNetwork:
    def __init__(self, source: Source, *, on_gpu: bool) -> None:
        self._file, provider = source.file, gpu_provider() if on_gpu else _CPU
        # Its errors share no narrower class.
        with naming(source.file, Exception):
            graph = cached((ort.__version__, source.key), lambda: _fed_bytes(source))
            self._session = _session(graph, provider)
        (images,) = self._session.get_inputs()
        self._input = images.name
        self.batch_size = _GPU_BATCH if on_gpu and images.shape[0] != 1 else 1

    def run(self, images: np.ndarray) -> list[np.ndarray]:
        with naming(self._file, Exception):
            return self._session.run(None, {self._input: images})


@functools.cache
def gpu_provider() -> str:
    """Return the provider that drives this machine's GPU, once it has been seen to work."""
    provider = next((name for name in _GPUS if name in ort.get_available_providers()), None)
    if provider is None:
        raise UsageError(
            "This build of ONNX Runtime drives no GPU. For an NVIDIA card, run pip uninstall "
            'onnxruntime onnxruntime-gpu, then pip install "whosin[gpu]"; or use the device cpu.'
        )
    if provider == _CUDA:
        ort.preload_dlls()
    import onnx.parser

    trial = onnx.parser.parse_model(
        '<ir_version: 8, opset_import: ["": 17]> trial (float[1,1,1,1] x) => (y) {y = Conv(x, x)}'
    )
    try:
        session = _session(trial.SerializeToString(), provider)
        session.run(None, {"x": np.ones((1, 1, 1, 1), np.float32)})
    except Exception as error:
        raise UsageError(
            f"The GPU cannot be used: {' '.join(str(error).split())}. Check its driver "
            '(nvidia-smi shows NVIDIA\'s) and run pip install "whosin[gpu]"; or use the device cpu.'
        ) from error
    return provider


def _session(graph: bytes, provider: str) -> Any:
    options = ort.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, _FATAL_ONLY
    # With images of many sizes, these would hold on to the memory of each.
    options.enable_mem_pattern = options.enable_cpu_mem_arena = False
    session = ort.InferenceSession(graph, options, [provider], enable_fallback=False)
    # Where a provider's libraries are missing, the processor stands in without an error.
    if provider not in session.get_providers():
        raise ModelError(f"{provider} did not start")
    return session


def _fed_bytes(source: Source) -> bytes:
    """Cut a network down to its wanted outputs, and let it take NHWC bytes of any size."""
    import onnx
    from onnx import helper, numpy_helper

    model = onnx.load(source.file)
    graph, pixels = model.graph, source.pixels
    first = graph.input[0]
    batch = 1 if first.type.tensor_type.shape.dim[0].dim_value else "batch"
    if unknown := set(source.outputs).difference(*(node.output for node in graph.node)):
        raise ModelError(f"it has no output {min(unknown)}")
    constants: dict[str, np.ndarray] = {
        "whosin/order": np.array([0, 1, 2] if pixels.channels == "rgb" else [2, 1, 0], np.int64),
        "whosin/mean": np.array(pixels.mean, np.float32).reshape(3, 1, 1),
        "whosin/deviation": np.array(pixels.deviation, np.float32).reshape(3, 1, 1),
    }
    nodes = [
        helper.make_node("Transpose", ["whosin/images"], ["whosin/planes"], perm=[0, 3, 1, 2]),
        helper.make_node("Gather", ["whosin/planes", "whosin/order"], ["whosin/ordered"], axis=1),
        helper.make_node("Cast", ["whosin/ordered"], ["whosin/values"], to=onnx.TensorProto.FLOAT),
        helper.make_node("Sub", ["whosin/values", "whosin/mean"], ["whosin/centred"]),
        helper.make_node("Div", ["whosin/centred", "whosin/deviation"], [first.name]),
        *graph.node,
    ]
    needed, kept = set(source.outputs), []
    for node in reversed(nodes):
        if needed.intersection(node.output):
            needed.update(node.input)
            kept.append(node)
    shape = [batch, "height", "width", 3]
    fed = helper.make_graph(
        kept[::-1],
        graph.name,
        [helper.make_tensor_value_info("whosin/images", onnx.TensorProto.UINT8, shape)],
        [helper.make_empty_tensor_value_info(name) for name in source.outputs],
        [
            *(numpy_helper.from_array(value, name) for name, value in constants.items()),
            *(weights for weights in graph.initializer if weights.name in needed),
        ],
    )
    graph.CopyFrom(fed)
    # Before version 4, weights had to be listed as inputs too.
    model.ir_version = max(model.ir_version, 4)
    return model.SerializeToString()
