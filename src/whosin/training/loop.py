"""Trains a recipe for a time budget, with checkpoints that a later run goes on from."""

import logging
import time
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from torch import nn

from whosin.errors import UsageError
from whosin.training.optimiser import Optimiser, warm_up

Batch = dict[str, torch.Tensor]

CHECKPOINT = "checkpoint.pt"
_SAVE_SECONDS = 120
_FALL = 0.7
_VALIDATE_EVERY = 3
# A longer step means that the machine slept or the process was paused.
_LONGEST_STEP_SECONDS = 10

log = logging.getLogger(__name__)


class Recipe(nn.Module, ABC):
    """A network with its data and its loss."""

    network: nn.Module
    decay = 0.025
    """Of the convolutions' weights. A recipe with little data wants more."""
    pace = 1.0
    """Scales the learning rates. A network that starts with good weights wants less."""
    is_free_size = False
    """Whether the exported network takes images of any size."""

    def optimiser(self) -> Optimiser:
        return Optimiser(self, self.decay)

    def rate_factor(self, step: int, progress: float) -> float:
        """Warm up, hold, then fall linearly to zero at the end of the time budget."""
        return self.pace * max(0.0, min(warm_up(step), (1 - progress) / _FALL))

    def description(self) -> dict[str, Any]:
        """Return what its table in a pack must say that the built-in one does not."""
        return {}

    @abstractmethod
    def batches(self, seed: int) -> Iterator[Batch]:
        """Yield batches on the training device for ever, with the input under "images"."""

    @abstractmethod
    def losses(self, batch: Batch) -> dict[str, torch.Tensor]:
        """Return the weighted terms of the loss, by name."""

    def adapt_to_loaded_weights(self) -> None:
        """Called when the network starts from a pack's weights and not from random ones."""

    def finish(self) -> None:
        """Called between the last step and the export."""

    @abstractmethod
    def validate(self) -> dict[str, float]:
        """Return figures on held-out training data."""


def batch_size(on_a_gpu: int, device: torch.device) -> int:
    """A processor makes few steps in its time, so it does better with small ones."""
    return on_a_gpu // 4 if device.type == "cpu" else on_a_gpu


def train(recipe: Recipe, folder: Path, minutes: float, device: torch.device) -> None:
    """Train until `minutes` have been spent in all, counting earlier runs in `folder`."""
    recipe.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    if device.type == "cuda":
        torch.backends.cudnn.benchmark = True
        recipe.network.compile(dynamic=False)
    optimiser = recipe.optimiser()
    step, spent = _restore(folder / CHECKPOINT, recipe, optimiser, device)
    totals: dict[str, torch.Tensor] = defaultdict(lambda: torch.zeros((), device=device))
    saved_step, saved_at, saves, clock = step, spent, 0, time.monotonic()
    for batch in recipe.batches(step):
        if spent >= minutes * 60:
            break
        with autocast(device):
            losses = recipe.losses(batch)
        torch.autograd.backward(list(losses.values()))
        optimiser.step(recipe.rate_factor(step, spent / 60 / minutes))
        for name, loss in losses.items():
            totals[name] += loss.detach()
        previous, clock = clock, time.monotonic()
        step, spent = step + 1, spent + min(clock - previous, _LONGEST_STEP_SECONDS)
        finished = spent >= minutes * 60
        if finished or spent - saved_at >= _SAVE_SECONDS:
            _save(folder / CHECKPOINT, recipe, optimiser, step, spent)
            figures = {name: totals.pop(name).item() / (step - saved_step) for name in losses}
            saved_step, saved_at, saves = step, spent, saves + 1
            if finished or saves % _VALIDATE_EVERY == 0:
                figures |= _validated(recipe)
            report = "  ".join(f"{name} {value:.4f}" for name, value in figures.items())
            log.info("%.0f of %g min  step %d  %s", spent / 60, minutes, step, report)


def autocast(device: torch.device) -> torch.autocast:
    # Emulated bfloat16 is slower than float32.
    native = device.type == "cuda" or bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.autocast(device.type, torch.bfloat16, enabled=native)


def _validated(recipe: Recipe) -> dict[str, float]:
    # Compiling again for other shapes would take longer than validating.
    with torch.no_grad(), torch.compiler.set_stance("force_eager"):
        figures = recipe.eval().validate()
    recipe.train()
    return figures


def _save(file: Path, recipe: Recipe, optimiser: Optimiser, step: int, spent: float) -> None:
    state = {"model": recipe.state_dict(), "optimiser": optimiser.state()}
    torch.save(state | {"step": step, "seconds": spent}, file.with_suffix(".part"))
    file.with_suffix(".part").replace(file)


def _restore(
    file: Path, recipe: Recipe, optimiser: Optimiser, device: torch.device
) -> tuple[int, float]:
    if not file.exists():
        return 0, 0.0
    state = torch.load(file, device, weights_only=True)
    try:
        recipe.load_state_dict(state["model"])
    except RuntimeError as error:
        raise UsageError(f"{file} is of another recipe; give this run its own --run.") from error
    optimiser.restore(state["optimiser"])
    return state["step"], state["seconds"]
