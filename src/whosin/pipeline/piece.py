"""Reads a picture as a piece of a face, and compares it with whole faces."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from whosin.geometry import longer_sides, move_points, unit
from whosin.identity import handicaps
from whosin.identity.gallery import Gallery, Ranked
from whosin.identity.standing import Standing, standings
from whosin.imaging.align import CROP_SIDE, crop_transforms
from whosin.imaging.resample import GRAY
from whosin.media.picture import Picture
from whosin.partial.pieces import face_side
from whosin.pipeline.reader import FaceReader
from whosin.types import Box, Faces

# A closer look moves a similarity by less than this, so faces further behind cannot win.
_SHORT_LIST, _WITHIN_REACH = 10, 0.1
_SMALLEST_SIDE = 12
_WORKING_SIDE = 256
# The deviation of gray levels that noise and JPEG leave in a flat picture.
_BLANK = 2.5
_LEAST_SHARE = 0.05
# A face that is smaller than this share of the picture is no piece, and is left to the detector.
_ROOMY = 0.65
# How much the whole face counts when it is cut to the same piece, beside the uncut face.
_CUT_WEIGHT = 0.5
# The share of a library that counts as close to a piece, and how far its threshold follows them.
_CLOSE_SHARE, CROWDING_WEIGHT, _CROWD_SAMPLE = 0.03, 0.8, 2000
_SURE_SCORE = 0.98
# What must show of a face where the caller spoke of no piece.
_MUCH_OF_A_FACE = 0.3
_NO_FACE = "no part of a face was found in the piece"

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
        # A face's mirror image gives a second view of the same piece.
        views = (
            np.where(shown[..., None], c, np.uint8(GRAY[0])) for c in (crops, crops[:, :, ::-1])
        )
        cut = unit(np.add(*(self.reader.embedder.describe(v, is_quick=True)[0] for v in views)))
        return ((1 - _CUT_WEIGHT) * embeddings + _CUT_WEIGHT * cut) @ self.embedding

    def rank(
        self, gallery: Gallery, crops_of: CropsOf, count: int, *, is_plain: bool = False
    ) -> list[Ranked]:
        """Short-list by embedding, and look closely at those alone. A plain ranking has no rise."""
        handicap = None if is_plain else self.handicap
        if not (listed := gallery.rank(self.embedding, max(count, _SHORT_LIST), handicap)):
            return []
        listed[count:] = [r for r in listed[count:] if r.merit > listed[0].merit - _WITHIN_REACH]
        rows, (keys, _, rises) = gallery.rows_of(listed), zip(*listed, strict=True)
        similarities = self.similarities(gallery.vectors[rows], crops_of(keys))
        thresholds = self.reader.pack.thresholds
        # Pooling takes out noise, which brings strangers closer too.
        pooling = (
            (gallery.counts[rows] > 1) * (not is_plain) * (thresholds.find - thresholds.verify)
        )
        ranking = map(Ranked, keys, similarities.clip(-1, 1).tolist(), (rises + pooling).tolist())
        return sorted(ranking, key=lambda ranked: -ranked.merit)[:count]

    def crowding(self, people: Gallery) -> float:
        """Return the mean similarity of the people who are closest, but for the very closest."""
        sample = people.vectors[:: len(people.keys) // _CROWD_SAMPLE + 1]
        count = max(round(_CLOSE_SHARE * len(sample)), 2)
        return float(np.sort(sample @ self.embedding)[-count:-1].mean())

    def threshold(self, people: Gallery, candidates: int) -> float:
        """Return what a match among so many needs, before its rise.

        A library of people who look alike, or a piece that is like everyone, needs more.
        """
        thresholds = self.reader.pack.thresholds
        least, usual = thresholds.find_piece_among(candidates), thresholds.piece_crowding
        # A few people say little about how close strangers come.
        trust = float(np.interp(len(people.keys), [100, 1000], [0, 1]))
        if usual is None or not trust:
            return least
        excess = self.crowding(people) - float(usual.at(self.visible))
        return least + trust * CROWDING_WEIGHT * excess


def detect_or_place(reader: FaceReader, picture: Picture) -> Faces:
    """Detect faces. A close crop of a covered one can escape the detector, but not the placer."""
    if found := reader.detect(picture):
        return found
    piece = read_piece(reader, picture, found)
    if isinstance(piece, NoPiece):
        return found
    is_face = piece.face[0].score >= _SURE_SCORE and piece.visible >= _MUCH_OF_A_FACE
    return piece.face if is_face else found


def read_piece(reader: FaceReader, picture: Picture, found: Faces | None = None) -> Piece | NoPiece:
    """Set a piece in its place, or say why it has none. `found` spares a second detection."""
    box = (0.0, 0.0, float(picture.width), float(picture.height))
    if min(picture.width, picture.height) < _SMALLEST_SIDE:
        return NoPiece(box, f"the piece is too small: a side is under {_SMALLEST_SIDE} px")
    pixels = picture.pixels(2 ** max(int(np.log2(min(box[2:]) / _WORKING_SIDE)), 0))
    if cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY).std() < _BLANK:
        return NoPiece(box, "the piece is blank")
    found = reader.detect(picture) if found is None else found
    if not (face := _located(reader, picture, pixels, found)):
        lack = "" if reader.placer else ", and this pack has no placer for smaller pieces"
        return NoPiece(box, _NO_FACE + lack)
    crops = reader.crops(picture, face)
    # The mirror image helps a piece of any quality.
    views = reader.embed(face[[0, 0]], np.concatenate([crops, crops[:, :, ::-1]]), is_quick=True)
    embeddings, qualities = (values.mean(axis=0, keepdims=True) for values in views.features())
    piece = Piece(reader, replace(views[:1], embeddings=unit(embeddings), qualities=qualities))
    # Much that is no face passes one of the two networks, and little passes both.
    if face[0].score < _SURE_SCORE and piece.quality < reader.pack.embedder.min_quality:
        return NoPiece(box, _NO_FACE)
    if piece.visible < _LEAST_SHARE:
        return NoPiece(box, "the piece shows too little of a face")
    return piece


def _located(reader: FaceReader, picture: Picture, pixels: np.ndarray, found: Faces) -> Faces:
    """The detector squeezes a cut face's landmarks into the frame, so the placer goes first."""
    found = found if found.main_index is None else found[[found.main_index]]
    frame = np.array([0.0, 0, picture.width, picture.height])
    is_whole_photo = bool(found) and face_side(found.landmarks[0]) < frame[2:].max() * _ROOMY
    if is_whole_photo or reader.placer is None:
        return found
    placed = reader.placer.place(pixels)
    if placed.score < reader.placer.spec.min_score:
        return found
    landmarks, scores = placed.landmarks / picture.scale_of(pixels), np.array([placed.score])
    return Faces(found.width, found.height, frame[None], scores, landmarks[None], scores > 0)
