"""Age, apparent gender and expression. They are computed on request and stored nowhere."""

import functools

from whosin.api.photos import embedded
from whosin.attributes import Analyst
from whosin.errors import ModelError
from whosin.imaging.align import FACE_SIDE
from whosin.media.photo import ImageLike
from whosin.models.engine import Network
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
) -> AnalyzedFaces:
    """Return what `embed` does, with each face's age, apparent gender and expression."""
    pack = load_pack(models, detector)
    return _analyst(pack).analyze(*embedded(pack, image, min_score, aligned=aligned, bgr=bgr))


@functools.lru_cache(maxsize=4)
def _analyst(pack: Pack) -> Analyst:
    if (spec := pack.attributes) is None:
        raise ModelError(f"The pack {pack.folder} has no attributes network; 'builtin' has one.")
    shape = (1, FACE_SIDE, FACE_SIDE)
    return Analyst(spec, Network(pack.checked_file(spec), spec.pixels, spec.outputs, shape))
