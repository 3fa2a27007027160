"""The appearance network, which tells people apart by their whole look, and its training."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from whosin.errors import DataError
from whosin.imaging import jpeg
from whosin.training import views
from whosin.training.layers import ConvNorm, Trunk, as_input
from whosin.training.loop import Batch, Recipe, batch_size

HEIGHT, WIDTH = 128, 64
_DIMENSIONS, _MAP_WIDTH = 256, 128
_BATCH, _PHOTOS_EACH = 256, 4
# First and last rows of the map that must tell people apart on their own.
_BANDS = ((0, 2), (1, 3), (3, 5), (5, 8), (0, 4), (4, 8))
_SCALE, _MARGIN = 18.0, 0.15


class AppearanceNetwork(nn.Module):
    output_names = ("embedding", "map")

    def __init__(self) -> None:
        super().__init__()
        self.trunk = Trunk(widths=(48, 96, 192), blocks=(1, 2, 2))
        self.widen, self.narrow = ConvNorm(192, 512, side=1), ConvNorm(512, _MAP_WIDTH, side=1)
        self.project = ConvNorm(512, _DIMENSIONS, side=1)

    def forward(self, bodies: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        wide = self.widen(self.trunk(bodies)).relu_()
        embedding = self.project(wide.mean(dim=(2, 3), keepdim=True))
        return embedding.flatten(1).float(), self.narrow(wide).float()


class AppearanceRecipe(Recipe):
    """Learns from Market-1501's training people, but for those whose id ends in 0."""

    decay = 0.1

    def __init__(self, root: Path, device: torch.device) -> None:
        super().__init__()
        folder = root / "market-1501/bounding_box_train"
        photos = sorted(folder.glob("*.jpg"))
        self._people = np.array([int(photo.name.split("_")[0]) for photo in photos])
        self._cameras = np.array([photo.name.split("_")[1][:2] for photo in photos])
        learnt = [person for person in np.unique(self._people) if person % 10]
        if len(learnt) < 2:
            raise DataError(f"The appearance network needs two or more people in {folder}.")
        self._photos_of = [np.flatnonzero(self._people == person) for person in learnt]
        pixels = np.stack([jpeg.decode(photo.read_bytes()) for photo in photos])
        self._pixels = torch.from_numpy(pixels).to(device)
        self.network = AppearanceNetwork()
        self.whole = nn.Parameter(0.1 * torch.randn(1, len(learnt), _DIMENSIONS))
        self.bands = nn.Parameter(0.1 * torch.randn(len(_BANDS), len(learnt), _MAP_WIDTH))

    def batches(self, seed: int) -> Iterator[Batch]:
        torch.manual_seed(seed)
        rng, device = np.random.default_rng(seed), self._pixels.device
        while True:
            people = rng.permutation(len(self._photos_of))
            people = people[: batch_size(_BATCH, device) // _PHOTOS_EACH].repeat(_PHOTOS_EACH)
            rows = [own[rng.integers(len(own))] for own in (self._photos_of[p] for p in people)]
            drawn = torch.tensor(np.stack([rows, people])).to(device, non_blocking=True)
            yield {"images": _spoiled(as_input(self._pixels[drawn[0]])), "people": drawn[1]}

    def losses(self, batch: Batch) -> dict[str, torch.Tensor]:
        embeddings, cells = self.network(batch["images"])
        bands = torch.stack([cells[:, :, top:bottom].mean(dim=(2, 3)) for top, bottom in _BANDS])
        people, embeddings = batch["people"], functional.normalize(embeddings)
        alike, same = (embeddings @ embeddings.T).float(), people[:, None] == people
        gaps = alike.masked_fill(same, -1).amax(dim=1) - alike.masked_fill(~same, 1).amin(dim=1)
        return {
            "whole": _classification_loss(embeddings[None], self.whole, people),
            "bands": _classification_loss(bands, self.bands, people),
            "triplet": functional.softplus(10 * gaps).mean(),
        }

    def validate(self) -> dict[str, float]:
        """Return how often a held-out photo's nearest from another camera shows its person."""
        rows = np.flatnonzero(self._people % 10 == 0)
        bodies = (as_input(part) for part in self._pixels[rows].split(256))
        sized = (functional.interpolate(b, (HEIGHT, WIDTH), mode="bilinear") for b in bodies)
        found = functional.normalize(torch.cat([self.network(b)[0] for b in sized])).cpu().numpy()
        people, cameras = self._people[rows], self._cameras[rows]
        same = people[:, None] == people
        alike = np.where(same & (cameras[:, None] == cameras), -1, found @ found.T)
        return {"rank-1": float((people[alike.argmax(axis=1)] == people).mean())}


def _classification_loss(
    vectors: torch.Tensor, centres: torch.Tensor, people: torch.Tensor
) -> torch.Tensor:
    """A cosine margin (Wang et al. 2018) for (parts, N, D) vectors and each part's centres."""
    cosines = functional.normalize(vectors, dim=2) @ functional.normalize(centres, dim=2).mT
    own = torch.arange(cosines.shape[2], device=people.device) == people[:, None]
    logits = _SCALE * (cosines.float() - _MARGIN * own).flatten(0, 1)
    return functional.cross_entropy(logits, people.repeat(len(vectors)), label_smoothing=0.1)


def _spoiled(bodies: torch.Tensor) -> torch.Tensor:
    """Frame loosely, cut off below, relight, blur, and hide a patch behind someone else."""
    height, width = bodies.shape[2:]
    at = views.places(HEIGHT, WIDTH, bodies.device) * (height / HEIGHT)
    kept = views.uniform(bodies, 0.45, 1).where(views.chance(bodies, 0.12), 1)
    across = at.real * views.uniform(bodies, 0.72, 1.1)
    at = torch.complex(*torch.broadcast_tensors(across, at.imag * kept - (1 - kept) * height / 2))
    at = at * views.twist(bodies, 0.06, 2) + views.offset(bodies, width / 22)
    seen = views.sampled(views.mirrored(bodies), at)
    seen = views.degraded(views.relit(seen, 0.55, colourless=0.04), 0.2, smallest=0.25)
    patch = views.places(HEIGHT, WIDTH, bodies.device)
    hidden = views.chance(seen, 0.6)
    for along, side in ((patch.real, WIDTH), (patch.imag, HEIGHT)):
        distance = (along / side - views.uniform(seen, -0.45, 0.45)).abs()
        hidden = hidden & (distance < views.uniform(seen, 0.1, 0.4))
    behind = seen.roll(_PHOTOS_EACH, 0).flip(2).where(views.chance(seen, 0.5), views.GRAY)
    return behind.where(hidden, seen).contiguous(memory_format=torch.channels_last)
