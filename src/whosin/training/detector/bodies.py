"""The body detector's training photos: COCO's own boxes, and the rest model-labelled.

A body's five points are its crown, its chin, its left and right shoulder, and its hips.
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch

from whosin.geometry import areas, boxes_around, centres, intersections, pair_up
from whosin.imaging import jpeg
from whosin.training.detector.scenes import Scene, coco_rows
from whosin.training.detector.subjects import BODIES
from whosin.training.teachers.bodies import TeacherBodies

_DOUBTFUL, _SURE = 0.5, 0.9
_AT_ONCE = 32
_HAIR = 0.28
# COCO's numbers for its keypoints.
_HEAD, _SHOULDERS, _HIPS = slice(0, 5), slice(5, 7), slice(11, 13)


def body_scenes(faces: list[Scene], root: Path, teacher: TeacherBodies) -> Iterator[Scene]:
    """Label again the photos of the face detector, whose faces show where the heads are."""
    faces = [scene for scene in faces if scene.source in BODIES.shares]
    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        for start in range(0, len(faces), _AT_ONCE):
            scenes = faces[start : start + _AT_ONCE]
            images = list(pool.map(lambda s: jpeg.decode((root / s.path).read_bytes()), scenes))
            for scene, image, found in zip(scenes, images, teacher.detect(images), strict=True):
                yield _labelled(scene, root, np.array(image.shape[1::-1]), *found)


def _labelled(
    scene: Scene, root: Path, size: np.ndarray, boxes: np.ndarray, scores: np.ndarray
) -> Scene:
    boxes, doubtful = boxes[scores > _DOUBTFUL], scores[scores > _DOUBTFUL] < _SURE
    points = np.full((len(boxes), 5, 2), np.nan)
    if scene.source == "everyday":
        boxes, _ = coco_rows(root / "coco-people/labels", scene.path, size)
        doubtful, points = np.zeros(len(boxes), bool), np.full((len(boxes), 5, 2), np.nan)
        posed, keypoints = coco_rows(root / "coco-people/keypoints", scene.path, size)
        for body, row in pair_up(boxes, posed, 0.8).items():
            points[body] = _from_keypoints(keypoints[row], boxes[body])
    faces = scene.boxes[~scene.doubtful]
    for body, face in _owners(boxes, faces).items():
        (_, top, _, bottom), (x, _) = faces[face], centres(faces[face])
        points[body, :2] = (x, top - _HAIR * (bottom - top)), (x, bottom)
    # Where the teacher gives up in a crowd, the faces show that people stand there.
    missed = faces[intersections(faces, boxes).max(axis=1, initial=0) < areas(faces) / 2]
    heights = (missed[:, 3] - missed[:, 1])[:, None]
    unknown = boxes_around(centres(missed) + heights * (0, 2), heights * (3, 6))
    return Scene(
        scene.source,
        scene.path,
        np.vstack([boxes, unknown]),
        np.vstack([points, np.full((len(unknown), 5, 2), np.nan)]),
        np.append(doubtful, np.ones(len(unknown), bool)),
    )


def _from_keypoints(values: np.ndarray, box: np.ndarray) -> np.ndarray:
    keypoints = np.where(values[:, 2:] > 0, values[:, :2], np.nan)
    shoulders, head = keypoints[_SHOULDERS], keypoints[_HEAD][values[_HEAD, 2] > 0]
    neck = shoulders.mean(axis=0)
    # From behind, often no keypoint of the head is marked; it then starts at the top of the box.
    middle = head.mean(axis=0) if len(head) else np.array([neck[0], (box[1] + neck[1]) / 2])
    reach = np.array([0, min(0.7 * np.linalg.norm(neck - middle), middle[1] - box[1] + 2)])
    if not reach[1] > 0.04 * (box[3] - box[1]):
        reach[:] = np.nan
    return np.array([middle - reach, middle + reach, *shoulders, keypoints[_HIPS].mean(axis=0)])


def _owners(bodies: np.ndarray, faces: np.ndarray) -> dict[int, int]:
    """Pair each body with the face nearest to its top middle, where each is the other's best."""
    if not (len(bodies) and len(faces)):
        return {}
    heights, tops = (
        faces[:, 3] - faces[:, 1],
        np.column_stack([centres(bodies)[:, 0], bodies[:, 1]]),
    )
    across, down = (abs(centres(faces) - tops[:, None]) / heights[:, None]).transpose(2, 0, 1)
    inside = intersections(bodies, faces) > 0.8 * areas(faces)
    costs = np.where(inside & (down < 1.8), abs(down - 0.8) + 0.3 * across, np.inf)
    return {
        body: face
        for body, face in enumerate(costs.argmin(axis=1).tolist())
        if np.isfinite(costs[body, face]) and costs[:, face].argmin() == body
    }
