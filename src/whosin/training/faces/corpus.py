"""The prepared crops on the training device."""

import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from whosin.datasets.held_out import is_held_out
from whosin.errors import DataError
from whosin.imaging import jpeg
from whosin.imaging.align import CROP_SIDE, MARGIN
from whosin.training import views
from whosin.training.faces.crops import SOURCES
from whosin.training.layers import as_input

_COLUMNS = ("pictures", "lengths", "paths", "landmarks", "outlines")
_SKIN = np.s_[..., 56:104, 52:92]
_FADE_PIXELS = 8


class Corpus:
    """Landmarks and outlines are places from the middle of a crop, as in `views`."""

    def __init__(self, folder: Path, device: torch.device) -> None:
        files = sorted(folder.glob("*.npz"))
        if not any(file.name.startswith("celeba-people") for file in files):
            raise DataError(
                "Training on faces needs CelebA, in celeba/people/ under the data root."
            )
        shards = [np.load(file) for file in files]
        columns = {name: np.concatenate([shard[name] for shard in shards]) for name in _COLUMNS}
        self.folder, self.device, self.paths = folder, device, columns["paths"]
        self.sources = np.repeat(
            [file.name.split(".")[0] for file in files], [len(shard["lengths"]) for shard in shards]
        )
        self.people = np.array([*map(_person, self.sources, self.paths)])
        self.held_out = np.array([*map(is_held_out, self.people)])
        self.is_face = np.array([SOURCES[name].is_face for name in self.sources])
        self._pixels = torch.from_numpy(_decoded(columns, folder)).to(device)
        self.landmarks, self._outlines = (
            torch.view_as_complex(torch.from_numpy(columns[name] - CROP_SIDE / 2)).to(device)
            for name in ("landmarks", "outlines")
        )
        self._places = views.places(CROP_SIDE, CROP_SIDE, device)
        self._heads = self.rows(np.char.startswith(self.sources, "celeba") & ~self.held_out)
        self._scenery = self.rows(~self.is_face if not self.is_face.all() else ~self.held_out)

    def rows(self, wanted: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(np.flatnonzero(wanted)).to(self.device)

    def weights(self) -> np.ndarray:
        """How often to draw each crop: profiles up to four times as often as frontal faces."""
        eye_distance = (self.landmarks[:, 0] - self.landmarks[:, 1]).abs().cpu().numpy()
        by_pose = np.where(self.is_face, np.interp(eye_distance, [18, 33], [4, 1]), 1)
        return np.array([SOURCES[name].weight for name in self.sources]) * by_pose * ~self.held_out

    def crops(self, rows: torch.Tensor) -> torch.Tensor:
        """Return crops as they were cut, gray where their photo ends."""
        return as_input(self._pixels[rows])

    def scenery(self, count: int) -> torch.Tensor:
        return self.crops(_drawn(self._scenery, count))

    def depths(self, rows: torch.Tensor) -> torch.Tensor:
        """Return how far each pixel of the crops lies inside its photo."""
        corners = self._outlines[rows, :, None, None]
        edges = (corners.roll(-1, dims=1) - corners).sgn()
        down, across = self._places.imag - corners.imag, self._places.real - corners.real
        return (down * edges.real - across * edges.imag).amin(dim=1, keepdim=True)

    def whole(self, rows: torch.Tensor) -> torch.Tensor:
        """Return crops that fade into another head where their photo ends."""
        crops, heads = self.crops(rows), self.crops(_drawn(self._heads, len(rows)))
        weight = (self.depths(rows) / _FADE_PIXELS).clamp(0, 1)
        return torch.lerp(tinted(heads, like=crops), crops, weight)


class Draw:
    """Draws rows with given weights."""

    def __init__(self, weights: np.ndarray, device: torch.device) -> None:
        self._cumulative = torch.from_numpy(np.cumsum(weights / weights.sum())).to(device)

    def __call__(self, count: int) -> torch.Tensor:
        draws = self._cumulative.new_empty(count).uniform_(0, 1 - 1e-9)
        return torch.searchsorted(self._cumulative, draws, right=True)


def tinted(crops: torch.Tensor, like: torch.Tensor) -> torch.Tensor:
    """Give crops the skin colour of others."""
    own, wanted = (x[_SKIN].mean(dim=(2, 3), keepdim=True) + 8 for x in (crops, like))
    return (crops * (wanted / own)).clamp(max=255)


def faces_of(crops: torch.Tensor) -> torch.Tensor:
    return functional.pad(crops, (-MARGIN,) * 4)


def _drawn(rows: torch.Tensor, count: int) -> torch.Tensor:
    return rows[torch.randint(len(rows), (count,), device=rows.device)]


def _person(source: str, path: str) -> str:
    pattern = SOURCES[source].person
    found = re.search(pattern, path) if pattern else None
    return found[0] if found else ""


def _decoded(columns: dict[str, np.ndarray], folder: Path) -> np.ndarray:
    """Decode once into a file: the pixels of every set would crowd a small machine's memory."""
    count = len(columns["lengths"])
    file = folder / f"pixels-{count}.npy"
    if not file.exists():
        partial = file.with_suffix(".part")
        pixels = np.lib.format.open_memmap(partial, "w+", np.uint8, (count, *[CROP_SIDE] * 2, 3))
        pictures = np.split(columns["pictures"], np.cumsum(columns["lengths"])[:-1])

        def decode(rows: np.ndarray) -> None:
            for row in rows:
                pixels[row] = jpeg.decode(pictures[row])

        with ThreadPoolExecutor(torch.get_num_threads()) as pool:
            list(pool.map(decode, np.array_split(np.arange(count), 256)))
        partial.replace(file)
    return np.load(file, mmap_mode="c")
