"""Reads labelled people into their parts."""

from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from whosin.api import batch
from whosin.api.photos import open_photo
from whosin.appearance.anatomy import bodies_under, heads_of, pair_heads
from whosin.appearance.parts import parts_of
from whosin.datasets.people import Instances
from whosin.errors import DataError
from whosin.experiments.systems import existing_photos
from whosin.experiments.trial import Settings
from whosin.geometry import pair_up, prominences
from whosin.identity.standing import Standing, standings
from whosin.media.photo import Photo
from whosin.models.pack import Pack
from whosin.pipeline.bodies import BodyReader, body_reader_for
from whosin.pipeline.reader import reader_for
from whosin.types import Failure, Parts

# A picture this much taller than wide is a body that someone has cut out.
_CUT_OUT_SHAPE = 2
_CUT_OUT_SIDE, _CUT_OUT_SCORE = 192, 0.2
_FACE_IN_HEAD_IOU = 0.15


class Described(NamedTuple):
    """A row per instance."""

    embeddings: np.ndarray
    bands: np.ndarray
    points: np.ndarray
    faces: np.ndarray

    def parts(self, views: tuple[float, ...]) -> Parts:
        return parts_of(self.embeddings, self.bands, self.points, views) | {"face": self.faces}


def describe(
    pack: Pack, instances: Instances, settings: Settings, *, bodies_only: bool = False
) -> tuple[Described, list[Failure]]:
    """The rows of a photo that cannot be read are NaN."""
    rows_of = defaultdict(list)
    for row, path in enumerate(existing_photos(instances.photos.tolist(), settings)):
        rows_of[path].append(row)
    heads = instances.heads
    marked = {} if heads is None else {path: heads[rows] for path, rows in rows_of.items()}
    verb = partial(_read, pack, marked, bodies_only)
    results = list(batch.for_each(verb, list(rows_of), settings.progress))
    failures = [result for result in results if isinstance(result, Failure)]
    read = [
        (rows, r)
        for rows, r in zip(rows_of.values(), results, strict=True)
        if isinstance(r, Described)
    ]
    if not read:
        raise DataError(f"No photo can be read; {failures[0].path}: {failures[0].reason}.")
    columns = [np.full((len(instances), *c.shape[1:]), np.nan, np.float32) for c in read[0][1]]
    for rows, result in read:
        for column, values in zip(columns, result, strict=True):
            column[rows] = values
    return Described(*columns), failures


def _read(pack: Pack, marked: dict[Path, np.ndarray], bodies_only: bool, path: Path) -> Described:
    reader, photo = body_reader_for(pack), open_photo(path, bgr=False)
    boxes, points = np.array([[0.0, 0, photo.width, photo.height]]), np.full((1, 5, 2), np.nan)
    faces = np.full((1, pack.embedder.dimensions), np.nan)
    if path in marked:
        boxes, points = _bodies_of(reader, photo, marked[path])
        faces = _faces_at(pack, photo, marked[path])
    elif not bodies_only:
        boxes, points = _main_body(reader, photo, boxes, points)
        faces = _faces_at(pack, photo, None if np.isnan(points).any() else heads_of(points))
    features = [
        reader.describer.describe(reader.crop(photo, box), box, own)
        for box, own in zip(boxes, points, strict=True)
    ]
    embeddings, bands = map(np.array, zip(*features, strict=True))
    return Described(embeddings, bands, points, faces)


def _bodies_of(
    reader: BodyReader, photo: Photo, heads: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A head that matches no detection gets a guessed body, and no part but the whole."""
    found = reader.detect(photo)
    boxes = bodies_under(heads).clip(0, [photo.width, photo.height] * 2)
    points = np.full((len(heads), 5, 2), np.nan)
    pairs = pair_heads(found.boxes, heads_of(found.landmarks), found.scores, heads, boxes)
    for body, head in pairs.items():
        boxes[head], points[head] = found.boxes[body], found.landmarks[body]
    return boxes, points


def _main_body(
    reader: BodyReader, photo: Photo, frame: np.ndarray, no_points: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    is_cut_out = photo.height >= _CUT_OUT_SHAPE * photo.width
    found = (
        reader.detect(photo, _CUT_OUT_SCORE, _CUT_OUT_SIDE) if is_cut_out else reader.detect(photo)
    )
    if not found:
        return frame, no_points
    ranks = prominences(found.boxes, (photo.width, photo.height)) * found.scores
    main = found[ranks.argmax(0, keepdims=True)]
    return frame if is_cut_out else main.boxes, main.landmarks


def _faces_at(pack: Pack, photo: Photo, heads: np.ndarray | None) -> np.ndarray:
    """Return the embedding of each head's face, or of the main face; NaN if none is usable."""
    reader = reader_for(pack)
    faces = reader.detect(photo)
    if heads is None:
        pairs = {} if faces.main_index is None else {0: faces.main_index}
    else:
        pairs = pair_up(heads, faces.boxes, _FACE_IN_HEAD_IOU)
    faces = faces[np.array(list(pairs.values()), int)]
    embeddings, qualities = reader.embed(faces, reader.crops(photo, faces)).features()
    is_usable = standings(pack, faces.boxes, faces.scores, qualities) > Standing.UNUSABLE
    result = np.full((1 if heads is None else len(heads), pack.embedder.dimensions), np.nan)
    result[np.array(list(pairs), int)[is_usable]] = embeddings[is_usable]
    return result


def turns(people: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Number each person's instances from 0, in a random order."""
    order, result = np.lexsort((rng.random(len(people)), people)), np.empty(len(people), int)
    result[order] = np.arange(len(people)) - people[order].searchsorted(people[order])
    return result
