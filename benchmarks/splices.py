"""Cuts test videos together from real footage, with MOT truth beside each.

    python benchmarks/splices.py TEACHERS OUT_FOLDER CLIP... [--seeds S...]

A person is a face that the teacher detector follows for long enough, and that resembles no
earlier one. Each returns in several shots, at another scale and compression, and no two shots share
a frame. The truth is model-labelled; other faces that stray into a shot are marked to be ignored.
"""

import argparse
from dataclasses import dataclass, field
from pathlib import Path

import av
import cv2
import numpy as np

from whosin.geometry import centres, longer_sides, move_boxes, pair_up, similarity, unit
from whosin.imaging import jpeg
from whosin.imaging.align import cut_crops, without_margin
from whosin.media.video import Video
from whosin.training.teachers import TeacherDetector, TeacherEmbedders

SIZES = [(640, 360), (360, 640)]
SHOT_FRAMES, SHOTS_A_PERSON = (6, 16), 5
SMALLEST_FACE, FEWEST_FRAMES, SURE, MAYBE_THE_SAME = 40, 24, 0.7, 0.25


@dataclass
class Face:
    clip: int
    boxes: dict[int, np.ndarray] = field(default_factory=dict)
    crops: list[np.ndarray] = field(default_factory=list)


def followed(clip: int, frames: list[bytes], detector: TeacherDetector) -> list[Face]:
    faces, live = [], []
    for number, image in enumerate(map(jpeg.decode, frames)):
        scale = min(1, 960 / max(image.shape))
        boxes, _, points = detector.detect(cv2.resize(image, None, fx=scale, fy=scale), SURE)
        kept = longer_sides(boxes) >= SMALLEST_FACE * scale
        boxes, points = boxes[kept] / scale, points[kept] / scale
        pairs = pair_up(boxes, np.reshape([f.boxes[number - 1] for f in live], (-1, 4)), 0.5)
        live = [live[pairs[row]] if row in pairs else Face(clip) for row in range(len(boxes))]
        faces += [face for face in live if not face.boxes]
        for face, box, landmarks in zip(live, boxes, points, strict=True):
            face.boxes[number] = box
            if len(face.boxes) % 8 == 1:
                face.crops.append(without_margin(cut_crops(image, landmarks[None]))[0])
    return faces


def distinct(faces: list[Face], embedders: TeacherEmbedders) -> list[Face]:
    people, vectors = [], []
    for face in sorted(faces, key=lambda face: -len(face.boxes)):
        if len(face.boxes) >= FEWEST_FRAMES:
            vector = unit(unit(embedders.embed(np.stack(face.crops))[0]).sum(axis=0))
            if all(vector @ other < MAYBE_THE_SAME for other in vectors):
                people.append(face)
            vectors.append(vector)
    return people


def shots_of(people: list[Face], rng: np.random.Generator) -> list[tuple[int, range]]:
    used, shots = set(), []
    for person in np.concatenate([rng.permutation(len(people)) for _ in range(SHOTS_A_PERSON)]):
        face, length = people[person], rng.integers(*SHOT_FRAMES)
        spans = (range(start, start + length) for start in rng.permutation(list(face.boxes)))
        free = (s for s in spans if all(n in face.boxes and (face.clip, n) not in used for n in s))
        if span := next(free, None):
            used |= {(face.clip, number) for number in span}
            shots.append((int(person), span))
    return shots


def splice(
    people: list[Face], clips: list[list[bytes]], detector: TeacherDetector, file: Path, seed: int
) -> None:
    rng, size, rows, count = np.random.default_rng(seed), SIZES[seed % 2], [], 0
    shots = shots_of(people, rng)
    with av.open(file, "w") as output:
        stream = output.add_stream("libx264", 25, {"crf": "26", "preset": "veryfast"})
        stream.cctx.width, stream.cctx.height = size
        for person, span in shots:
            face, quality = people[person], int(rng.integers(15, 90))
            box = np.mean([face.boxes[number] for number in span], axis=0)
            scale = rng.uniform(60, 170) / longer_sides(box)
            view = similarity(scale, 0, centres(box), rng.uniform(0.4, 0.6, 2) * size)
            for number in span:
                image = jpeg.decode(clips[face.clip][number])
                image = jpeg.decode(jpeg.encode(cv2.warpAffine(image, view, size), quality))
                output.mux(stream.encode(av.VideoFrame.from_ndarray(image)))
                true, count = move_boxes(face.boxes[number], view).clip(0, size * 2), count + 1
                others = detector.detect(image, 0.3)[0]
                others = np.delete(others, list(pair_up(others, true[None], 0.3)), axis=0)
                for index, (x1, y1, x2, y2) in enumerate([true, *others]):
                    name = f"other{index}" if index else person
                    rows.append(f"{count},{name},{x1},{y1},{x2 - x1},{y2 - y1},{int(not index)}\n")
        output.mux(stream.encode(None))
    file.with_suffix(".txt").write_text("".join(rows))
    print(f"{file}: {len({person for person, _ in shots})} people, {len(shots) - 1} cuts")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("teachers", "out"):
        parser.add_argument(name, type=Path)
    parser.add_argument("clips", type=Path, nargs="+")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    options, clips, faces = parser.parse_args(), [], []
    detector = TeacherDetector(options.teachers)
    for number, path in enumerate(options.clips):
        with Video(path) as video:
            clips.append([jpeg.encode(frame.pixels(), 95) for frame in video.frames()])
        faces += followed(number, clips[-1], detector)
    people = distinct(faces, TeacherEmbedders(options.teachers))
    options.out.mkdir(parents=True, exist_ok=True)
    for seed in options.seeds:
        splice(people, clips, detector, options.out / f"splice-{seed}.mp4", seed)


if __name__ == "__main__":
    main()
