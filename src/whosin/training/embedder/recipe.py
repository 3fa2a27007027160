"""Distils the teachers' embeddings into the built-in embedder."""

from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from whosin.training.embedder.corpus import Corpus
from whosin.training.embedder.network import DIMENSIONS, MAP_WIDTHS, EmbedderNetwork
from whosin.training.embedder.samples import FaceSampler
from whosin.training.layers import as_input
from whosin.training.loop import Batch, Recipe
from whosin.training.teachers import TeacherMaps

_HINT_STEPS = 3000
_TEACHER_MAP_WIDTH = 128
_RIVALS = 4096
_MARGIN, _SCALE = 0.3, 24.0
# A rival this close to the target may be the same person under no name.
_MAYBE_THE_SAME = 0.45


class EmbedderRecipe(Recipe):
    targets: torch.Tensor
    rivals: torch.Tensor

    def __init__(self, corpus: Corpus, teachers: Path) -> None:
        super().__init__()
        self.network: EmbedderNetwork = EmbedderNetwork()
        self.sampler = FaceSampler(corpus)
        self.adapters = nn.ModuleList(nn.Conv2d(w, _TEACHER_MAP_WIDTH, 1) for w in MAP_WIDTHS)
        self.register_buffer("targets", torch.from_numpy(corpus.targets), persistent=False)
        rivals = np.flatnonzero(corpus.is_face & (corpus.weights > 0))
        self.register_buffer("rivals", torch.from_numpy(rivals), persistent=False)
        self._corpus, self._teacher = corpus, TeacherMaps(teachers)
        self._hint_steps = _HINT_STEPS

    def losses(self, batch: Batch, step: int) -> dict[str, torch.Tensor]:
        maps = self.network.maps(as_input(batch["images"]))
        raw, quality = self.network.head(maps[-1])
        embeddings, targets = functional.normalize(raw), self.targets[batch["index"]]
        cosines, is_face = (embeddings * targets).sum(dim=1), batch["is_face"]
        losses = {
            "cosine": ((1 - cosines) * is_face).mean(),
            "margin": 0.05 * (self._margin_losses(embeddings, targets, cosines) * is_face).mean(),
            "quality": functional.mse_loss(quality, cosines.detach().clamp(min=0) * is_face),
        }
        if step < self._hint_steps:
            losses["hint"] = 2 * (1 - step / _HINT_STEPS) * self._hint_loss(maps, batch["clean"])
        return losses

    def adapt_to_loaded_weights(self) -> None:
        """Turn the network's output onto this corpus's axes, which other data would change."""
        self._hint_steps = 0
        sample = self.rivals.numpy()[:: len(self.rivals) // 4000 + 1]
        with torch.no_grad():
            embeddings = torch.from_numpy(self.eval().embed(sample))
            left, _, right = torch.linalg.svd(self.targets[sample].T @ embeddings)
            for parameter in self.network.output.parameters():
                parameter[:DIMENSIONS] = torch.tensordot(left @ right, parameter[:DIMENSIONS], 1)
        self.train()

    def _margin_losses(
        self, embeddings: torch.Tensor, targets: torch.Tensor, cosines: torch.Tensor
    ) -> torch.Tensor:
        """Each face must be nearer to its own target than to other people's, by a margin."""
        rivals = self.targets[self.rivals[torch.randint(len(self.rivals), (_RIVALS,))]]
        others = (embeddings @ rivals.T).masked_fill(targets @ rivals.T > _MAYBE_THE_SAME, -1)
        nearest = (_SCALE * others.float()).logsumexp(dim=1)
        return functional.softplus(nearest - _SCALE * (cosines - _MARGIN))

    def _hint_loss(self, maps: tuple[torch.Tensor, ...], clean: torch.Tensor) -> torch.Tensor:
        """Early on, the teacher's feature maps teach more than its embeddings do."""
        errors = []
        hints = self._teacher.maps(clean.cpu().numpy())
        for adapter, ours, hint in zip(self.adapters, maps, hints, strict=True):
            theirs = torch.from_numpy(hint).to(ours.device)
            theirs = theirs - theirs.mean(dim=0)
            errors.append((adapter(ours).float() - theirs / theirs.std()).square().mean())
        return torch.stack(errors).mean()

    def validate(self) -> dict[str, float]:
        """Return true accepts among all pairs of held-out CelebA faces, by false-accept rate."""
        corpus = self._corpus
        held_out = np.flatnonzero(corpus.held_out & np.char.startswith(corpus.people, "celeba"))
        embeddings = self.embed(held_out)
        pairs = np.triu(np.ones((len(held_out),) * 2, bool), 1)
        people = np.unique(corpus.people[held_out], return_inverse=True)[1]
        same, scores = (people[:, None] == people)[pairs], (embeddings @ embeddings.T)[pairs]
        rates = np.array([1e-3, 1e-4])
        thresholds = np.quantile(scores[~same], 1 - rates)
        return {
            f"accepts@{rate:g}": float((scores[same] > threshold).mean())
            for rate, threshold in zip(rates, thresholds, strict=True)
        }

    def embed(self, indices: np.ndarray) -> np.ndarray:
        batches = np.split(indices, range(128, len(indices), 128))
        faces = (torch.from_numpy(self._corpus.faces(b).copy()) for b in batches)
        raw = torch.cat([self.network(as_input(f.to(self.targets.device)))[0] for f in faces])
        return functional.normalize(raw).cpu().numpy()
