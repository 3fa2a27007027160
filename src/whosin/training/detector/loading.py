"""Brings batches that are cut on the processor to the training device."""

from collections.abc import Callable, Iterator

import cv2
import numpy as np
import torch
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from whosin.training.layers import as_input
from whosin.training.loop import Batch

Arrays = dict[str, np.ndarray]
Sampler = Callable[[np.random.Generator], Arrays]


def loaded(sampler: Sampler, seed: int, device: torch.device, workers: int) -> Iterator[Batch]:
    batches = DataLoader(_Batches(sampler, seed), None, num_workers=workers, pin_memory=workers > 0)
    for arrays in batches:
        batch = {name: value.to(device, non_blocking=True) for name, value in arrays.items()}
        yield batch | {"images": as_input(batch["images"])}


class _Batches(IterableDataset[Arrays]):
    def __init__(self, sampler: Sampler, seed: int) -> None:
        self._sampler, self._seed = sampler, seed

    def __iter__(self) -> Iterator[Arrays]:
        cv2.setNumThreads(1)
        worker = get_worker_info()
        rng = np.random.default_rng([self._seed, worker.id if worker else 0])
        while True:
            yield self._sampler(rng)
