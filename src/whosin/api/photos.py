"""The verbs that need no library."""

import os

import numpy as np
from PIL import Image

from whosin.errors import ImageError, UsageError
from whosin.identity.standing import Standing, standings
from whosin.media.photo import ImageLike, Photo
from whosin.models.pack import Models, Pack, load_pack
from whosin.pipeline.reader import as_one_aligned_face, reader_for
from whosin.render.boxes import draw_faces
from whosin.types import Faces, Match

_ALIKE_IF_POOR = 0.75


def detect(
    image: ImageLike,
    *,
    min_score: float | None = None,
    bgr: bool = False,
    models: Models = "builtin",
) -> Faces:
    """Return the faces in an image, best first. `min_score` defaults to the pack's."""
    return reader_for(load_pack(models)).detect(open_photo(image, bgr), min_score)


def embed(
    image: ImageLike,
    *,
    min_score: float | None = None,
    aligned: bool = False,
    bgr: bool = False,
    models: Models = "builtin",
) -> Faces:
    """Return the faces in an image with their embeddings.

    With `aligned`, nothing is detected: the image is one face in the usual five-point alignment.
    """
    reader, photo = reader_for(load_pack(models)), open_photo(image, bgr)
    faces = as_one_aligned_face(photo) if aligned else reader.detect(photo, min_score)
    return reader.embed(faces, reader.crops(photo, faces))


def verify(
    first: ImageLike,
    second: ImageLike,
    *,
    first_face: int | None = None,
    second_face: int | None = None,
    threshold: float | None = None,
    aligned: bool = False,
    bgr: bool = False,
    models: Models = "builtin",
) -> Match:
    """Say whether two photos show the same person.

    Each photo's main face is taken, unless an index into the result of `detect` picks another.
    """
    pack = load_pack(models)
    threshold = pack.thresholds.verify if threshold is None else threshold
    a = embed_main_face(pack, first, first_face, aligned=aligned, bgr=bgr)
    b = embed_main_face(pack, second, second_face, aligned=aligned, bgr=bgr)
    boxes = a[0].box if a else None, b[0].box if b else None
    similarity = float(np.clip(a.features()[0][0] @ b.features()[0][0], -1, 1)) if a and b else None
    reason = _obstacle(pack, a, "first") or _obstacle(pack, b, "second")
    # Poor faces resemble each other, whoever they are.
    is_slight = similarity is not None and threshold <= similarity < _ALIKE_IF_POOR
    if is_slight and max(_standing(pack, a), _standing(pack, b)) < Standing.CLEAR:
        reason = reason or "both faces are too small or unclear"
    if reason or similarity is None:
        return Match(None, similarity, threshold, None, boxes, reason)
    return Match(similarity >= threshold, similarity, threshold, "face", boxes)


def draw(image: ImageLike, faces: Faces, *, bgr: bool = False) -> Image.Image:
    """Return an upright copy of the image with the faces marked."""
    return draw_faces(open_photo(image, bgr).pixels(), faces)


def open_photo(image: ImageLike, bgr: bool) -> Photo:
    try:
        return Photo(image, bgr=bgr)
    except ImageError as error:
        error.path = os.fspath(image) if isinstance(image, str | os.PathLike) else None
        raise


def embed_main_face(
    pack: Pack,
    image: ImageLike,
    index: int | None = None,
    *,
    aligned: bool = False,
    bgr: bool = False,
) -> Faces:
    """Embed the main face, or the one at `index`. The result is empty if there is none."""
    reader, photo = reader_for(pack), open_photo(image, bgr)
    faces = as_one_aligned_face(photo) if aligned else reader.detect(photo)
    if index is not None and not 0 <= index < len(faces):
        raise UsageError(f"There is no face {index}: the photo has {len(faces)}, counted from 0.")
    index = faces.main_index if index is None else index
    faces = faces if index is None else faces[index : index + 1]
    return reader.embed(faces, reader.crops(photo, faces))


def reference_face(pack: Pack, image: ImageLike) -> np.ndarray:
    """Return the embedding of the person to look for."""
    face = embed_main_face(pack, image)
    if reason := _obstacle(pack, face, "reference"):
        named = f"{image}: " if isinstance(image, str | os.PathLike) else ""
        raise UsageError(f"{named}{reason}.")
    return face.features()[0][0]


def _obstacle(pack: Pack, faces: Faces, which: str) -> str | None:
    if not faces:
        return f"no face was found in the {which} photo"
    if _standing(pack, faces) == Standing.UNUSABLE:
        return f"the face in the {which} photo is too small or unclear"
    return None


def _standing(pack: Pack, face: Faces) -> int:
    return standings(pack, face.boxes, face.scores, face.features()[1]).item()
