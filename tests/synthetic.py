"""Libraries of made-up faces, whose similarities are known exactly."""

import os
from pathlib import Path

import numpy as np

from whosin.geometry import unit
from whosin.library.filing import file_record
from whosin.models.pack import load_pack
from whosin.pipeline.records import PhotoRecord
from whosin.store.database import Database
from whosin.store.locations import Stamp
from whosin.types import Faces

PACK = load_pack()


def looks(rng, *shape):
    return unit(rng.standard_normal((*shape, PACK.embedder.dimensions)))


def alike(rng, vector, similarity, count):
    """Return `count` vectors that have about this similarity to each other."""
    return unit(np.sqrt(similarity) * vector + np.sqrt(1 - similarity) * looks(rng, count))


def as_faces(embeddings):
    """Return clear faces, side by side."""
    boxes = np.arange(len(embeddings))[:, None] * (100, 0, 100, 0) + (0.0, 0, 90, 90)
    ones, landmarks = np.ones(len(boxes)), np.zeros((len(boxes), 5, 2))
    return Faces(1000, 100, boxes, ones, landmarks, ones == 0, embeddings, ones)


def add_photos(file, photos, taken=None, jpeg=b"crop"):
    """Each photo is the embeddings of its faces. Appearances are numbered in this order."""
    database = Database(file)
    with database.writing() as sql:
        for embeddings in map(np.atleast_2d, photos):
            digest = os.urandom(16)
            record = PhotoRecord(
                digest, digest, taken, as_faces(embeddings), [jpeg] * len(embeddings)
            )
            file_record(sql, PACK, Path(f"/{digest.hex()}.jpg"), Stamp(1, 1), record)
    database.close()
