"""Draws detections on their photo."""

import numpy as np
from PIL import Image, ImageDraw

from whosin.geometry import centres, longer_sides, move_points, similarity
from whosin.imaging.resample import warp
from whosin.render.canvas import font
from whosin.types import Box, Faces

_GREEN, _YELLOW = (46, 230, 120), (255, 214, 10)


def draw_faces(pixels: np.ndarray, faces: Faces) -> Image.Image:
    """Return the photo with each face's box, landmarks and score."""
    picture = Image.fromarray(pixels)
    pen = ImageDraw.Draw(picture)
    for face in reversed(faces):
        left, top, _, bottom = face.box
        line = max(1, round((bottom - top) / 70))
        pen.rectangle(face.box, outline=_GREEN, width=line)
        if bottom - top >= 32:
            for point in face.landmarks.tolist():
                pen.circle(point, line, fill=_YELLOW)
            size = max(11, 7 * line)
            corner, label = (left, max(top - 1.25 * size, 0)), f"{face.score:.2f}"
            pen.text(
                corner, label, _GREEN, font(size), stroke_width=size // 11, stroke_fill="black"
            )
    return picture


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
