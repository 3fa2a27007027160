"""Times a whole `whosin scan` beside the peer, start-up included, and prints ratios.

python benchmarks/scan.py PEER_MODELS WIDER_LABELS WIDER_VAL_IMAGES [--photos N] [--seed S]
"""

import argparse
import shutil
import tempfile
from pathlib import Path

import cv2
import numpy as np
from peer import unquantised
from timing import timed

import whosin
from whosin.datasets.faces import read_faces
from whosin.formats.results import read_detections
from whosin.geometry import pair_up

ENLARGED_SIDE, COUNTED_HEIGHT = 4000, 24


def enlarge(source: Path, target: Path) -> float:
    """Noise makes the file as costly to decode as a camera's."""
    image = cv2.imread(str(source))
    scale = ENLARGED_SIDE / max(image.shape)
    image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)
    noise = np.random.default_rng(0).normal(0, 4, (250, image.shape[1], 3)).astype(np.int8)
    noisy = cv2.add(image, np.resize(noise, image.shape), dtype=cv2.CV_8U)
    cv2.imwrite(str(target), noisy, [cv2.IMWRITE_JPEG_QUALITY, 90])
    return scale


def share_found(truth: dict[str, np.ndarray], found: dict[str, list]) -> float:
    hits = sum(
        len(pair_up(true, np.reshape(found.get(n, []), (-1, 4)), 0.5)) for n, true in truth.items()
    )
    return hits / sum(map(len, truth.values()))


def compare(folder: Path, truth: dict[str, np.ndarray], peer_models: Path) -> None:
    library, lines = folder.with_suffix(".whosin"), folder.with_suffix(".jsonl")
    peer_seconds, _ = timed(Path(__file__).with_name("peer.py"), peer_models, folder, lines)
    scan = ("-m", "whosin", "scan", folder, "--library", library)
    (seconds, megabytes), (rescan_seconds, _) = timed(*scan), timed(*scan)
    ours: dict[str, list] = {}
    with whosin.Library(library) as opened:
        for seen in (seen for person in opened.people() for seen in person.appearances):
            for path in (seen.path, *seen.copies):
                ours.setdefault(path.name, []).append(seen.box)
    listed = read_detections(lines)
    theirs = {
        Path(p).name: listed.found.boxes[listed.found.photos == i]
        for i, p in enumerate(listed.photos)
    }
    print(
        f"{folder.name}: {peer_seconds / seconds:.2f}x the peer ({seconds:.1f} s against "
        f"{peer_seconds:.1f} s), {megabytes:.0f} MB, rescan {rescan_seconds:.2f} s; faces found "
        f"{share_found(truth, ours):.1%} against {share_found(truth, theirs):.1%}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("models", "labels", "images"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--photos", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    faces = read_faces(options.labels)
    true = faces.truth
    counted = ~true.ignored & (true.boxes[:, 3] - true.boxes[:, 1] >= COUNTED_HEIGHT)
    chosen = np.random.default_rng(options.seed).permutation(len(faces.photos))[: options.photos]
    with tempfile.TemporaryDirectory() as scratch:
        models = unquantised(options.models, Path(scratch, "peer"))
        for name in ("original", "enlarged"):
            (folder := Path(scratch, name)).mkdir()
            truth = {}
            for photo in chosen:
                source = options.images / faces.photos[photo]
                shutil.copyfile(source, folder / source.name)
                scale = enlarge(source, folder / source.name) if name == "enlarged" else 1
                truth[source.name] = true.boxes[counted & (true.photos == photo)] * scale
            compare(folder, truth, models)


if __name__ == "__main__":
    main()
