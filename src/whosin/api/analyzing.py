"""Age, apparent gender and expression. They are computed on request and stored nowhere."""

import functools

from whosin.api.photos import embedded
from whosin.attributes import Analyst
from whosin.errors import ModelError
from whosin.imaging.align import FACE_SIDE
from whosin.media.photo import ImageLike
from whosin.models.engine import Device
from whosin.models.pack import Models, Pack, load_pack
from whosin.traits import AnalyzedFaces


def analyze(
    image: ImageLike,
    *,
    min_score: float | None = None,
    aligned: bool = False,
    bgr: bool = False,
    models: Models = "builtin",
    detector: str | None = None,
    device: Device = "cpu",
) -> AnalyzedFaces:
    """Return what `embed` does, with each face's age, apparent gender and expression."""
    pack = load_pack(models, detector, device)
    return _analyst(pack).analyze(*embedded(pack, image, min_score, aligned=aligned, bgr=bgr))


@functools.lru_cache(maxsize=4)
def _analyst(pack: Pack) -> Analyst:
    if (spec := pack.attributes) is None:
        raise ModelError(f"The pack {pack.folder} has no attributes network; 'builtin' has one.")
    return Analyst(spec, pack.network(spec, (FACE_SIDE, FACE_SIDE)))
