"""Verifies plain faces against real masks and sunglasses, beside the peer.

    python -m benchmarks.covered MODELS ROF OUT

ROF is the Real-World Occluded Faces set (Erakın et al. 2021). OUT gets the pairs and the peer's
embeddings, which a later run uses again. MODELS is as for peer.py.
"""  # noqa: RUF002

import argparse
import csv
from pathlib import Path

import numpy as np

from benchmarks import peer
from whosin.api.photos import embed_main_face
from whosin.experiments import evaluate
from whosin.identity import handicaps
from whosin.models.pack import load_pack
from whosin.types import WHOLE_SHARE

PAIRS_OF_EACH_KIND = 1500


def pairs(root: Path, cover: str) -> list[tuple[Path, Path, int, int]]:
    """Pair covered photos with a plain one of the same person, and with one of a stranger."""
    rng, rows = np.random.default_rng(0), []
    plain = {folder.name: sorted(folder.glob("*.jpg")) for folder in sorted(root.glob("neutral/*"))}
    names = [name for name, photos in plain.items() if photos]
    covered = [
        (p, p.parent.name.split("_wearing")[0]) for p in sorted(root.glob(f"{cover}/*/*.jpg"))
    ]
    covered = [(photo, name) for photo, name in covered if name in names]
    for row in np.resize(rng.permutation(len(covered)), PAIRS_OF_EACH_KIND):
        photo, name = covered[row]
        stranger, fold = rng.choice([n for n in names if n != name]), names.index(name) % 10
        rows.append((rng.choice(plain[name]), photo, 1, fold))
        rows.append((rng.choice(plain[stranger]), photo, 0, fold))
    return rows


def among_the_covered(photos: list[Path], models: str) -> str:
    """Say how many covers are noticed, and how often two covered strangers pass for one person."""
    pack = load_pack(models)
    read = [(photo.parent.name, face) for photo in photos if (face := embed_main_face(pack, photo))]
    people = np.array([person for person, _ in read])
    embeddings = np.concatenate([face.embeddings for _, face in read])
    shares = np.concatenate([face.shares for _, face in read])
    own, strangers = handicaps.of_faces(pack.thresholds, shares), people[:, None] != people
    leads = (embeddings @ embeddings.T - pack.thresholds.verify)[strangers]
    passed = leads >= handicaps.rises(own[:, None], own)[strangers]
    return (
        f"noticed {(shares < WHOLE_SHARE).mean():.3f}, strangers alike {passed.mean():.5f}, "
        f"without the rise {(leads >= 0).mean():.5f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("models", "rof", "out"):
        parser.add_argument(name, type=lambda path: Path(path).absolute())
    parser.add_argument("--pack", default="builtin")
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    models = peer.unquantised(options.models, options.out / "peer-float")
    defaults = argparse.Namespace(models=models, min_score=0.7, longest=1280, embed=True)
    for cover in ("masked", "sunglasses"):
        truth, theirs = options.out / f"{cover}.csv", options.out / f"{cover}/peer.jsonl"
        rows = pairs(options.rof, cover)
        with truth.open("w", newline="") as file:
            csv.writer(file).writerows([("first", "second", "same", "fold"), *rows])
        if not theirs.exists():
            photos = sorted({photo for row in rows for photo in row[:2]})
            theirs.parent.mkdir(exist_ok=True)
            theirs.write_text("\n".join(peer.read(defaults, photo) for photo in photos))
        print(cover, among_the_covered(sorted({row[1] for row in rows}), options.pack), sep=", ")
        for one in evaluate("verification", truth, theirs, models=options.pack):
            measures = one.overall.measures
            shown = ("accuracy", "tpr@fpr=0.01", "unscored_pairs")
            print(
                cover,
                one.system.name,
                *(f"{name} {measures[name]:.4g}" for name in shown),
                sep=", ",
            )


if __name__ == "__main__":
    main()
