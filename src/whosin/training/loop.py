"""Trains a recipe for a time budget, with checkpoints that a later run goes on from."""

import logging
import os
import time
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import nn
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from whosin.training.optimiser import Optimiser, rate_factor

Arrays = dict[str, np.ndarray]
Batch = dict[str, torch.Tensor]
Sampler = Callable[[np.random.Generator], Arrays]

CHECKPOINT = "checkpoint.pt"
_SAVE_SECONDS = 120
_VALIDATE_EVERY = 6
# A longer step means that the machine slept or the process was paused.
_LONGEST_STEP_SECONDS = 10

log = logging.getLogger(__name__)


class Recipe(nn.Module, ABC):
    """A network with its data and its loss."""

    network: nn.Module
    sampler: Sampler
    """Gives a batch, with the network's input under "images"."""

    @abstractmethod
    def losses(self, batch: Batch, step: int) -> dict[str, torch.Tensor]:
        """Return the weighted terms of the loss, by name."""

    def adapt_to_loaded_weights(self) -> None:
        """Called when the network starts from a pack's weights and not from random ones."""

    @abstractmethod
    def validate(self) -> dict[str, float]:
        """Return figures on held-out training data."""


class _Batches(IterableDataset[Arrays]):
    def __init__(self, sampler: Sampler, seed: int) -> None:
        self._sampler, self._seed = sampler, seed

    def __iter__(self) -> Iterator[Arrays]:
        cv2.setNumThreads(1)
        worker = get_worker_info()
        rng = np.random.default_rng([self._seed, worker.id if worker else 0])
        while True:
            yield self._sampler(rng)


def train(recipe: Recipe, folder: Path, minutes: float, device: torch.device) -> None:
    """Train until `minutes` have been spent in all, counting earlier runs in `folder`."""
    recipe.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimiser = Optimiser(recipe)
    step, spent = _restore(folder / CHECKPOINT, recipe, optimiser, device)
    workers = 0 if device.type == "cpu" else (os.cpu_count() or 1) - 1
    batches = DataLoader(_Batches(recipe.sampler, step), batch_size=None, num_workers=workers)
    totals: Counter[str] = Counter()
    saved_step, saved_at, saves, clock = step, spent, 0, time.monotonic()
    for batch in batches:
        if spent >= minutes * 60:
            break
        with _autocast(device):
            losses = recipe.losses({name: value.to(device) for name, value in batch.items()}, step)
        torch.autograd.backward(list(losses.values()))
        optimiser.step(rate_factor(step, spent / 60 / minutes))
        totals.update({name: loss.item() for name, loss in losses.items()})
        previous, clock = clock, time.monotonic()
        step, spent = step + 1, spent + min(clock - previous, _LONGEST_STEP_SECONDS)
        finished = spent >= minutes * 60
        if finished or spent - saved_at >= _SAVE_SECONDS:
            _save(folder / CHECKPOINT, recipe, optimiser, step, spent)
            figures = {name: total / (step - saved_step) for name, total in totals.items()}
            saved_step, saved_at, saves, totals = step, spent, saves + 1, Counter()
            if finished or saves % _VALIDATE_EVERY == 0:
                figures |= _validated(recipe, device)
            report = "  ".join(f"{name} {value:.4f}" for name, value in figures.items())
            log.info("%.0f of %g min  step %d  %s", spent / 60, minutes, step, report)


def _autocast(device: torch.device) -> torch.autocast:
    # Emulated bfloat16 is slower than float32.
    native = device.type == "cuda" or bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.autocast(device.type, torch.bfloat16, enabled=native)


def _validated(recipe: Recipe, device: torch.device) -> dict[str, float]:
    with torch.no_grad(), _autocast(device):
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
    recipe.load_state_dict(state["model"])
    optimiser.restore(state["optimiser"])
    return state["step"], state["seconds"]
