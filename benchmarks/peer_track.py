"""The peer on video: YuNet on every frame, ByteTrack from `trackers`, and SFace to link tracks.

    python benchmarks/peer_track.py MODELS VIDEO OUT.txt

It writes MOT text. `trackers` brings its own OpenCV, so give it an environment of its own.
"""

import argparse
import os
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
import supervision
from peer import detect, networks, unquantised
from trackers import ByteTrackTracker

LOW_SCORE = 0.4
FRAMES_BETWEEN_EMBEDDINGS = 10
# OpenCV's own threshold for SFace.
SAME_PERSON = 0.363


def follow(models: Path, video: Path) -> tuple[dict[int, dict], dict[int, np.ndarray]]:
    """Return each track's boxes by frame, and its summed embeddings."""
    detector, recogniser = networks(models, LOW_SCORE)
    cv2.setNumThreads(os.cpu_count())
    capture, frame = cv2.VideoCapture(str(video)), 0
    tracker = ByteTrackTracker(frame_rate=capture.get(cv2.CAP_PROP_FPS))
    boxes, sums = defaultdict(dict), defaultdict(float)
    while (image := capture.read()[1]) is not None:
        frame, rows = frame + 1, np.array(detect(detector, image), np.float32).reshape(-1, 15)
        corners = np.hstack([rows[:, :2], rows[:, :2] + rows[:, 2:4]])
        found = tracker.update(
            supervision.Detections(corners, None, rows[:, 14], data={"row": rows})
        )
        for track, row in zip(found.tracker_id, found.data.get("row", []), strict=True):
            if track < 0:
                continue
            if len(boxes[track]) % FRAMES_BETWEEN_EMBEDDINGS == 0:
                (embedding,) = recogniser.feature(recogniser.alignCrop(image, row))
                sums[track] += embedding / np.linalg.norm(embedding)
            boxes[track][frame] = row[:4]
    return boxes, sums


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("models", "video", "out"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--no-link", dest="link", action="store_false")
    options = parser.parse_args()
    models = unquantised(options.models, options.out.with_name("peer-float"))
    boxes, sums = follow(models, options.video)
    people: list[tuple[np.ndarray, dict]] = []
    for track, own in boxes.items():
        vector = sums[track] / np.linalg.norm(sums[track])
        scores = [vector @ v / np.linalg.norm(v) * b.keys().isdisjoint(own) for v, b in people]
        if options.link and max(scores, default=0) >= SAME_PERSON:
            total, seen = people[np.argmax(scores)]
            total += vector
            seen |= own
        else:
            people.append((vector, own))
    with options.out.open("w") as out:
        for person, (_, own) in enumerate(people, 1):
            for frame, box in own.items():
                print(frame, person, *box, 1, sep=",", file=out)


if __name__ == "__main__":
    main()
