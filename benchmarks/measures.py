"""Times the tracking measures beside py-motmetrics, and weighs all-pairs verification.

python benchmarks/measures.py [--boxes N] [--embeddings N]
"""

import argparse
import resource
import time

import motmetrics
import numpy as np

from whosin.box_tables import TrackBoxes
from whosin.evaluation import tracking, verification
from whosin.evaluation.measures import rows_by_key
from whosin.geometry import iou

PEOPLE_IN_VIEW, FRAMES_PER_PERSON = 20, 500


def wandering(boxes: int, rng: np.random.Generator) -> tuple[TrackBoxes, TrackBoxes]:
    """People who cross paths, and a tracker that misses a tenth and changes ids now and then."""
    frame, place = np.divmod(np.arange(boxes), PEOPLE_IN_VIEW)
    phases, speeds = (
        rng.uniform(0, 6, (PEOPLE_IN_VIEW, 2)),
        rng.uniform(0.001, 0.01, (PEOPLE_IN_VIEW, 2)),
    )
    corners = (np.sin(phases[place] + speeds[place] * frame[:, None]) + 1) * (900, 450)
    true = np.hstack([corners, corners + (60, 80)])
    person, track = (frame // life * PEOPLE_IN_VIEW + place for life in (FRAMES_PER_PERSON, 370))
    found = TrackBoxes(frame, track, true + rng.normal(0, 4, true.shape))
    return TrackBoxes(frame, person, true), found[rng.random(boxes) < 0.9]


def with_motmetrics(truth: TrackBoxes, found: TrackBoxes) -> list[float]:
    events, found_rows = motmetrics.MOTAccumulator(auto_id=True), dict(rows_by_key(found.frames))
    for frame, rows in rows_by_key(truth.frames):
        others = found_rows.get(frame, [])
        overlaps = iou(truth.boxes[rows], found.boxes[others])
        events.update(
            truth.ids[rows], found.ids[others], np.where(overlaps >= 0.5, 1 - overlaps, np.nan)
        )
    return motmetrics.metrics.create().compute(events, metrics=["mota", "idf1"]).iloc[0].tolist()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--boxes", type=int, default=1_000_000)
    parser.add_argument("--embeddings", type=int, default=50_000)
    options, rng = parser.parse_args(), np.random.default_rng(0)

    people = np.arange(options.embeddings) // 10
    embeddings = rng.standard_normal((options.embeddings, 512), np.float32)
    roc = verification.all_pairs(embeddings + embeddings[people * 10], people)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
    print(f"all {roc.same_pairs + roc.different_pairs:,} pairs: peak {megabytes:.0f} MB")

    video, start = wandering(options.boxes, rng), time.process_time()
    ours, middle = tracking.score(*video).measures, time.process_time()
    theirs, end = with_motmetrics(*video), time.process_time()
    print(
        f"tracking: {(end - middle) / (middle - start):.1f}x py-motmetrics ({middle - start:.1f} s)"
    )
    print(f"MOTA and IDF1: {[ours['mota'], ours['idf1']]} against {theirs}")


if __name__ == "__main__":
    main()
