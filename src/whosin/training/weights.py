"""Moves weights between a PyTorch network and its ONNX files."""

import copy
import logging
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import nn
from torch.nn.utils import fuse_conv_bn_eval

from whosin.models.specs import Pixels
from whosin.training.layers import PIXEL_DEVIATION, PIXEL_MEAN, ConvNorm, Stem, as_input

from onnxruntime import quantization  # isort: skip  (after the package has turned telemetry off)


def export_float(network: nn.Module, example: np.ndarray, free_size: bool, file: Path) -> None:
    """Write an ONNX file that takes NCHW RGB values divided by PIXEL_DEVIATION.

    The division is left outside because OpenVINO runs a first layer on unscaled bytes in float.
    """
    folded = copy.deepcopy(network).cpu().eval()
    folded.to(memory_format=torch.contiguous_format)  # type: ignore[call-overload]
    for name, layer in list(folded.named_modules()):
        if isinstance(layer, ConvNorm):
            folded.set_submodule(name, _folded(layer))
    free = torch.export.Dim.AUTO
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    torch.onnx.export(
        folded,
        (as_input(torch.from_numpy(example)).contiguous(),),
        file,
        input_names=["pixels"],
        output_names=network.output_names,  # type: ignore[arg-type]
        dynamic_shapes=[{0: free, 2: free, 3: free} if free_size else {0: free}],
        external_data=False,
        verbose=False,
    )
    model = onnx.load(file)
    # The exporter notes each node's source lines, with the paths of this machine.
    parts: list[Any] = [model, model.graph, *model.graph.node, *model.graph.value_info]
    for part in parts:
        part.ClearField("metadata_props")
    onnx.save(model, file)


def _folded(layer: ConvNorm) -> nn.Conv2d:
    conv = fuse_conv_bn_eval(layer.conv, layer.norm)
    if isinstance(layer, Stem):
        conv.bias = nn.Parameter(conv.get_parameter("bias") - _centring(conv.weight))
        conv.padding = (1, 1)
    return conv


def _centring(stem_weight: torch.Tensor) -> torch.Tensor:
    return PIXEL_MEAN / PIXEL_DEVIATION * stem_weight.sum((1, 2, 3))


class _Calibration(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, batches: Iterable[np.ndarray], pixels: Pixels) -> None:
        step = 1 if pixels.channels == "rgb" else -1
        scaled = ((batch[..., ::step] - pixels.mean) / pixels.deviation for batch in batches)
        self._feeds = ({"pixels": b.transpose(0, 3, 1, 2).astype(np.float32)} for b in scaled)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self._feeds, None)


def quantise(source: Path, batches: Iterable[np.ndarray], pixels: Pixels, target: Path) -> None:
    """Write an INT8 copy of a float network, calibrated on (N, H, W, 3) batches."""
    convs = [node for node in onnx.load(source).graph.node if node.op_type == "Conv"]
    with tempfile.TemporaryDirectory() as scratch:
        prepared = Path(scratch, source.name)
        quantization.quant_pre_process(
            source, prepared, skip_symbolic_shape=True, skip_optimization=True
        )
        quantization.quantize_static(
            prepared,
            target,
            _Calibration(batches, pixels),
            op_types_to_quantize=["Conv", "Add", "Relu", "Resize"],
            nodes_to_exclude=[n.name for n in convs if n.input[1].startswith(("output", "pool"))],
            per_channel=True,
            # Full-range weights saturate on AVX2 processors without VNNI.
            reduce_range=True,
            activation_type=quantization.QuantType.QUInt8,
        )


def load_exported(network: nn.Module, file: Path, images: np.ndarray) -> None:
    """Give `network` the weights of an exported file, with batch norms that suit `images`."""
    stored = {t.name: numpy_helper.to_array(t) for t in onnx.load(file).graph.initializer}
    hooks = []
    for name, layer in network.named_modules():
        if not isinstance(layer, ConvNorm | nn.Conv2d) or name.endswith(".conv"):
            continue
        weight, bias = (_dequantised(stored, f"{name}.{part}") for part in ("weight", "bias"))
        if isinstance(layer, nn.Conv2d):
            layer.load_state_dict({"weight": weight, "bias": bias})
            continue
        if isinstance(layer, Stem):
            bias = bias + _centring(weight)
        # Muon's steps have a fixed size, so its kernels must have the size that it trains them to.
        gain = weight.flatten(1).norm(dim=1).clamp(min=1e-8)
        layer.conv.weight.data.copy_(weight / gain[:, None, None, None])
        hooks.append(layer.norm.register_forward_pre_hook(_NormMatcher(gain, bias)))
    with torch.no_grad():
        network.eval()(as_input(torch.from_numpy(images)))
    for hook in hooks:
        hook.remove()
    network.train()


def _dequantised(stored: dict[str, np.ndarray], name: str) -> torch.Tensor:
    if name in stored:
        return torch.tensor(stored[name])
    values = stored[f"{name}_quantized"]
    scales = stored.get(f"{name}_scale", stored.get(f"{name}_quantized_scale"))
    return torch.tensor((values.T * scales).T, dtype=torch.float32)


class _NormMatcher:
    """Sets a batch norm to its input's statistics, and to give `gain * input + bias`."""

    def __init__(self, gain: torch.Tensor, bias: torch.Tensor) -> None:
        self._gain, self._bias = gain, bias

    def __call__(self, norm: nn.Module, inputs: tuple[torch.Tensor]) -> None:
        variance, mean = torch.var_mean(inputs[0], dim=(0, 2, 3), correction=0)
        state = {
            "running_mean": mean,
            "running_var": variance,
            "weight": self._gain * (variance + norm.eps).sqrt(),  # type: ignore[operator]
            "bias": self._bias + self._gain * mean,
        }
        norm.load_state_dict(state, strict=False)
