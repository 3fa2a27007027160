"""Times the page's first screen and its corrections on a large library, beside `samples/`.

    python -m benchmarks.page PHOTOS [--faces N] [--names N]

The large library's faces are made up. PHOTOS, a folder of a few thousand, is scanned meanwhile.
"""

import argparse
import contextlib
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import httpx
import numpy as np

import whosin
from tests.support import SAMPLES
from tests.synthetic import add_photos, alike, looks


def fill(file: Path, faces: int, names: int) -> None:
    """A fifth are bystanders; the named people's shares fall with their rank."""
    rng, shares = np.random.default_rng(0), 1 / np.arange(10, names + 10)
    counts = np.maximum(shares / shares.sum() * faces * 0.8, 2).astype(int)
    known = [alike(rng, looks(rng), 0.7, count) for count in counts]
    embeddings = rng.permutation(np.vstack([*known, looks(rng, faces - counts.sum())]))
    with whosin.Library(file) as library:
        library.scan(SAMPLES)
        jpeg = library.crop(1)
        for part in np.array_split(embeddings, 20):
            add_photos(file, np.array_split(part, len(part) // 2), jpeg=jpeg)
            library.settle()
        for card in library.cards(limit=names):
            library.name(card.id, f"Name {card.id}")


@contextlib.contextmanager
def served(file: Path) -> Iterator[httpx.Client]:
    command = [sys.executable, "-m", "whosin", "serve", "--port", "0", "--no-browser"]
    environment = os.environ | {"WHOSIN_TOKEN": "t", "WHOSIN_LIBRARY": str(file)}
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = re.search(r"http://\S+", process.stderr.readline())[0]
            yield httpx.Client(base_url=f"{address}api/", headers={"Authorization": "Bearer t"})
        finally:
            process.terminate()


def measure(file: Path, photos: Path, rank: int) -> dict[str, list[float]]:
    seconds = defaultdict(list)
    with served(file) as client:
        person, other = client.get("cards", params={"offset": rank, "limit": 2}).json()
        face = {"appearances": [person["cover"]]}
        requests = {
            "name": {"person": person["id"], "name": "Someone New"},
            "merge": {"people": [other["id"]], "into": person["id"]},
            "assign": face | {"to": other["id"]},
            "split": face,
            "reject": face,
            "hide": {"people": [person["id"]]},
        }
        client.post("scan", json={"path": str(photos)})
        while not client.get("scan").json()["done"]:
            time.sleep(0.2)

        def timed(name: str, method: str, path: str, body: object = None) -> None:
            start = time.perf_counter()
            client.request(method, path, json=body).raise_for_status()
            seconds[name].append(time.perf_counter() - start)

        for _ in range(15):
            timed("first screen", "GET", "cards?limit=60")
            for verb, body in requests.items():
                timed(verb, "POST", f"{verb}?brief=true", body)
                timed("undo", "POST", "undo?brief=true")
            time.sleep(0.3)
        if not client.get("scan").json()["running"]:
            sys.exit("The scan ended too soon; give more photos.")
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--faces", type=int, default=100_000)
    parser.add_argument("--names", type=int, default=2000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        small, large = Path(scratch, "small"), Path(scratch, "large")
        with whosin.Library(small) as library:
            library.scan(SAMPLES)
        fill(large, options.faces, options.names)
        base = measure(small, options.photos, 0)
        for who, rank in (("a typical person", options.names // 4), ("the most seen", 0)):
            print(f"Correcting {who}:")
            for name, own in measure(large, options.photos, rank).items():
                ratio = statistics.median(own) / statistics.median(base[name])
                print(f"  {name}: {ratio:.1f}x samples; at worst {max(own):.3f} s")


if __name__ == "__main__":
    main()
