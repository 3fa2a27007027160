"""Draws detections on their photo."""

from collections.abc import Iterable

import numpy as np
from PIL import Image, ImageDraw

from whosin.geometry import centres, longer_sides, move_points, similarity
from whosin.imaging.resample import warp
from whosin.render.canvas import font
from whosin.types import Box, Faces, TrackedFace

_GREEN, _YELLOW = "#2ee678", "#ffd60a"


def draw_faces(pixels: np.ndarray, faces: Faces) -> Image.Image:
    """Return the photo with each face's box, landmarks and score."""
    picture = Image.fromarray(pixels)
    pen = ImageDraw.Draw(picture)
    for face in reversed(faces):
        _, top, _, bottom = face.box
        line = max(1, round((bottom - top) / 70))
        pen.rectangle(face.box, outline=_GREEN, width=line)
        if bottom - top >= 32:
            for point in face.landmarks.tolist():
                pen.circle(point, line, fill=_YELLOW)
            _caption(pen, face.box, f"{face.score:.2f}", _GREEN, max(11, 7 * line))
    return picture


def draw_people(pixels: np.ndarray, faces: Iterable[TrackedFace]) -> np.ndarray:
    """Return the frame with each face's box and name, in a colour per person."""
    picture = Image.fromarray(pixels)
    pen, line = ImageDraw.Draw(picture), max(2, min(picture.size) // 300)
    for face in faces:
        # The golden angle keeps the first people's hues far apart.
        colour = f"hsl({face.person * 137 % 360}, 90%, 62%)"
        pen.rectangle(face.box, outline=colour, width=line)
        _caption(pen, face.box, face.name or f"Person {face.person}", colour, 7 * line)
    return np.asarray(picture)


def _caption(pen: ImageDraw.ImageDraw, box: Box, text: str, colour: str, size: int) -> None:
    corner = box[0], max(box[1] - 1.25 * size, 0)
    pen.text(corner, text, colour, font(size), stroke_width=size // 11, stroke_fill="black")


def close_up(pixels: np.ndarray, box: Box | None, side: int = 168) -> Image.Image:
    """Return a square view of a marked box with its surroundings, or of the whole photo."""
    corners = np.array(box or (0, 0, *pixels.shape[1::-1]), float)
    span = max(float(longer_sides(corners)), 4) * (2 if box else 1)
    transform = similarity(side / span, 0, centres(corners), np.full(2, side / 2))
    picture = Image.fromarray(warp(pixels, transform, (side, side)))
    if box:
        outline = move_points(corners.reshape(2, 2), transform).ravel().tolist()
        ImageDraw.Draw(picture).rectangle(outline, outline=_YELLOW, width=2)
    return picture
