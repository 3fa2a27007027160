"""Reads one file into all that a library stores about it."""

import hashlib
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from whosin.errors import ImageError
from whosin.imaging import jpeg
from whosin.media.photo import Photo
from whosin.models.pack import Pack
from whosin.pipeline.reader import reader_for
from whosin.types import Faces

CRASHED = "it crashed the decoder"


@dataclass(frozen=True)
class PhotoRecord:
    digest: bytes
    picture: bytes
    """A hash of the pixels, which stays when another tool writes new tags."""
    taken: datetime | None
    faces: Faces
    jpegs: list[bytes]
    """Each face's crop."""


@dataclass(frozen=True)
class FailureRecord:
    reason: str
    digest: bytes | None = None
    """None if the fault may pass, so that the next scan should try again."""


def read_file(pack: Pack, path: Path) -> PhotoRecord | FailureRecord:
    try:
        digest = file_digest(path)
    except OSError as error:
        return FailureRecord(unreadable(error))
    reader = reader_for(pack)
    try:
        photo = Photo(path)
        picture = _picture_hash(photo)
        faces = reader.detect(photo)
        crops = reader.crops(photo, faces)
    except ImageError as error:
        return FailureRecord(error.reason, digest)
    jpegs = [jpeg.encode(crop) for crop in crops]
    return PhotoRecord(digest, picture, photo.taken, reader.embed(faces, crops), jpegs)


def _picture_hash(photo: Photo) -> bytes:
    picture = hashlib.sha256(f"{photo.width}x{photo.height}".encode())
    picture.update(photo.pixels(photo.finest_reduction).data)
    return picture.digest()


def file_digest(path: Path) -> bytes:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").digest()


def unreadable(error: OSError) -> str:
    return f"cannot be read ({error.strerror})"
