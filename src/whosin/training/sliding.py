"""Learns a projection of the embedder's map by the sliding loss.

The embedder stays frozen, so whole faces lose nothing.
"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from msgspec import structs

from whosin.datasets.held_out import is_held_out
from whosin.errors import DataError
from whosin.imaging.align import FACE_SIDE
from whosin.media.photo import Photo
from whosin.models.pack import Pack, checksum, load_pack
from whosin.models.specs import ProjectionSpec
from whosin.partial import pieces
from whosin.partial.maps import projected
from whosin.pipeline.reader import reader_for
from whosin.training.sliding_loss import sliding_loss

FILE = "projection.npy"
_WIDTH = 128
_PIECES_PER_PHOTO = 2
# A group is a piece and five whole faces: its own person's, and four strangers'.
_STRANGERS, _BATCH = 4, 20
_PEOPLE_A_MINUTE, _STEPS_A_MINUTE = 700, 1000
_RATE, _DECAYS = 0.02, (0.9, 0.99)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Subject:
    """The maps of a person's whole face, and of pieces from their other photos."""

    whole: np.ndarray
    pieces: list[np.ndarray]


def train_projection(folder: Path, data: Path, minutes: float) -> None:
    """Add a projection to a pack, in about this much time on one core."""
    pack, rng = load_pack(folder), np.random.default_rng(0)
    subjects = read_subjects(pack, data, max(round(minutes * _PEOPLE_A_MINUTE), 20), rng)
    projection = learn(subjects, max(round(minutes * _STEPS_A_MINUTE), 1), rng)
    np.save(folder / FILE, projection.astype(np.float16))
    spec = ProjectionSpec(
        file=FILE,
        sha256=checksum(folder / FILE),
        licence=pack.embedder.licence,
        training_data="CelebA",
        embedder=pack.embedder.sha256,
    )
    replace(pack, embedder=structs.replace(pack.embedder, projection=spec)).save()


def read_subjects(pack: Pack, data: Path, count: int, rng: np.random.Generator) -> list[Subject]:
    reader, subjects = reader_for(pack), list[Subject]()
    mapper = reader.mapper(is_projected=False)
    for folder in sorted(data.glob("celeba/people/*")):
        if len(subjects) == count:
            break
        if is_held_out(folder.relative_to(data).as_posix()):
            continue
        seen = [(photo, reader.detect(photo)) for photo in map(Photo, sorted(folder.glob("*.jpg")))]
        seen = [(photo, faces[[faces.main_index or 0]]) for photo, faces in seen if faces]
        if len(seen) < 2:
            continue
        (whole,), maps = mapper.of_faces(reader.crops(*seen[0])), []
        for photo, face in seen[1:] * _PIECES_PER_PHOTO:
            box = pieces.random_box(face.landmarks[0], (photo.width, photo.height), rng)
            # About the gallery's scale, as the best of several scales is.
            scale = FACE_SIDE / pieces.face_side(face.landmarks[0]) * rng.uniform(0.9, 1.05)
            cells = mapper.of_piece(pieces.cut(photo.pixels(), box), scale)
            maps.append(cells[: len(whole), : len(whole)].astype(np.float16))
        subjects.append(Subject(whole, maps))
    if len(subjects) <= _STRANGERS:
        raise DataError(f"{data / 'celeba/people'} needs a folder of photos for each of 5 people.")
    log.info("Read %d people", len(subjects))
    return subjects


def learn(subjects: Sequence[Subject], steps: int, rng: np.random.Generator) -> np.ndarray:
    """Start from whitened cells, and follow the loss with Adam."""
    whitening = _whitening(np.array([subject.whole for subject in subjects[:500]]))
    # These act on whitened cells, where one rate suits every weight.
    weights = np.eye(len(whitening), min(_WIDTH, whitening.shape[1]), dtype=np.float32)
    moments = np.zeros((2, *weights.shape), np.float32)
    for step in range(1, steps + 1):
        gradient, total = np.zeros_like(weights), 0.0
        projection = _composed(whitening, weights)
        for _ in range(_BATCH):
            group = [subjects[row] for row in rng.choice(len(subjects), 1 + _STRANGERS, False)]
            piece = group[0].pieces[rng.integers(len(group[0].pieces))]
            wholes = [subject.whole for subject in group]
            loss, by_projection = group_loss(piece.astype(np.float32), wholes, projection)
            gradient, total = gradient + by_projection, total + loss
        gradient = np.vstack([whitening.T @ gradient, gradient[-1]])
        for moment, decay, value in zip(moments, _DECAYS, (gradient, gradient**2), strict=True):
            moment += (value - moment) * (1 - decay) / (1 - decay**step)
        weights -= _RATE * (1 - step / steps) * moments[0] / (np.sqrt(moments[1]) + 1e-8)
        if step % 200 == 1:
            log.info("Step %d: loss %.3f", step, total / _BATCH)
    return _composed(whitening, weights)


def group_loss(
    piece: np.ndarray, wholes: Sequence[np.ndarray], projection: np.ndarray
) -> tuple[float, np.ndarray]:
    """Return the loss and its gradient by the projection. The first whole face is the piece's."""
    probe, total, gradient = projected(piece, projection), 0.0, np.zeros_like(projection)
    for index, whole in enumerate(wholes):
        loss = sliding_loss(probe, projected(whole, projection), is_same=index == 0)
        total += loss.value
        for cells, by_cells in ((piece, loss.probe), (whole, loss.whole)) if loss.value else ():
            gradient[:-1] += np.tensordot(cells, by_cells, ((0, 1), (0, 1)))
            gradient[-1] += by_cells.sum(axis=(0, 1))
    return total, gradient


def _whitening(maps: np.ndarray) -> np.ndarray:
    """Return the projection that takes cells to unit spread along their axes, the widest first."""
    cells = maps.reshape(-1, maps.shape[-1])
    variances, axes = np.linalg.eigh(np.cov(cells.T))
    axes = (axes / np.sqrt(np.maximum(variances, variances[-1] / 1e4)))[:, ::-1]
    return np.vstack([axes, -cells.mean(axis=0) @ axes]).astype(np.float32)


def _composed(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.vstack([first[:-1] @ second[:-1], projected(first[-1], second)])
