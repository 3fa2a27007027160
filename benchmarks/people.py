"""Measures the body detector, the library's `body` suggestions, and what they cost.

python -m benchmarks.people detection COCO_PEOPLE
python -m benchmarks.people suggestions COMPOSED_ALBUM
python -m benchmarks.people time PHOTOS [--photos N] [--enlarge]
"""

import argparse
import csv
import os
import tempfile
from collections import Counter, defaultdict
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
from PIL import Image

import whosin
from benchmarks.albums import BOX, save_taken
from benchmarks.speed.bench import enlarge
from benchmarks.timing import timed
from whosin.box_tables import Detections, TrueBoxes
from whosin.evaluation import detection as measures
from whosin.geometry import boxes_around, intersections

COUNTED_HEIGHT = 96


def detection(options: argparse.Namespace) -> None:
    """COCO's AP50. Smaller people are ignored, and so are smaller detections that match nobody."""
    true, found = [], []
    files = [
        file for file in sorted(options.folder.glob("images/*.jpg")) if int(file.stem) % 5 == 0
    ]
    for photo, file in enumerate(files):
        bodies = whosin.detect_people(file, min_score=0.1, models=options.models)
        rows = np.loadtxt(options.folder / "labels" / f"{file.stem}.txt", ndmin=2)
        sizes = rows[:, 1:].reshape(-1, 2, 2) * (bodies.width, bodies.height)
        true.append(TrueBoxes(np.full(len(rows), photo), boxes_around(sizes[:, 0], sizes[:, 1])))
        found.append(Detections(np.full(len(bodies), photo), bodies.boxes, bodies.scores))
    true, found = TrueBoxes.joined(true), Detections.joined(found)
    is_tall, is_counted = (t.boxes[:, 3] - t.boxes[:, 1] >= COUNTED_HEIGHT for t in (found, true))
    taken = measures.match(true, found)
    kept = is_tall | (taken != measures.FALSE)
    sweep = measures.matched_sweep(found.scores[kept], taken[kept], is_counted)
    print(
        f"AP50 {sweep.average_precision():.3f} on {is_counted.sum()} people in {len(files)} photos"
    )


def suggestions(options: argparse.Namespace) -> None:
    """A suggestion is right if most of its person's faces are those of the body's true person."""
    figures = defaultdict(list)
    with (options.folder / "truth.csv").open() as stream:
        for row in csv.DictReader(stream):
            figures[options.folder.resolve() / row["path"]].append(row)

    def figure_at(seen: whosin.Appearance) -> dict:
        heads = np.array([[row[corner] for corner in BOX] for row in figures[seen.path]], float)
        (overlaps,) = intersections(np.array([seen.box]), heads)
        return figures[seen.path][overlaps.argmax()] if overlaps.any() else defaultdict(str)

    with (
        tempfile.TemporaryDirectory() as scratch,
        whosin.Library(Path(scratch, "l"), models=options.models) as library,
    ):
        library.scan(options.folder, workers=options.workers)
        everyone = library.people()
    given, right = Counter(), 0
    for person in everyone:
        faces = Counter(figure_at(a)["person"] for a in person.appearances if a.evidence != "body")
        for figure in (figure_at(a) for a in person.appearances if a.evidence == "body"):
            given[figure["shown"]] += 1
            right += figure["person"] == faces.most_common(1)[0][0] != ""
    shown = Counter(row["shown"] for rows in figures.values() for row in rows)
    print(f"{right} of {given.total()} suggestions are right: {right / max(given.total(), 1):.1%}")
    for kind, who in (("body", "of known people"), ("stranger", "of strangers")):
        share = given[kind] / shown[kind]
        print(f"{given[kind]} of {shown[kind]} faceless bodies {who} get one: {share:.1%}")


def time(options: argparse.Namespace) -> None:
    """Make one event of the photos, so that every body is described."""
    files = np.random.default_rng(0).permutation(sorted(options.folder.glob("**/*.jpg")))
    with tempfile.TemporaryDirectory() as scratch:
        for number, file in enumerate(files[: options.photos]):
            target = Path(scratch, "album", f"{number}.jpg")
            if options.enlarge:
                enlarge(file, file := Path(scratch, "enlarged.jpg"))
            save_taken(Image.open(file), target, datetime(2020, 1, 1) + timedelta(minutes=number))
        costs = defaultdict(list)
        workers = ["--workers", options.workers] if options.workers else []
        for number, cues in enumerate(["face", "all"] * 3):
            library, before = Path(scratch, f"{number}.whosin"), sum(os.times()[2:4])
            scan = ("scan", target.parent, "--library", library, "--models", options.models)
            seconds, _ = timed("-m", "whosin", *scan, "--cues", cues, *workers)
            costs[cues].append((seconds, sum(os.times()[2:4]) - before))
    face, default = (np.min(costs[cues], axis=0) for cues in ("face", "all"))
    for clock, ours, theirs in zip(("wall", "processor"), default, face, strict=True):
        print(f"{clock} time: {ours / theirs:.2f}x ({ours:.1f} s against {theirs:.1f} s)")


def main() -> None:
    jobs = {job.__name__: job for job in (detection, suggestions, time)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--photos", type=int, default=300)
    parser.add_argument("--enlarge", action="store_true")
    parser.add_argument("--workers", type=int)
    parser.add_argument("--models", default="builtin")
    options = parser.parse_args()
    jobs[options.job](options)


if __name__ == "__main__":
    main()
