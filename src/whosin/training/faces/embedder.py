"""The built-in embedder, and its distillation from the teachers."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from whosin.imaging.align import CROP_SIDE
from whosin.training import views
from whosin.training.faces import covers, samples
from whosin.training.faces.corpus import Corpus, Draw, faces_of
from whosin.training.faces.evening import evening
from whosin.training.faces.targets import DIMENSIONS, Targets
from whosin.training.layers import ConvNorm, Trunk, WeightedPool
from whosin.training.loop import Batch, Recipe, autocast, batch_size

FEATURES, _COVER_FEATURES = 640, 48
_BATCH, _RIVALS = 1024, 16384
_BLENDED_SHARE, _PIECE_SHARE, _TURNED_SHARE = 0.5, 0.14, 0.005
_COVERS: dict[covers.Cover, float] = {
    covers.mask: 0.07,
    covers.sunglasses: 0.04,
    covers.obstacle: 0.05,
}
_MARGIN, _SCALE = 0.3, 24.0
# A rival this close to the target may be the same person under no name.
_MAYBE_THE_SAME = 0.45
# Sets of all ages, in which nearly every face is another person's.
_STRANGERS = "fairface", "utkface", "all-age-faces"
_SAMPLE = 12_000


class EmbedderNetwork(nn.Module):
    """Convolutional up to a head that weighs each cell of the last map."""

    output_names = ("embedding", "quality", "visible", "map")

    def __init__(self) -> None:
        super().__init__()
        self.trunk = Trunk(widths=(48, 96, 192), blocks=(1, 3, 3))
        self.widen = ConvNorm(192, FEATURES, side=1)
        self.pool = WeightedPool(FEATURES, side=7)
        self.output = nn.Conv2d(FEATURES, DIMENSIONS + 1, 1)
        # The pooled features learn to ignore covers, so the visible share has a head of its own.
        self.covers = ConvNorm(192, _COVER_FEATURES, side=1)
        self.pool_covers = WeightedPool(_COVER_FEATURES, side=7)
        self.output_visible = nn.Conv2d(_COVER_FEATURES, 1, 1)

    def forward(self, faces: torch.Tensor) -> tuple[torch.Tensor, ...]:
        """Quality is the expected cosine to the teachers' embedding of the clean, whole face."""
        last = self.trunk(faces)
        output = self.output(self.pool(self.widen(last).relu_())).flatten(1).float()
        return output[:, :DIMENSIONS], output[:, -1].sigmoid(), self.visible(last), last

    def visible(self, last: torch.Tensor) -> torch.Tensor:
        pooled = self.pool_covers(self.covers(last).relu_()).relu_()
        return self.output_visible(pooled).flatten().float().sigmoid()


class EmbedderRecipe(Recipe):
    def __init__(self, corpus: Corpus, targets: Targets) -> None:
        super().__init__()
        self.network: EmbedderNetwork = EmbedderNetwork()
        self._corpus, self._targets = corpus, targets
        weights = corpus.weights() * targets.is_usable
        self._any = Draw(weights, corpus.device)
        self._face = Draw(weights * corpus.is_face, corpus.device)
        self._rivals = corpus.rows(corpus.is_face & targets.is_usable)
        self._blend = samples.Blender(corpus, self._rivals)
        self._is_face = torch.from_numpy(corpus.is_face).to(corpus.device)

    def batches(self, seed: int) -> Iterator[Batch]:
        torch.manual_seed(seed)
        corpus, size = self._corpus, batch_size(_BATCH, self._corpus.device)
        places = views.places(CROP_SIDE, CROP_SIDE, corpus.device)
        while True:
            rows, crops, targets = self._drawn(size)
            unshaded = 1 - covers.SUNGLASSES_SHARE * covers.has_dark_eyes(crops)
            crops, uncovered = samples.covered(crops, rows, corpus, _COVERS)
            # A tight photo is sometimes left as it is, with gray where it ends.
            shown = (corpus.depths(rows).gt(0) | views.chance(crops, 0.7)).float()
            is_piece = views.chance(crops, _PIECE_SHARE)
            shown = covers.Pieces(crops, 36).shares(places).where(is_piece, shown)
            # A few faces lie on their side or head, so that a wrong alignment gets a low quality.
            is_turned = views.chance(crops, _TURNED_SHARE)
            turn = (1j * views.uniform(crops, 1.2, 5.1) * is_turned).exp()
            yield {
                "images": samples.as_seen(crops, shown, slack=1 + 0.5 * is_piece, turn=turn),
                "targets": targets,
                "visible": covers.face_share(shown * uncovered) * unshaded,
                "is_face": self._is_face[rows] & ~is_turned.flatten(),
            }

    def _drawn(self, count: int) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """Return rows, crops and targets."""
        corpus, stored = self._corpus, self._targets.stored
        # A processor sees each crop only a few times, and the teachers would take half its time.
        if corpus.device.type == "cpu":
            return (rows := self._any(count)), corpus.whole(rows), stored[rows]
        bases = self._face(round(count * _BLENDED_SHARE))
        real, blended = self._any(count - len(bases)), self._blend(bases)
        taught = self._targets(views.mirrored(faces_of(blended)))
        crops = torch.cat([corpus.whole(real), blended])
        return torch.cat([real, bases]), crops, torch.cat([stored[real], taught])

    def losses(self, batch: Batch) -> dict[str, torch.Tensor]:
        raw, quality, visible, _ = self.network(batch["images"])
        embeddings, targets, is_face = functional.normalize(raw), batch["targets"], batch["is_face"]
        cosines = (embeddings * targets).sum(dim=1)
        return {
            "cosine": ((1 - cosines) * is_face).mean(),
            "margin": 0.05 * (self._margin_losses(embeddings, targets, cosines) * is_face).mean(),
            "quality": functional.mse_loss(quality, cosines.detach().clamp(min=0) * is_face),
            "visible": ((visible - batch["visible"]).square() * is_face).mean(),
        }

    def _margin_losses(
        self, embeddings: torch.Tensor, targets: torch.Tensor, cosines: torch.Tensor
    ) -> torch.Tensor:
        """Each face must be nearer to its own target than to other people's, by a margin."""
        drawn = torch.randint(len(self._rivals), (_RIVALS,), device=targets.device)
        rivals = self._targets.stored[self._rivals[drawn]]
        others = (embeddings @ rivals.T).masked_fill(targets @ rivals.T > _MAYBE_THE_SAME, -1)
        nearest = (_SCALE * others.float()).logsumexp(dim=1)
        return functional.softplus(nearest - _SCALE * (cosines - _MARGIN))

    def adapt_to_loaded_weights(self) -> None:
        """Bring the output onto this corpus's axes, which other data or `finish` would change."""
        rows = _sample(self._rivals)
        embeddings, targets = self._embed(rows), self._targets.stored[rows]
        scatter = embeddings.T @ embeddings + torch.eye(DIMENSIONS, device=rows.device)
        self._multiply_output(torch.linalg.solve(scatter, embeddings.T @ targets))

    def finish(self) -> None:
        strangers = self._corpus.rows(np.isin(self._corpus.sources, _STRANGERS))
        if len(strangers):
            both = (self._embed(_sample(rows)).cpu().numpy() for rows in (self._rivals, strangers))
            self._multiply_output(torch.from_numpy(evening(*both)).to(strangers.device))

    @torch.no_grad()
    def _multiply_output(self, matrix: torch.Tensor) -> None:
        for parameter in self.network.output.parameters():
            parameter[:DIMENSIONS] = torch.tensordot(matrix.T, parameter[:DIMENSIONS], 1)

    def validate(self) -> dict[str, float]:
        """Return true accepts among all pairs of held-out CelebA faces, by false-accept rate."""
        corpus = self._corpus
        held_out = corpus.held_out & np.char.startswith(corpus.people, "celeba")
        embeddings = self._embed(corpus.rows(held_out)).cpu().numpy()
        pairs = np.triu(np.ones((len(embeddings),) * 2, bool), 1)
        people = np.unique(corpus.people[held_out], return_inverse=True)[1]
        same, scores = (people[:, None] == people)[pairs], (embeddings @ embeddings.T)[pairs]
        rates = np.array([1e-3, 1e-4])
        thresholds = np.quantile(scores[~same], 1 - rates)
        return {
            f"accepts@{rate:g}": float((scores[same] > threshold).mean())
            for rate, threshold in zip(rates, thresholds, strict=True)
        }

    @torch.no_grad()
    def _embed(self, rows: torch.Tensor) -> torch.Tensor:
        self.network.eval()
        with autocast(rows.device), torch.compiler.set_stance("force_eager"):
            raw = [self.network(faces_of(self._corpus.crops(part)))[0] for part in rows.split(256)]
        self.network.train(self.training)
        return functional.normalize(torch.cat(raw))


def _sample(rows: torch.Tensor) -> torch.Tensor:
    return rows[:: len(rows) // _SAMPLE + 1]
