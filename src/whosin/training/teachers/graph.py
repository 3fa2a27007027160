"""Runs a teacher's ONNX file in PyTorch, so that it works on whichever device is training."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import onnx
import torch
from onnx import helper, numpy_helper
from torch import nn
from torch.nn import functional

import onnxruntime  # isort: skip  (after the package has turned telemetry off)


def _slice(
    x: torch.Tensor, starts: list[int], ends: list[int], axes: list[int], steps: Any = None
) -> torch.Tensor:
    wanted = dict(zip(axes, map(slice, starts, ends, steps or [1] * len(axes)), strict=True))
    return x[tuple(wanted.get(axis, slice(None)) for axis in range(x.ndim))]


# The operators of the two embedders, as far as they use them. Shapes were folded for one image.
_OPERATORS: dict[str, Callable[..., Any]] = {
    "Add": torch.add,
    "Clip": lambda x, low, high=None: x.clamp(low, high),
    "Concat": lambda *parts, axis: torch.cat(parts, axis),
    "Conv": lambda x, weight, bias=None, *, strides, pads, group, **_: functional.conv2d(
        x, weight, bias, strides, pads[:2], groups=group
    ),
    "Div": torch.div,
    "Erf": torch.erf,
    "Expand": lambda x, _: x,
    "Flatten": lambda x, axis: x.flatten(axis),
    "Gemm": lambda x, weight, bias, **_: functional.linear(x, weight, bias),
    "GlobalAveragePool": lambda x: x.mean(dim=(2, 3), keepdim=True),
    "LayerNormalization": lambda x, weight, bias, *, epsilon, **_: functional.layer_norm(
        x, weight.shape, weight, bias, epsilon
    ),
    "MatMul": torch.matmul,
    "Mul": torch.mul,
    "ReduceL2": lambda x, *, axes, **_: torch.linalg.vector_norm(x, dim=axes, keepdim=True),
    "Relu": torch.relu,
    "Reshape": lambda x, shape, **_: x.reshape(len(x), *shape[1:]),
    "Slice": _slice,
    "Softmax": lambda x, axis: x.softmax(axis),
    "Split": lambda x, sizes, axis: x.split(sizes, axis),
    "Squeeze": torch.squeeze,
    "Transpose": lambda x, perm: x.permute(perm),
}


class Graph(nn.Module):
    def __init__(self, file: Path) -> None:
        super().__init__()
        graph = _with_shapes_folded(file).graph
        self._input, self._output = graph.input[0].name, graph.output[0].name
        self._plain: dict[str, Any] = {"": None}
        self._names = []
        self.weights = nn.ParameterList()
        for stored in graph.initializer:
            value = torch.tensor(numpy_helper.to_array(stored))
            if value.is_floating_point() and value.ndim:
                self._names.append(stored.name)
                self.weights.append(nn.Parameter(value, requires_grad=False))
            else:
                self._plain[stored.name] = value.tolist()
        self._steps = [
            (
                _OPERATORS[node.op_type],
                list(node.input),
                {option.name: helper.get_attribute_value(option) for option in node.attribute},
                list(node.output),
            )
            for node in graph.node
        ]

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        values = {**self._plain, **dict(zip(self._names, self.weights, strict=True))}
        values[self._input] = x
        for operator, inputs, options, outputs in self._steps:
            result = operator(*[values[name] for name in inputs], **options)
            values.update(zip(outputs, result if len(outputs) > 1 else [result], strict=True))
        return values[self._output]


def _with_shapes_folded(file: Path) -> onnx.ModelProto:
    model = onnx.load(file)
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_value = 1
    with tempfile.TemporaryDirectory() as scratch:
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.optimized_model_filepath = str(Path(scratch, file.name))
        onnxruntime.InferenceSession(
            model.SerializeToString(), options, disabled_optimizers=["MatMulAddFusion"]
        )
        return onnx.load(options.optimized_model_filepath)
