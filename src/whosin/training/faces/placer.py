"""The placer, which says where a piece lies in its face, and its training."""

from collections.abc import Iterator

import torch
from torch import nn
from torch.nn import functional

from whosin.imaging.align import CROP_SIDE, FACE_SIDE, TEMPLATE
from whosin.training import views
from whosin.training.faces import covers, samples
from whosin.training.faces.corpus import Corpus, Draw
from whosin.training.layers import ConvNorm, Trunk, WeightedPool
from whosin.training.loop import Batch, Recipe, batch_size

SIDE = 96
_BATCH = 1024
_NON_FACE_SHARE, _SECOND_LOOK_SHARE = 0.12, 0.45
_COVERS: dict[covers.Cover, float] = {
    covers.mask: 0.03,
    covers.sunglasses: 0.02,
    covers.obstacle: 0.04,
}
_TEMPLATE = torch.view_as_complex(torch.tensor(TEMPLATE - FACE_SIDE / 2).float())


class PlacerNetwork(nn.Module):
    output_names = ("landmarks", "score", "error")

    def __init__(self) -> None:
        super().__init__()
        self.trunk = Trunk(widths=(32, 64, 128), blocks=(1, 2, 2))
        self.widen = ConvNorm(128, 512, side=1)
        self.pool = WeightedPool(512, side=SIDE // 16)
        self.output = nn.Conv2d(512, 10 + 2, 1)
        nn.init.normal_(self.output.weight, std=0.003)
        self.output.bias = nn.Parameter(torch.tensor([1.0] * 10 + [2, 2.5]))

    def forward(self, pieces: torch.Tensor) -> tuple[torch.Tensor, ...]:
        features = self.pool(self.widen(self.trunk(pieces)).relu_())
        # In bfloat16 a landmark would be rounded to half a pixel.
        with torch.autocast(pieces.device.type, enabled=False):
            output = self.output(features.float()).flatten(1)
        landmarks = output[:, :10].reshape(-1, 5, 2) * (SIDE / 2)
        return landmarks, output[:, 10].sigmoid(), output[:, 11].exp()


class PlacerRecipe(Recipe):
    def __init__(self, corpus: Corpus) -> None:
        super().__init__()
        self.network = PlacerNetwork()
        self._corpus, self._template = corpus, _TEMPLATE.to(corpus.device)
        # Only CelebA shows real hair and background all round its faces.
        weights = corpus.weights() ** 0.5 * (1 + (corpus.sources == "celeba-people"))
        self._training = Draw(weights * corpus.is_face, corpus.device)
        self._held_out = Draw(corpus.held_out.astype(float), corpus.device)

    def batches(self, seed: int) -> Iterator[Batch]:
        torch.manual_seed(seed)
        while True:
            yield self._batch(self._training)

    def _batch(self, draw: Draw) -> Batch:
        corpus = self._corpus
        rows = draw(batch_size(_BATCH, corpus.device))
        crops = views.mirrored(samples.covered(corpus.whole(rows), rows, corpus, _COVERS)[0])
        is_face = ~views.chance(crops, _NON_FACE_SHARE)
        crops = crops.where(is_face, corpus.scenery(len(rows)))
        pieces = covers.Pieces(crops, 28)
        # The crop's place for a pixel of the input is `middle + step * place`.
        again = views.chance(crops, _SECOND_LOOK_SHARE)
        slack = views.uniform(crops, 0.3, 1.5)
        fitted = pieces.turn * torch.maximum(pieces.width, pieces.height) / SIDE
        step = torch.where(again, views.twist(crops, 0.09, 5) ** slack * CROP_SIDE / SIDE, fitted)
        middle = torch.where(again, views.offset(crops, 5) * slack, pieces.middle)
        at = middle + step * views.places(SIDE, SIDE, corpus.device)
        images = views.degraded(views.relit(views.sampled(crops, at, "reflection")), 0.3, 0.3)
        images = views.GRAY + (images - views.GRAY) * pieces.shares(at)
        return {
            "images": images.contiguous(memory_format=torch.channels_last),
            "landmarks": torch.view_as_real((self._template - middle[:, 0, 0]) / step[:, 0, 0]),
            "scales": step.abs().flatten(),
            "is_face": is_face.flatten(),
        }

    def losses(self, batch: Batch) -> dict[str, torch.Tensor]:
        landmarks, score, expected = self.network(batch["images"])
        errors, is_face = _errors(landmarks, batch), batch["is_face"]
        # A Laplace likelihood: pieces that cannot be placed teach little but their own doubt.
        surprise = (errors + 0.5) / expected + expected.log()
        right = torch.where(is_face, score, 1 - score)
        return {"place": (surprise * is_face).mean(), "score": -(right + 1e-6).log().mean()}

    def validate(self) -> dict[str, float]:
        batch = self._batch(self._held_out)
        landmarks, score, _ = self.network(batch["images"])
        return {
            "median error": _errors(landmarks, batch)[batch["is_face"]].median().item(),
            "told apart": ((score > 0.5) == batch["is_face"]).float().mean().item(),
        }


def _errors(landmarks: torch.Tensor, batch: Batch) -> torch.Tensor:
    """Return the mean distance from the true landmarks, in pixels of an aligned face."""
    misses = (landmarks - SIDE / 2 - batch["landmarks"]).flatten(0, 1)
    distances = functional.pairwise_distance(misses, torch.zeros_like(misses))
    return distances.view(-1, 5).mean(dim=1) * batch["scales"]
