"""The boosted detector beside OpenCV's frontal Haar cascades: speed at 640x480, and FDDB.

    python benchmarks/boosted.py PEER_PYTHON PHOTOS [--fddb FOLDS]

PEER_PYTHON has OpenCV 4. The speed is that on 40 of the PHOTOS, cut to 640x480; with `--fddb`,
they are FDDB's.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps

import whosin
from whosin.datasets.faces import read_faces
from whosin.detection.boosted.scan import Scanner
from whosin.experiments import evaluate
from whosin.models.boosted import FILE, BoostedModel
from whosin.models.pack import BUILTIN

CASCADES = "default", "alt2"
USUAL_FACTOR, OUR_FACTOR = 1.1, 2**0.25
FALSE_POSITIVES = 50, 100, 250, 500, 1000, 2000
BUDGET_MICROSECONDS = 0.34


def run_peer(python: Path, cascade: str, factor: float, photos: list[Path]) -> str:
    script = Path(__file__).with_name("peer_haar.py")
    return subprocess.check_output([python, script, cascade, str(factor), *photos], text=True)


def speed(python: Path, photos: Path, folder: Path) -> None:
    every, files = sorted(photos.rglob("*.jpg")), []
    for number, photo in enumerate(every[:: max(len(every) // 40, 1)][:40]):
        files.append(folder / f"{number}.png")
        ImageOps.fit(Image.open(photo).convert("RGB"), (640, 480)).save(files[-1])
    images = [np.asarray(Image.open(file)) for file in files]
    whosin.detect(images[0], detector="boosted")
    start = time.process_time()
    for image in images:
        whosin.detect(image, detector="boosted")
    ours = (time.process_time() - start) / len(images)

    scanner, windows, asked = Scanner(BoostedModel.load(BUILTIN / FILE).stumps), 0, 0
    for image in images:
        for level in scanner.levels(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)):
            windows, asked = windows + level.windows, asked + level.stumps_asked
    print(f"whosin.detect: {ours * 1e3:.1f} ms for {windows // len(images):,} windows")
    print(f"{asked / windows:.1f} weak classifiers a window")
    print(f"{ours * len(images) / windows * 1e6:.3f} us a window; budget {BUDGET_MICROSECONDS}")
    for cascade in CASCADES:
        for factor in (USUAL_FACTOR, OUR_FACTOR):
            lines = run_peer(python, cascade, factor, files).splitlines()
            theirs = np.mean([json.loads(line)["seconds"] for line in lines])
            print(f"{cascade}, factor {factor:.2f}: {theirs * 1e3:.1f} ms, {theirs / ours:.1f}x")


def fddb(python: Path, photos: Path, folds: Path, folder: Path) -> None:
    labelled = [photos / name for name in read_faces(folds).photos]
    results = [folder / f"{cascade}.jsonl" for cascade in CASCADES]
    for result in results:
        result.write_text(run_peer(python, result.stem, USUAL_FACTOR, labelled))
    print("faces found at", *FALSE_POSITIVES, "false positives")
    for one in evaluate("detection", folds, *results, images=photos, detector="boosted"):
        curve = next(curve for curve in one.trial.curves() if curve.title == "FDDB discrete")
        found = (f"{curve.y[curve.x <= most].max(initial=0):.3f}" for most in FALSE_POSITIVES)
        print(one.system.name, *found, f"(its curve ends at {curve.x.max():.0f})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("python", "photos", "--fddb"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as folder:
        speed(options.python, options.photos, Path(folder))
        sys.stdout.flush()
        if options.fddb:
            fddb(options.python, options.photos, options.fddb, Path(folder))


if __name__ == "__main__":
    main()
