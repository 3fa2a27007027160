"""Checks `blur` against labelled boxes, with the peer as the one who tries to recognise people.

    python benchmarks/blur.py PEER_MODELS VIDEO TRUTH_MOT

A box is covered if 90% of its part in the picture lies under covers.
The peer knows each person by their largest face.
"""

import argparse
import tempfile
from pathlib import Path
from unittest import mock

import cv2
import numpy as np
from peer import networks, unquantised

import whosin
from whosin.box_tables import TrackBoxes
from whosin.formats.tracks import read_tracks
from whosin.geometry import areas, boxes_from_corners, pair_up, unit
from whosin.library import concealing
from whosin.media.video import Video

SAME_PERSON = 0.363


def seen_by_peer(models: Path, video: Path, truth: TrackBoxes) -> np.ndarray:
    """Return the peer's embedding of each true box; zeros where it finds no face."""
    detector, recogniser = networks(models, 0.5)
    embeddings = np.zeros((len(truth.frames), 128))
    with Video(video) as opened:
        for frame in opened.frames():
            if len(rows := np.flatnonzero(truth.frames == frame.number)):
                image = cv2.cvtColor(frame.pixels(), cv2.COLOR_RGB2BGR)
                detector.setInputSize(image.shape[1::-1])
                found = detector.detect(image)[1]
                found = np.empty((0, 15)) if found is None else found
                for row, face in pair_up(
                    truth.boxes[rows], boxes_from_corners(found[:, :4]), 0.3
                ).items():
                    embeddings[rows[row]] = recogniser.feature(
                        recogniser.alignCrop(image, found[face])
                    )
    return unit(embeddings)


def share_covered(box: np.ndarray, covers: np.ndarray) -> float:
    points = np.stack(np.meshgrid(*np.linspace(box[:2], box[2:], 20).T), axis=-1).reshape(-1, 1, 2)
    return ((covers[:, :2] <= points) & (points <= covers[:, 2:])).all(axis=2).any(axis=1).mean()


def report_coverage(video: Path, truth: TrackBoxes, target: Path) -> None:
    plans, plan = [], concealing.plan
    with mock.patch.object(concealing, "plan", lambda *a: plans.append(plan(*a)) or plans[0]):
        check = whosin.blur(video, target).check
    with Video(video) as opened:
        times = np.array([frame.time for frame in opened.frames()])
        size = opened.reel.width, opened.reel.height
    rows = zip(truth.boxes.clip(0, size * 2), truth.frames, strict=True)
    missed = [share_covered(box, plans[0].boxes_in(frame - 1)) < 0.9 for box, frame in rows]
    listed = np.array([any(s.start <= time <= s.end for s in check) for time in times])
    print(
        f"covered {1 - np.mean(missed):.2%} of {len(missed)} boxes; {sum(missed)} missed, "
        f"{listed[truth.frames[missed] - 1].sum()} of them listed; "
        f"{listed.mean():.1%} of the time listed"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("models", "video", "truth"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    truth = read_tracks(options.truth, is_truth=True)[0]
    truth = truth[~truth.ignored]
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        models = unquantised(options.models, scratch / "peer")
        report_coverage(options.video, truth, scratch / "all.mp4")
        before = seen_by_peer(models, options.video, truth)
        sizes = areas(truth.boxes) * before.any(axis=1)
        known = before[[(sizes * (truth.ids == person)).argmax() for person in truth.ids]]

        def recognised(video: Path) -> np.ndarray:
            return (seen_by_peer(models, video, truth) * known).sum(axis=1) >= SAME_PERSON

        plain = (before * known).sum(axis=1) >= SAME_PERSON
        after = recognised(scratch / "all.mp4")
        print(f"recognised in {plain.sum()} boxes, and once blurred in {after.sum()}")
        # The person whom the peer recognises most often, by their most typical frame.
        chosen = truth.ids == max(
            set(truth.ids), key=lambda person: plain[truth.ids == person].sum()
        )
        row = (before @ before[chosen].sum(axis=0) * chosen).argmax()
        with Video(options.video) as opened:
            pixels = next(f for f in opened.frames() if f.number == truth.frames[row]).pixels()
        left, top, right, bottom = (truth.boxes[row] + (-15, -15, 15, 15)).clip(0).astype(int)
        cv2.imwrite(str(photo := scratch / "who.png"), pixels[top:bottom, left:right, ::-1])
        for option in ("only", "except_"):
            after = recognised(
                whosin.blur(options.video, scratch / f"{option}.mp4", **{option: photo}).path
            )
            print(
                f"{option}: that person in {after[chosen].sum()} of {plain[chosen].sum()}, "
                f"others in {after[~chosen].sum()} of {plain[~chosen].sum()}"
            )


if __name__ == "__main__":
    main()
