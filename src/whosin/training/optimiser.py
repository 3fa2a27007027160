"""Muon for the convolutions and AdamW for the rest, or plain SGD."""

from typing import Any

import torch
from torch import nn

from whosin.training.layers import ConvNorm

_MUON_RATE, _ADAMW_RATE = 0.009, 0.003
_WARM_UP_STEPS = 100


def warm_up(step: int) -> float:
    return min((step + 1) / _WARM_UP_STEPS, 1.0)


class Optimiser:
    def __init__(self, model: nn.Module, decay: float) -> None:
        """`model` must be channels-last already."""
        convs = [layer.conv for layer in model.modules() if isinstance(layer, ConvNorm)]
        self._kernels = [conv.weight for conv in convs if conv.groups == 1]
        self._model = model
        # Muon takes matrices only; these share the kernels' memory.
        self._matrices = [_as_matrix(kernel.detach()) for kernel in self._kernels]
        rest = [p for p in model.parameters() if not any(p is kernel for kernel in self._kernels)]
        self._parts: dict[float, torch.optim.Optimizer] = {
            _MUON_RATE: torch.optim.Muon(self._matrices, weight_decay=decay),
            _ADAMW_RATE: torch.optim.AdamW(rest, betas=(0.9, 0.98), weight_decay=0, fused=True),
        }

    def step(self, factor: float) -> None:
        for matrix, kernel in zip(self._matrices, self._kernels, strict=True):
            matrix.grad = None if kernel.grad is None else _as_matrix(kernel.grad)
        for rate, part in self._parts.items():
            part.param_groups[0]["lr"] = rate * factor
            part.step()
        self._model.zero_grad()

    def state(self) -> list[dict[str, Any]]:
        return [part.state_dict() for part in self._parts.values()]

    def restore(self, state: list[dict[str, Any]]) -> None:
        for part, saved in zip(self._parts.values(), state, strict=True):
            part.load_state_dict(saved)


class Sgd(Optimiser):
    def __init__(self, model: nn.Module, rate: float) -> None:
        self._model, self._kernels, self._matrices = model, [], []
        self._parts = {rate: torch.optim.SGD(model.parameters(), momentum=0.9)}


def _as_matrix(kernel: torch.Tensor) -> torch.Tensor:
    return kernel.permute(0, 2, 3, 1).view(len(kernel), -1)
