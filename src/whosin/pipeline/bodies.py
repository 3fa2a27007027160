"""Finds and describes the bodies of one picture."""

import functools
from typing import TypeVar

import numpy as np

from whosin.appearance.anatomy import heads_of, pair_faces
from whosin.appearance.parts import Describer, cut_body
from whosin.detection.bodies import BodyDetector
from whosin.detection.candidates import Candidates
from whosin.errors import ModelError
from whosin.geometry import areas
from whosin.imaging.resample import resize
from whosin.media.picture import Picture
from whosin.models.pack import Pack
from whosin.pipeline.reader import checked_score
from whosin.types import Bodies, Faces

Spec = TypeVar("Spec")

_SIDE = 320


class BodyReader:
    """A pack's networks for bodies, each loaded when it is first needed."""

    def __init__(self, pack: Pack) -> None:
        self.pack = pack

    @functools.cached_property
    def detector(self) -> BodyDetector:
        spec = self.required(self.pack.people, "[people] network")
        return BodyDetector(spec, self.pack.network(spec))

    @functools.cached_property
    def describer(self) -> Describer:
        spec = self.required(self.pack.appearance, "[appearance] network")
        return Describer(spec, self.pack.network(spec, spec.input_size))

    def detect(
        self, picture: Picture, min_score: float | None = None, side: int = _SIDE
    ) -> Candidates:
        """Search the picture at `side` pixels along its longer side. Boxes end at its edges."""
        min_score = checked_score(min_score, self.detector.spec.min_score)
        size = np.array([picture.width, picture.height])
        width, height = (size * side / size.max()).round().clip(1).astype(int).tolist()
        pixels = resize(_at_least(picture, side / size.max()), (width, height))
        found = self.detector.detect(pixels, min_score)
        found = found.moved(np.column_stack([np.diag(1 / picture.scale_of(pixels)), [0, 0]]))
        found = Candidates(found.boxes.clip(0, np.tile(size, 2)), found.scores, found.landmarks)
        return found[areas(found.boxes) > 0]

    def crop(self, picture: Picture, box: np.ndarray) -> np.ndarray:
        spec = self.required(self.pack.appearance, "[appearance] network")
        pixels = _at_least(picture, spec.input_size[0] / max(box[3] - box[1], 1))
        return cut_body(pixels, box * np.tile(picture.scale_of(pixels), 2), spec)

    def required(self, spec: Spec | None, what: str) -> Spec:
        if spec is None:
            raise ModelError(f"The pack {self.pack.folder} has no {what}, which bodies need.")
        return spec


@functools.lru_cache(maxsize=4)
def body_reader_for(pack: Pack) -> BodyReader:
    return BodyReader(pack)


def with_faces(found: Candidates, faces: Faces) -> Bodies:
    heads = heads_of(found.landmarks)
    pairs = pair_faces(found.boxes, heads, found.scores, faces.boxes)
    face_rows = np.array([pairs.get(row, -1) for row in range(len(found))], int)
    return Bodies(faces.width, faces.height, found.boxes, found.scores, heads, face_rows, faces)


def _at_least(picture: Picture, scale: float) -> np.ndarray:
    """Return the coarsest pixels of at least that scale, without decoding the picture again."""
    reduction = picture.finest_reduction
    while 2 * reduction * scale <= 1:
        reduction *= 2
    return picture.pixels(reduction)
