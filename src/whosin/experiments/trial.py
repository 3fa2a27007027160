"""What each kind of evaluation provides, so that slices and reports are written once."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from whosin.evaluation.measures import Measures
from whosin.experiments.curves import Curve
from whosin.types import Box, Progress

MISTAKES_SHOWN = 12


@dataclass(frozen=True)
class Settings:
    """The options of `evaluate`. Each kind reads those that apply to it."""

    images: Path | None = None
    iou: float = 0.5
    min_score: float | None = None
    threshold: float | None = None
    rates: Sequence[float] = ()
    all_pairs: bool = False
    aligned: bool = False
    distractors: Path | None = None
    methods: Sequence[str] = ()
    alphas: Sequence[float] = ()
    betas: Sequence[float] = ()
    whole: float = 0
    progress: Progress | None = None


class Glimpse(NamedTuple):
    """A photo, or a box in it."""

    path: Path
    box: Box | None = None


class Mistake(NamedTuple):
    kind: str
    caption: str
    glimpses: Sequence[Glimpse] = ()


@dataclass
class Trial(ABC):
    """One system's answers to one truth. Its items are faces, pairs, probes or boxes."""

    photos: Sequence[str] = ()
    """Each item's photo, if it has one, by which more labels can be joined."""
    blocks: np.ndarray = field(default_factory=lambda: np.empty(0))
    """A value per item, the same for items that are not independent."""
    labels: dict[str, np.ndarray] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    @abstractmethod
    def measure(self, chosen: np.ndarray) -> Measures:
        """Score the items of a mask."""

    @abstractmethod
    def curves(self) -> list[Curve]: ...

    @abstractmethod
    def mistakes(self) -> list[Mistake]:
        """Return the worst mistakes of each kind."""

    def label(self, name: str) -> np.ndarray | None:
        return self.labels.get(name)

    def too_few(self, chosen: np.ndarray) -> list[str]:
        """Flag the rates that are too small for the number of chosen items."""
        return []

    def details(self) -> dict[str, Any]:
        """Return results that are not single numbers."""
        return {}


def unsupported_rates(name: str, rates: Sequence[float], count: int, what: str) -> list[str]:
    return [
        f"{name}={rate:g} needs at least {1 / rate:,.0f} {what}; there are {count:,}"
        for rate in rates
        if count and rate * count < 1 - 1e-9
    ]


def worst(badness: np.ndarray, among: np.ndarray) -> list[int]:
    rows = np.flatnonzero(among)
    return rows[np.argsort(-badness[rows], kind="stable")[:MISTAKES_SHOWN]].tolist()
