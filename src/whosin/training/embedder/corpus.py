"""The embedder's crops in memory, with the target that each should be embedded at."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from whosin.datasets.held_out import is_held_out
from whosin.errors import DataError
from whosin.geometry import unit
from whosin.imaging import jpeg
from whosin.imaging.align import without_margin
from whosin.training.embedder.crops import SOURCES
from whosin.training.embedder.network import DIMENSIONS

_TEACHER_WEIGHTS = {"edgeface": 0.8, "mobilefacenet": 0.5}
_SAME_PERSON = 0.55


@dataclass(frozen=True)
class Corpus:
    jpegs: list[np.ndarray]
    people: np.ndarray
    landmarks: np.ndarray
    sides: np.ndarray
    targets: np.ndarray
    is_face: np.ndarray
    held_out: np.ndarray
    # How often each crop is drawn; zero for held-out people.
    weights: np.ndarray

    def crop(self, index: int) -> np.ndarray:
        return jpeg.decode(self.jpegs[index])

    def faces(self, indices: np.ndarray) -> np.ndarray:
        return without_margin(np.stack([self.crop(index) for index in indices]))


def load_corpus(folder: Path) -> Corpus:
    files = sorted(folder.glob("*.npz"))
    if not files:
        raise DataError("None of the embedder's training sets was found under the data root.")
    shards = [dict(np.load(file)) for file in files]
    columns = {
        name: np.concatenate([shard[name] for shard in shards])
        for name in ("people", "landmarks", "sides", *_TEACHER_WEIGHTS)
    }
    sources = [SOURCES[file.name.split(".")[0]] for file in files]
    counts = [len(shard["lengths"]) for shard in shards]
    is_face = np.repeat([source.is_face for source in sources], counts)
    people, landmarks = columns["people"], columns["landmarks"]
    held_out = np.array([is_held_out(person) for person in people])
    targets = _joined(columns, is_face & ~held_out)
    weights = np.repeat([source.weight for source in sources], counts) * _pose_weights(landmarks)
    weights[held_out | ((people == "") & _resembles(targets, targets[held_out]))] = 0
    return Corpus(
        jpegs=[j for s in shards for j in np.split(s["jpegs"], np.cumsum(s["lengths"])[:-1])],
        people=people,
        landmarks=landmarks,
        sides=columns["sides"],
        targets=np.where(held_out[:, None], targets, _towards_their_person(targets, people)),
        is_face=is_face,
        held_out=held_out,
        weights=weights / weights.sum(),
    )


def _joined(columns: dict[str, np.ndarray], fit_on: np.ndarray) -> np.ndarray:
    """Join the teachers' centred embeddings and keep the principal components, half whitened."""
    parts = []
    for name, weight in _TEACHER_WEIGHTS.items():
        vectors = unit(columns[name].astype(np.float32))
        parts.append(weight * unit(vectors - vectors[fit_on].mean(axis=0)))
    joined = np.hstack(parts)
    sample = joined[fit_on]
    variances, axes = np.linalg.eigh((sample.T @ sample).astype(np.float64))
    axes = axes[:, -DIMENSIONS:]
    # An axis's sign is arbitrary; fixing it gives a resumed run the same targets on any machine.
    axes = axes * np.sign(axes.sum(axis=0)) / variances[-DIMENSIONS:] ** 0.25
    return unit(joined @ axes.astype(np.float32))


def _resembles(targets: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Find held-out people among the crops without names."""
    chunks = np.array_split(targets, len(targets) // 4096 + 1)
    return np.concatenate([(c @ others.T).max(axis=1, initial=0) > _SAME_PERSON for c in chunks])


def _towards_their_person(targets: np.ndarray, people: np.ndarray) -> np.ndarray:
    """Mix in the person's other photos, which averages pose and light out of the target."""
    mixed = targets.copy()
    named = np.flatnonzero(people != "")
    named = named[np.argsort(people[named], kind="stable")]
    for group in np.split(named, np.unique(people[named], return_index=True)[1][1:]):
        # A photo that looks nothing like the rest carries a wrong name.
        agrees = (targets[group] @ targets[group].T > 0.25).astype(np.float32)
        mixed[group] += 2 * agrees @ targets[group] / agrees.sum(axis=1, keepdims=True)
    return unit(mixed)


def _pose_weights(landmarks: np.ndarray) -> np.ndarray:
    """Draw profiles up to four times as often as frontal faces."""
    eye_distance = np.linalg.norm(landmarks[:, 0] - landmarks[:, 1], axis=1)
    return np.interp(eye_distance, [18, 33], [4, 1])
