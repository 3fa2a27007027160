"""Events of made-up people, whose faces and clothes have known similarities."""

import io
import itertools
import shutil
import zlib
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import ExifTags, Image, ImageDraw

import whosin
from tests.synthetic import PACK, looks
from whosin.geometry import unit
from whosin.library.filing import file_record
from whosin.models.body_specs import AppearanceSpec, Cues, Part, PeopleSpec
from whosin.models.pack import BUILTIN
from whosin.models.specs import Pixels
from whosin.pipeline.records import BodyRecord, PhotoRecord
from whosin.store import bodies, locations
from whosin.store.database import Database
from whosin.types import Faces

NOON = datetime(2020, 5, 1, 12)
BODY, FACE = np.array([0.0, 0, 190, 400]), np.array([70.0, 15, 120, 70])
POINTS = np.array([[95.0, 0], [95, 70], [140, 90], [50, 90], [95, 220]])
_PARTS = tuple(Part(name, 1, 0.1) for name in "body head upper legs head1 torso1".split())
_NETWORK = {"file": "", "licence": "", "training_data": "", "outputs": (), "pixels": Pixels()}


class Guest(NamedTuple):
    clothes: str
    face: str | None = None
    face_score: float = 1


def _look(word):
    """'Anna again' is a little like 'Anna': too little to be grouped."""
    if word.endswith(" again"):
        first, other = _look(word.removesuffix(" again")), _look(word[::-1])
        return 0.33 * first + 0.944 * unit(other - (other @ first) * first)
    return looks(np.random.default_rng(zlib.crc32(word.encode())))


class Party:
    """Files photos straight into a library, with their features, so that no network runs."""

    def __init__(self, folder):
        self.pack = replace(
            PACK,
            folder=shutil.copytree(BUILTIN, folder / "pack"),
            people=PeopleSpec(**_NETWORK, sha256="p", decoding="lffd", strides=(), min_score=0.5),
            appearance=AppearanceSpec(
                **_NETWORK, sha256="a", input_size=(192, 96), cues=Cues((0,), _PARTS, 0.6, 0.1, 0.1)
            ),
        )
        self.pack.save()
        self.library = whosin.Library(folder / "party.whosin", models=self.pack.folder)
        self._numbers = itertools.count(1)

    def photo(self, *guests, hours=0, folder="party"):
        """Guests stand side by side, 200 px apart. Return the photo's path."""
        number = next(self._numbers)
        path, digest = Path(f"/{folder}/{number}.jpg").absolute(), bytes([number])
        shifts = 200 * np.arange(len(guests))[:, None] * (1, 0, 1, 0)
        shown = [row for row, guest in enumerate(guests) if guest.face]
        ones, scores = np.ones(len(shown)), np.array([guests[row].face_score for row in shown])
        embeddings = np.reshape([_look(guests[row].face) for row in shown], (-1, len(_look(""))))
        points = np.zeros((len(shown), 5, 2))
        faces = Faces(1000, 400, FACE + shifts[shown], scores, points, ones == 0, embeddings, ones)
        found = [
            BodyRecord(BODY + shift, 0.9, POINTS + shift[:2], picture_of(guest.clothes))
            for guest, shift in zip(guests, shifts, strict=True)
        ]
        taken = NOON + timedelta(hours=hours, minutes=number)
        record = PhotoRecord(digest, digest, taken, faces, [b"crop"] * len(shown), found)
        database = Database(self.library.file)
        with database.writing() as sql:
            file_record(sql, self.pack, path, locations.Stamp(1, 1), record)
            ids = bodies.load(sql, [locations.asset_at(sql, path)]).ids.tolist()
            clothes = (_look(guest.clothes) for guest in guests)
            features = {key: (v, np.tile(v, 4)) for key, v in zip(ids, clothes, strict=True)}
            bodies.save_features(sql, "a", features)
        database.close()
        return path

    def suggestions(self):
        """Return the person's label by photo."""
        people = self.library.people()
        return {a.path: p.label for p in people for a in p.appearances if a.evidence == "body"}


def picture_of(clothes):
    stream = io.BytesIO()
    Image.new("RGB", (96, 192), "gray").save(stream, "JPEG", comment=f"picture of {clothes}")
    return stream.getvalue()


def faceless(photo):
    """Return a sample with hair where its faces were."""
    image = Image.open(photo).copy()
    for left, top, right, bottom in whosin.detect(photo).boxes.tolist():
        ImageDraw.Draw(image).ellipse((left - 6, top - 6, right + 6, bottom), "#4a3524")
    return image


def save_taken(image, file, time):
    exif = Image.Exif()
    if time:
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = f"{time:%Y:%m:%d %T}"
    image.save(file, quality=92, exif=exif)
