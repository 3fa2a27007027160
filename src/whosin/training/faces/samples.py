"""Faces as albums have them: misaligned, small, blurred, badly lit, covered or cut off."""

import torch

from whosin.imaging.align import CROP_SIDE, FACE_SIDE
from whosin.training import views
from whosin.training.faces import covers
from whosin.training.faces.corpus import Corpus, tinted

_NEIGHBOURS_IN_POSE = 1500


class Blender:
    """Makes new people, by blending two faces of like pose and bending the result."""

    def __init__(self, corpus: Corpus, usable: torch.Tensor) -> None:
        self._corpus = corpus
        turns = corpus.landmarks[:, 2].real - corpus.landmarks[:, :2].real.mean(dim=1)
        self._by_pose = usable[turns[usable].argsort()]
        self._ranks = torch.searchsorted(turns[self._by_pose], turns)

    def __call__(self, rows: torch.Tensor) -> torch.Tensor:
        steps = torch.randint_like(rows, -_NEIGHBOURS_IN_POSE, _NEIGHBOURS_IN_POSE)
        partners = self._by_pose[(self._ranks[rows] + steps).clamp(0, len(self._by_pose) - 1)]
        first, second = self._corpus.whole(rows), self._corpus.whole(partners)
        # From an even blend to patches of one face in the other.
        weight = (views.field(first, 4) * views.uniform(first, 0, 6)).sigmoid()
        blended = torch.lerp(first, tinted(second, like=first), weight * views.chance(first, 0.75))
        bend = torch.complex(*views.field(first, 6, count=2).chunk(2, dim=1))
        at = views.places(CROP_SIDE, CROP_SIDE, rows.device) + bend * views.uniform(first, 0.5, 3)
        return views.sampled(blended, at)


def covered(
    crops: torch.Tensor, rows: torch.Tensor, corpus: Corpus, shares: dict[covers.Cover, float]
) -> tuple[torch.Tensor, torch.Tensor]:
    """Put each cover on its share of the crops. Also return how much of each pixel still shows."""
    crops, shown = crops.clone(), torch.ones_like(crops[:, :1])
    order, start = torch.randperm(len(rows), device=rows.device), 0
    for cover, share in shares.items():
        chosen = order[start : (start := start + round(share * len(rows)))]
        layer, weight = cover(
            crops[chosen], corpus.landmarks[rows[chosen]], corpus.scenery(len(chosen))
        )
        crops[chosen] = torch.lerp(crops[chosen], layer.clamp(0, 255), weight)
        shown[chosen] = 1 - weight
    return crops, shown


def as_seen(
    crops: torch.Tensor,
    shown: torch.Tensor,
    *,
    slack: torch.Tensor | float = 1,
    turn: torch.Tensor | complex = 1,
    blurred: float = 0.25,
) -> torch.Tensor:
    """Return misaligned and degraded faces, gray where `shown` is zero.

    `slack` scales the misalignment, where 1 is a detector's; `turn` multiplies every place.
    """
    at = views.places(FACE_SIDE, FACE_SIDE, crops.device) * turn
    at = at * views.twist(crops, 0.035, 2.5) ** slack + views.offset(crops, 1.6) * slack
    at = torch.where(views.chance(crops, 0.5), at.flip(3), at)
    faces, shown = views.sampled(torch.cat([crops, shown], dim=1), at).split(3, dim=1)
    faces = views.degraded(views.relit(faces), blurred, smallest=0.2)
    faces = views.GRAY + (faces - views.GRAY) * shown
    return faces.contiguous(memory_format=torch.channels_last)
