"""Finds and embeds the faces of one picture, decoding no more of it than they need."""

import functools
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from whosin.detection.candidates import Candidates
from whosin.detection.detector import Detector
from whosin.embedding import Embedder
from whosin.errors import ModelError, UsageError
from whosin.geometry import areas, longer_sides
from whosin.imaging.align import FACE_SIDE, TEMPLATE, cut_crops, cut_crops_as_opencv
from whosin.media.picture import Picture
from whosin.models.boosted import BoostedModel
from whosin.models.pack import Pack
from whosin.partial.maps import Mapper
from whosin.partial.pieces import visible_share
from whosin.partial.placing import Placer
from whosin.pipeline.search import search
from whosin.types import Faces

if TYPE_CHECKING:
    from whosin.detection.boosted.detector import BoostedDetector

# A face that is smaller than this in a reduced JPEG is cut from a finer decoding.
_SHARP_FACE = 64
_CUT_OFF_SHARE = 0.95


class FaceReader:
    """A pack's networks, each loaded when it is first needed."""

    def __init__(self, pack: Pack) -> None:
        self.pack = pack

    @functools.cached_property
    def detector(self) -> "Detector | BoostedDetector":
        spec = self.pack.detector
        if spec.decoding == "boosted":
            # This loads Numba, which the networks do without.
            from whosin.detection.boosted.detector import BoostedDetector

            return BoostedDetector(BoostedModel.load(self.pack.checked_file(spec)))
        return Detector(spec, self.pack.network(spec))

    @functools.cached_property
    def embedder(self) -> Embedder:
        spec = self.pack.embedder
        return Embedder(spec, self.pack.network(spec, (spec.input_size, spec.input_size)))

    @functools.cached_property
    def placer(self) -> Placer | None:
        if (spec := self.pack.placer) is None:
            return None
        return Placer(spec, self.pack.network(spec, (spec.input_size, spec.input_size)))

    def mapper(self, *, is_projected: bool) -> Mapper:
        """Load the embedder's trunk, for Dynamic Feature Matching."""
        spec, folder = self.pack.embedder, self.pack.folder
        if spec.map_output is None:
            raise ModelError(f"The embedder of {folder} has no map_output, which DFM needs.")
        network = self.pack.network(spec, outputs=[spec.map_output])
        if not is_projected:
            return Mapper(network)
        if spec.projection is None or spec.projection.embedder != spec.sha256:
            raise ModelError(
                f"{folder} has no projection for its embedder; `whosin train sliding` makes one."
            )
        return Mapper(network, np.load(self.pack.checked_file(spec.projection)).astype(np.float32))

    def detect(
        self, picture: Picture, min_score: float | None = None, *, is_thorough: bool = True
    ) -> Faces:
        min_score = checked_score(min_score, self.pack.detector.min_score)
        detect, spec = self.detector.detect, self.pack.detector
        return _clipped(search(detect, spec, picture, min_score, is_thorough=is_thorough), picture)

    def crops(self, picture: Picture, faces: Faces) -> np.ndarray:
        reduction = picture.finest_reduction
        sure = faces.scores >= self.pack.detector.min_score
        smallest = longer_sides(faces.boxes[sure]).min(initial=np.inf)
        while reduction > 1 and smallest / reduction < _SHARP_FACE:
            reduction //= 2
        pixels = picture.pixels(reduction)
        cut = cut_crops if self.pack.embedder.cutting == "smooth" else cut_crops_as_opencv
        return cut(pixels, faces.landmarks * picture.scale_of(pixels))

    def embed(self, faces: Faces, crops: np.ndarray, *, is_quick: bool = False) -> Faces:
        features = self.embedder.describe(crops, is_quick=is_quick)
        # The network may not rate what shows, but what the frame cuts off is known.
        frame = np.array([0, 0, faces.width, faces.height])
        framed = [visible_share(landmarks, frame) for landmarks in faces.landmarks]
        features = features._replace(visible=np.minimum(features.visible, framed))
        return replace(faces, **features._asdict(), model=self.pack.embedder.sha256)


@functools.lru_cache(maxsize=4)
def reader_for(pack: Pack) -> FaceReader:
    return FaceReader(pack)


def checked_score(min_score: float | None, default: float) -> float:
    if min_score is not None and not 0 <= min_score <= 1:
        raise UsageError(f"min_score runs from 0 to 1, so it cannot be {min_score}.")
    return default if min_score is None else min_score


def as_one_aligned_face(picture: Picture) -> Faces:
    """Take the whole picture as a face in the standard alignment."""
    size = np.array([picture.width, picture.height], float)
    landmarks = TEMPLATE * size / FACE_SIDE
    return _clipped(Candidates(np.array([[0, 0, *size]]), np.ones(1), landmarks[None]), picture)


def _clipped(found: Candidates, picture: Picture) -> Faces:
    boxes = found.boxes.clip(0, [picture.width, picture.height] * 2)
    visible = areas(boxes) / areas(found.boxes)
    cut_off = visible < _CUT_OFF_SHARE
    faces = Faces(picture.width, picture.height, boxes, found.scores, found.landmarks, cut_off)
    return faces[visible > 0.2]
