"""Reads a picture as a piece of a face, and compares it with whole faces."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from whosin.geometry import longer_sides, move_points
from whosin.identity import handicaps
from whosin.identity.gallery import Gallery, Ranked
from whosin.identity.standing import Standing, standings
from whosin.imaging.align import CROP_SIDE, crop_transforms
from whosin.imaging.resample import GRAY
from whosin.media.picture import Picture
from whosin.partial.pieces import face_side
from whosin.pipeline.reader import FaceReader
from whosin.types import Box, Faces

SHORT_LIST = 10
_SMALLEST_SIDE = 12
_WORKING_SIDE = 256
# The deviation of gray levels that noise and JPEG leave in a flat picture.
_BLANK = 2.5
_LEAST_SHARE = 0.05
# How much the whole face counts when it is cut to the same piece, beside the uncut face.
_CUT_WEIGHT = 0.3

CropsOf = Callable[[Sequence[int]], np.ndarray]
"""Returns a crop for each of a gallery's keys."""


@dataclass(frozen=True)
class NoPiece:
    box: Box
    reason: str


@dataclass(frozen=True)
class Piece:
    """A piece that is set in its place on a gray face, and embedded there."""

    reader: FaceReader
    face: Faces
    """One face, whose landmarks may lie outside the picture."""

    @property
    def box(self) -> Box:
        return self.face[0].box

    @property
    def embedding(self) -> np.ndarray:
        return self.face.features()[0][0]

    @property
    def quality(self) -> float:
        return self.face.features()[1].item()

    @property
    def visible(self) -> float:
        return self.face.shares.item()

    @property
    def handicap(self) -> np.ndarray:
        return handicaps.of_pieces(self.reader.pack.thresholds, self.visible)

    @property
    def standing(self) -> Standing:
        side = min(face_side(self.face.landmarks[0]), 2 * longer_sides(self.face.boxes).item())
        box, qualities = np.array([[0, 0, side, side]]), self.face.features()[1]
        return Standing(standings(self.reader.pack, box, self.face.scores, qualities).item())

    def similarities(self, embeddings: np.ndarray, crops: np.ndarray) -> np.ndarray:
        """Compare with whole faces as they are, and cut to this same piece."""
        corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * (self.face.width, self.face.height)
        outline = move_points(corners, crop_transforms(self.face.landmarks[0])) - 0.5
        shown = np.zeros((CROP_SIDE, CROP_SIDE), np.uint8)
        cv2.fillConvexPoly(shown, np.rint(outline).astype(np.int32), 1)
        pieces = np.where(shown[..., None], crops, np.uint8(GRAY[0]))
        cut = self.reader.embedder.describe(pieces, is_quick=True).embeddings
        return ((1 - _CUT_WEIGHT) * embeddings + _CUT_WEIGHT * cut) @ self.embedding

    def rank(
        self, gallery: Gallery, crops_of: CropsOf, count: int, *, is_plain: bool = False
    ) -> list[Ranked]:
        """Short-list by embedding, and look closely at those alone. A plain ranking has no rise."""
        handicap = None if is_plain else self.handicap
        if not (listed := gallery.rank(self.embedding, max(count, SHORT_LIST), handicap)):
            return []
        rows, (keys, _, rises) = gallery.rows_of(listed), zip(*listed, strict=True)
        similarities = self.similarities(gallery.vectors[rows], crops_of(keys))
        thresholds = self.reader.pack.thresholds
        # Pooling takes out noise, which brings strangers closer too.
        pooling = (
            (gallery.counts[rows] > 1) * (not is_plain) * (thresholds.find - thresholds.verify)
        )
        ranking = map(Ranked, keys, similarities.clip(-1, 1).tolist(), (rises + pooling).tolist())
        return sorted(ranking, key=lambda ranked: -ranked.merit)[:count]


def read_piece(reader: FaceReader, picture: Picture) -> Piece | NoPiece:
    """Place a piece by the placer and by the detector, and take the one that embeds better."""
    box = (0.0, 0.0, float(picture.width), float(picture.height))
    if min(picture.width, picture.height) < _SMALLEST_SIDE:
        return NoPiece(box, f"the piece is too small: a side is under {_SMALLEST_SIDE} px")
    pixels = picture.pixels(2 ** max(int(np.log2(min(box[2:]) / _WORKING_SIDE)), 0))
    if cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY).std() < _BLANK:
        return NoPiece(box, "the piece is blank")
    found = reader.detect(picture)
    faces = [] if found.main_index is None else [found[[found.main_index]]]
    if reader.placer:
        placed = reader.placer.place(pixels)
        if placed.score >= reader.placer.spec.min_score:
            landmarks = placed.landmarks / picture.scale_of(pixels)
            boxes, scores, cut_off = np.array([box]), np.array([placed.score]), np.ones(1, bool)
            faces.append(Faces(found.width, found.height, boxes, scores, landmarks[None], cut_off))
    if not faces:
        lack = "" if reader.placer else ", and this pack has no placer for smaller pieces"
        return NoPiece(box, f"no part of a face was found in the piece{lack}")
    placings = [Piece(reader, reader.embed(face, reader.crops(picture, face))) for face in faces]
    piece = max(placings, key=lambda piece: piece.quality)
    if piece.visible < _LEAST_SHARE:
        return NoPiece(box, "the piece shows too little of a face")
    return piece
