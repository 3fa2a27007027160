"""Times every feature beside the peer and beside its limits, and prints one Markdown table.

python -m benchmarks PEER_MODELS WIDER_LABELS WIDER_VAL_IMAGES [--videos CLIP...] [--rows JOB...]
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import cv2

from benchmarks.speed import libraries, photos, scans, starts, videos
from benchmarks.speed.bench import Bench
from benchmarks.speed.table import HEADER, processor

JOBS = starts.JOBS | scans.JOBS | photos.JOBS | libraries.JOBS | videos.JOBS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("models", "labels", "images"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--videos", type=Path, nargs="+", default=[], metavar="CLIP")
    parser.add_argument("--rows", nargs="+", choices=JOBS, default=list(JOBS))
    parser.add_argument("--photos", type=int, default=300, help="how many to scan")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--peer-python", help="the interpreter that peer_track.py needs")
    options = parser.parse_args()
    # An installed package has its bytecode.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ["OPENCV_LOG_LEVEL"] = "ERROR"
    cv2.setNumThreads(1)
    print(f"{processor()}\n\n{HEADER}")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["WHOSIN_LIBRARY"] = str(Path(scratch, "absent.whosin"))
        bench = Bench(options, Path(scratch))
        for job in options.rows:
            for row in JOBS[job](bench):
                print(row, flush=True)
    if not options.videos and videos.JOBS.keys() & options.rows:
        print("The rows for videos need --videos.", file=sys.stderr)


if __name__ == "__main__":
    main()
