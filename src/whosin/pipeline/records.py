"""Reads one file into all that a library stores about it."""

import hashlib
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np

from whosin.errors import MediaError
from whosin.geometry import longer_sides
from whosin.imaging import jpeg
from whosin.media.kinds import kind_of
from whosin.media.photo import Photo
from whosin.models.pack import Pack
from whosin.pipeline.bodies import body_reader_for
from whosin.pipeline.reader import FaceReader, reader_for
from whosin.tracking.track import Track
from whosin.types import Faces, Reel

CRASHED = "it crashed the decoder"
# Smaller bodies tell nobody apart, and those behind the first few are a crowd.
_SMALLEST_BODY, _MOST_BODIES = 64, 8
_BODY_QUALITY = 85


class BodyRecord(NamedTuple):
    box: np.ndarray
    score: float
    points: np.ndarray
    jpeg: bytes


@dataclass(frozen=True)
class PhotoRecord:
    digest: bytes
    picture: bytes
    """A hash of the pixels, which stays when another tool writes new tags."""
    taken: datetime | None
    faces: Faces
    jpegs: list[bytes]
    """Each face's crop."""
    bodies: list[BodyRecord] | None = None
    """None if it was not searched for them."""
    fault: None = None


@dataclass(frozen=True)
class VideoRecord:
    digest: bytes
    picture: bytes
    reel: Reel
    tracks: list[Track]
    fault: str | None
    """Why only a part could be read."""


@dataclass(frozen=True)
class FailureRecord:
    fault: str
    digest: bytes | None = None
    """None if the fault may pass, so that the next scan should try again."""


Record = PhotoRecord | VideoRecord | FailureRecord


def read_file(pack: Pack, path: Path) -> Record:
    try:
        digest = file_digest(path)
    except OSError as error:
        return FailureRecord(unreadable(error))
    read = _read_video if kind_of(path) == "video" else _read_photo
    try:
        return read(reader_for(pack), path, digest)
    except MediaError as error:
        return FailureRecord(error.reason, None if error.may_pass else digest)


def _read_photo(reader: FaceReader, path: Path, digest: bytes) -> PhotoRecord:
    photo = Photo(path)
    picture, faces = photo.content_hash(), reader.detect(photo)
    crops = reader.crops(photo, faces)
    jpegs = [jpeg.encode(crop) for crop in crops]
    # Clothes count only within an event, and a photo with no capture time is in none.
    bodies = _read_bodies(reader.pack, photo) if photo.taken else None
    return PhotoRecord(digest, picture, photo.taken, reader.embed(faces, crops), jpegs, bodies)


def _read_bodies(pack: Pack, photo: Photo) -> list[BodyRecord] | None:
    if not (pack.people and pack.appearance):
        return None
    reader = body_reader_for(pack)
    found = reader.detect(photo, pack.people.sure_score)
    sides = longer_sides(found.boxes)
    found = found[np.argsort(-sides)[: min((sides >= _SMALLEST_BODY).sum(), _MOST_BODIES)]]
    return [
        BodyRecord(box, score, points, jpeg.encode(reader.crop(photo, box), _BODY_QUALITY))
        for box, score, points in zip(found.boxes, found.scores, found.landmarks, strict=True)
    ]


def _read_video(reader: FaceReader, path: Path, digest: bytes) -> VideoRecord:
    # These load FFmpeg, which a scan of photos does without.
    from whosin.media.video import Video
    from whosin.pipeline.footage import FOR_A_LIBRARY, read_footage

    with Video(path) as video:
        tracks = read_footage(reader, video, FOR_A_LIBRARY).tracks
        return VideoRecord(digest, video.content_hash(), video.reel, tracks, video.fault)


def file_digest(path: Path) -> bytes:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").digest()


def unreadable(error: OSError) -> str:
    return f"cannot be read ({error.strerror})"
