"""The verbs that need no library."""

import os

import numpy as np
from PIL import Image

from whosin.api import comparing
from whosin.errors import ImageError, UsageError
from whosin.media.photo import ImageLike, Photo
from whosin.models.engine import Device
from whosin.models.pack import Models, Pack, load_pack
from whosin.pipeline.piece import NoPiece, Piece, detect_or_place, read_piece
from whosin.pipeline.reader import as_one_aligned_face, reader_for
from whosin.render.boxes import draw_faces
from whosin.types import Faces, Match


def detect(
    image: ImageLike,
    *,
    min_score: float | None = None,
    bgr: bool = False,
    models: Models = "builtin",
    detector: str | None = None,
    device: Device = "cpu",
) -> Faces:
    """Return the faces in an image, best first. `min_score` defaults to the pack's."""
    return reader_for(load_pack(models, detector, device)).detect(open_photo(image, bgr), min_score)


def embed(
    image: ImageLike,
    *,
    min_score: float | None = None,
    aligned: bool = False,
    bgr: bool = False,
    models: Models = "builtin",
    detector: str | None = None,
    device: Device = "cpu",
) -> Faces:
    """Return the faces in an image with their embeddings.

    With `aligned`, nothing is detected: the image is one face in the usual five-point alignment.
    """
    return embedded(
        load_pack(models, detector, device), image, min_score, aligned=aligned, bgr=bgr
    )[0]


def embedded(
    pack: Pack, image: ImageLike, min_score: float | None, *, aligned: bool, bgr: bool
) -> tuple[Faces, np.ndarray]:
    """The same, with their crops."""
    reader, photo = reader_for(pack), open_photo(image, bgr)
    faces = as_one_aligned_face(photo) if aligned else reader.detect(photo, min_score)
    crops = reader.crops(photo, faces)
    return reader.embed(faces, crops), crops


def verify(
    first: ImageLike,
    second: ImageLike,
    *,
    first_face: int | None = None,
    second_face: int | None = None,
    threshold: float | None = None,
    partial: bool = False,
    aligned: bool = False,
    bgr: bool = False,
    models: Models = "builtin",
    detector: str | None = None,
    device: Device = "cpu",
) -> Match:
    """Say whether two photos show the same person.

    Each photo's main face is taken, unless an index into the result of `detect` picks another.
    With `partial`, the second image is a piece of a face.
    """
    if partial and second_face is not None:
        raise UsageError("A piece shows one face; give partial or second_face.")
    pack = load_pack(models, detector, device)
    face, crops = main_face(pack, first, first_face, aligned=aligned, bgr=bgr)
    if partial:
        return comparing.with_piece(pack, face, crops, open_piece(pack, second, bgr), threshold)
    other = embed_main_face(pack, second, second_face, aligned=aligned, bgr=bgr)
    return comparing.with_face(pack, face, other, threshold)


def draw(image: ImageLike, faces: Faces, *, bgr: bool = False) -> Image.Image:
    """Return an upright copy of the image with the faces marked."""
    return draw_faces(open_photo(image, bgr).pixels(), faces)


def open_photo(image: ImageLike, bgr: bool) -> Photo:
    try:
        return Photo(image, bgr=bgr)
    except ImageError as error:
        error.path = os.fspath(image) if isinstance(image, str | os.PathLike) else None
        raise


def open_piece(pack: Pack, image: ImageLike, bgr: bool = False) -> Piece | NoPiece:
    return read_piece(reader_for(pack), open_photo(image, bgr))


def all_faces(pack: Pack, image: ImageLike, *, aligned: bool, bgr: bool) -> Faces:
    """Embed the faces of a photo that is to be looked up."""
    reader, photo = reader_for(pack), open_photo(image, bgr)
    faces = as_one_aligned_face(photo) if aligned else detect_or_place(reader, photo)
    return reader.embed(faces, reader.crops(photo, faces))


def embed_main_face(
    pack: Pack,
    image: ImageLike,
    index: int | None = None,
    *,
    aligned: bool = False,
    bgr: bool = False,
) -> Faces:
    """Embed the main face, or the one at `index`. The result is empty if there is none."""
    return main_face(pack, image, index, aligned=aligned, bgr=bgr)[0]


def main_face(
    pack: Pack,
    image: ImageLike,
    index: int | None = None,
    *,
    aligned: bool = False,
    bgr: bool = False,
) -> tuple[Faces, np.ndarray]:
    """The same, with its crop."""
    reader, photo = reader_for(pack), open_photo(image, bgr)
    faces = as_one_aligned_face(photo) if aligned else detect_or_place(reader, photo)
    if index is not None and not 0 <= index < len(faces):
        raise UsageError(f"There is no face {index}: the photo has {len(faces)}, counted from 0.")
    index = faces.main_index if index is None else index
    faces = faces if index is None else faces[index : index + 1]
    crops = reader.crops(photo, faces)
    return reader.embed(faces, crops), crops


def reference_face(pack: Pack, image: ImageLike) -> np.ndarray:
    """Return the embedding of the person to look for."""
    face = embed_main_face(pack, image)
    if reason := comparing.obstacle(pack, face, "reference"):
        named = f"{image}: " if isinstance(image, str | os.PathLike) else ""
        raise UsageError(f"{named}{reason}.")
    return face.features()[0][0]
