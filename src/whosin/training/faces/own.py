"""Trains the embedder on the user's own labelled photos, with an additive angular margin."""

import copy
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from whosin.api.photos import main_face
from whosin.errors import DataError, ImageError
from whosin.imaging.align import CROP_SIDE
from whosin.media.walk import photos_by_folder
from whosin.models.pack import Pack
from whosin.training import views
from whosin.training.faces import covers, samples
from whosin.training.faces.corpus import Draw, faces_of
from whosin.training.faces.embedder import EmbedderNetwork
from whosin.training.faces.targets import DIMENSIONS
from whosin.training.layers import as_input
from whosin.training.loop import Batch, Recipe, batch_size

_BATCH, _PIECE_SHARE = 256, 0.14
_SCALE, _MARGIN = 32.0, 0.4
_HELD_OUT_EVERY = 8
_ADAPTING_PACE, _STEADINESS = 0.05, 20.0

log = logging.getLogger(__name__)


class OwnPeopleRecipe(Recipe):
    """ArcFace (Deng et al. 2019), on a folder per person. Each photo's main face is its person."""

    def __init__(self, folder: Path, pack: Pack, device: torch.device) -> None:
        super().__init__()
        crops, people, self._held_out = _read(folder, pack)
        self._crops, self._people = (torch.from_numpy(a).to(device) for a in (crops, people))
        self._draw = Draw(~self._held_out / np.bincount(people)[people] ** 0.5, device)
        self.network: EmbedderNetwork = EmbedderNetwork()
        self.centres = nn.Parameter(torch.randn(people.max() + 1, DIMENSIONS))
        # In a list, so that it is neither trained nor saved.
        self._original: list[EmbedderNetwork] = []

    def adapt_to_loaded_weights(self) -> None:
        """Go gently, and stay near the loaded network: a few people must not unteach all others."""
        self.pace = _ADAPTING_PACE
        self._original = [copy.deepcopy(self.network).eval().requires_grad_(False)]
        with torch.no_grad():
            embeddings = self._embeddings(self._original[0])
            self.centres.zero_().index_add_(0, self._people, embeddings)

    def description(self) -> dict[str, Any]:
        if self._original:
            return {"training_data": "That of the pack it started from, and its owner's photos"}
        return {"training_data": "Its owner's photos", "licence": "As its owner decides"}

    def batches(self, seed: int) -> Iterator[Batch]:
        torch.manual_seed(seed)
        places = views.places(CROP_SIDE, CROP_SIDE, self._crops.device)
        while True:
            rows = self._draw(batch_size(_BATCH, self._crops.device))
            crops = as_input(self._crops[rows])
            shown = (
                covers.Pieces(crops, 36).shares(places).where(views.chance(crops, _PIECE_SHARE), 1)
            )
            images, visible = samples.as_seen(crops, shown), covers.face_share(shown)
            yield {"images": images, "people": self._people[rows], "visible": visible}

    def losses(self, batch: Batch) -> dict[str, torch.Tensor]:
        raw, quality, visible, _ = self.network(batch["images"])
        embeddings, people = functional.normalize(raw), batch["people"][:, None]
        cosines = (embeddings @ functional.normalize(self.centres).T).float()
        own = cosines.gather(1, people)
        # Past half a turn the cosine would rise again.
        widened = (own.clamp(-0.999, 0.999).acos() + _MARGIN).clamp(max=torch.pi).cos().minimum(own)
        logits = _SCALE * cosines.scatter(1, people, widened)
        losses = {"margin": functional.cross_entropy(logits, people[:, 0])}
        ratings = own.detach()[:, 0].clamp(min=0), batch["visible"]
        for original in self._original:
            before, *ratings, _ = original(batch["images"])
            losses["drift"] = _STEADINESS * (1 - functional.cosine_similarity(raw, before)).mean()
        errors = torch.stack([quality, visible]) - torch.stack(list(ratings))
        return losses | {"ratings": 10 * errors.square().mean()}

    def validate(self) -> dict[str, float]:
        """Return how often a held-out photo's nearest other one shows its person."""
        embeddings, held_out = self._embeddings(self.network), torch.from_numpy(self._held_out)
        if not held_out.any():
            return {}
        nearest = (embeddings[held_out] @ embeddings[~held_out].T).argmax(dim=1)
        right = self._people[~held_out][nearest] == self._people[held_out]
        return {"rank-1": right.float().mean().item()}

    def _embeddings(self, network: EmbedderNetwork) -> torch.Tensor:
        raw = [network(faces_of(as_input(crops)))[0] for crops in self._crops.split(256)]
        return functional.normalize(torch.cat(raw))


def _read(folder: Path, pack: Pack) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return crops, their people's numbers, and which crops are held out."""
    by_person = [
        np.concatenate([_crop_of(photo, pack) for photo in photos])
        for photos in photos_by_folder(folder).values()
    ]
    by_person = [crops for crops in by_person if len(crops)]
    if len(by_person) < 2:
        raise DataError(f"{folder} needs a folder of faces for each of two or more people.")
    counts = [len(crops) for crops in by_person]
    held_out = np.concatenate([np.arange(1, n + 1) % _HELD_OUT_EVERY == 0 for n in counts])
    return np.concatenate(by_person), np.repeat(np.arange(len(counts)), counts), held_out


def _crop_of(photo: Path, pack: Pack) -> np.ndarray:
    try:
        return main_face(pack, photo)[1]
    except ImageError as error:
        log.warning("Left out: %s", error)
        return np.empty((0, CROP_SIDE, CROP_SIDE, 3), np.uint8)
