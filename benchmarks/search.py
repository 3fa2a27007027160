"""Times grouping, adding photos and searching as one library grows to 1.6 million faces.

    python -m benchmarks.search grow LFW FOLDER [--sizes N...] [--total N]
    python -m benchmarks.search find LFW FOLDER

LFW has a folder of photos for each person. A thousand of them are enrolled and looked up. All
other faces are drawn from a normal distribution that is fitted to other people's embeddings.
"""

import argparse
import resource
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np

import whosin
from tests.synthetic import PACK, as_faces
from whosin.geometry import unit
from whosin.library.catalogue import Catalogue
from whosin.library.searching import Search
from whosin.store import faces, people
from whosin.store.database import Database, network_id

PROBES, ADDED, FACES_PER_REGULAR, CHUNK = 1000, 100, 50, 50_000


def real_embeddings(lfw: Path, folder: Path) -> dict[str, np.ndarray]:
    if not (file := folder / "real.npz").exists():
        albums = [sorted(person.iterdir()) for person in sorted(lfw.iterdir())]
        pairs = [album for album in albums if len(album) > 1][:PROBES]
        photos = {
            "enrolled": [album[0] for album in pairs],
            "probes": [album[1] for album in pairs],
            "others": [album[0] for album in albums if len(album) == 1][: 2 * PROBES],
        }
        np.savez(file, **{name: [*map(main_embedding, own)] for name, own in photos.items()})
    return dict(np.load(file))


def main_embedding(photo: Path) -> np.ndarray:
    """A photo in which no face is found counts as a miss."""
    found = whosin.embed(photo)
    return found[found.main_index].embedding if found else np.zeros(PACK.embedder.dimensions, "f4")


class Population:
    """Two faces of one person are as alike, and two of strangers as unlike, as the real ones."""

    def __init__(self, real: dict[str, np.ndarray], most_regulars: int) -> None:
        self._rng, self._mean = np.random.default_rng(0), real["others"].mean(axis=0)
        self._root = np.linalg.cholesky(np.cov(real["others"].T)).T.astype(np.float32)
        self._likeness = float((real["enrolled"] * real["probes"]).sum(axis=1).mean())
        self._regulars = self._draw(most_regulars)

    def strangers(self, count: int) -> np.ndarray:
        return unit(self._mean + self._draw(count))

    def mixed(self, count: int, regulars: int) -> np.ndarray:
        """Half are seen once. The others are regulars, whose shares fall with their rank."""
        shares = 1 / np.arange(10, regulars + 10)
        who = self._regulars[self._rng.choice(regulars, count // 2, p=shares / shares.sum())]
        own = self._likeness**0.5 * who + (1 - self._likeness) ** 0.5 * self._draw(len(who))
        both = np.vstack([unit(self._mean + own), self.strangers(count - len(own))])
        return self._rng.permutation(both)

    def _draw(self, count: int) -> np.ndarray:
        return self._rng.standard_normal((count, len(self._mean)), np.float32) @ self._root


def store(file: Path, embeddings: np.ndarray, *, as_people: bool = False) -> None:
    """Store clear faces, two to a photo, as a scan would but in bulk."""
    with closing(Database(file)) as database, database.writing() as sql:
        first = 1 + sql.execute("SELECT coalesce(max(id), 0) FROM sighting").fetchone()[0]
        keys, detector = (
            range(first, first + len(embeddings)),
            network_id(sql, PACK.detector.sha256),
        )
        photos = [(key, key.to_bytes(32), f"/{key // 500}/{key}.jpg".encode()) for key in keys[::2]]
        query = f"INSERT INTO asset VALUES (?1, ?2, 200, 100, NULL, {detector})"
        sql.executemany(query, [photo[:2] for photo in photos])
        query = "INSERT INTO location VALUES (?3, ?1, 1, ?2, ?1, NULL, 'present')"
        sql.executemany(query, photos)
        query = f"INSERT INTO sighting (id, asset) VALUES (?1, ?1 - (?1 - {first}) % 2)"
        sql.executemany(query, zip(keys))
        query = "INSERT INTO region VALUES (?1, ?1, 'face', NULL, 0, 0, 90, 90, 1, NULL, 0)"
        sql.executemany(query, zip(keys))
        faces.save_features(sql, PACK.embedder.sha256, keys, embeddings, np.ones(len(keys)))
        if as_people:
            people.place(sql, [(key, people.add(sql)) for key in keys], "face")


def chunks(count: int) -> Iterator[int]:
    return (min(CHUNK, count - start) for start in range(0, count, CHUNK))


def seconds_to_add(file: Path, photos: list[Path]) -> float:
    """Return the processor time of a whole `whosin scan`, from a cold start."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [sys.executable, "-m", "whosin", "scan", *photos, "--workers", "1", "--library", file]
    subprocess.run(command, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def grow(lfw: Path, folder: Path, sizes: list[int], total: int) -> None:
    real, file = real_embeddings(lfw, folder), folder / "large.whosin"
    population, stored = Population(real, sizes[-1] // FACES_PER_REGULAR), 0
    # People at the end of the alphabet are neither enrolled nor looked up.
    later = [min(person.iterdir()) for person in sorted(lfw.iterdir(), reverse=True)[:PROBES]]
    with whosin.Library(file) as library:
        for step, size in enumerate(sizes):
            for count in chunks(size - stored):
                store(file, population.mixed(count, size // FACES_PER_REGULAR))
            start = time.process_time()
            library.settle()
            each, stored = (time.process_time() - start) / (size - stored), size
            adding = seconds_to_add(file, later[step * ADDED : (step + 1) * ADDED])
            print(f"{size:,} faces: grouping {each * 1e6:.0f} us a face, adding {adding:.2f} s")
        for count in chunks(total - stored - PROBES):
            store(file, population.strangers(count), as_people=True)
        store(file, real["enrolled"], as_people=True)
        library.settle()


def find(lfw: Path, folder: Path) -> None:
    probes, found, seconds = real_embeddings(lfw, folder)["probes"], {}, {}
    with whosin.Library(folder / "large.whosin", create=False) as library:

        def ranked(kind: str, probe: np.ndarray, top: int) -> list[int]:
            """It is `Library.find` once the photo's face is embedded."""
            with library.searching(kind) as (_, finder):
                if kind == "people":
                    return [hit.person for hit in finder.people_like(probe, top, -np.inf)]
                return [hit.appearance.id for hit in finder.faces_like(probe, top, -np.inf)]

        asked = [as_faces(probe[None]) for probe in probes]
        for kind in ("people", "faces"):
            found[kind] = [ranked(kind, probe, 50) for probe in asked]
            start = time.process_time()
            found[kind, "best"] = [ranked(kind, probe, 1)[0] for probe in asked]
            seconds[kind] = (time.process_time() - start) / len(asked)
        print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB")
        with library.searching() as (sql, _):
            for kind in ("faces", "people"):
                everyone = Search(sql, Catalogue(PACK), kind).among(None).gallery
                if kind == "faces":
                    start = time.process_time()
                    for probe in probes[:50]:
                        (everyone.vectors @ probe).argmax()
                    scan = (time.process_time() - start) / 50
                    print(f"An exact scan of all faces: {scan * 1e3:.1f} ms")
                parts = np.array_split(probes, 10)
                rows = np.concatenate([(p @ everyone.vectors.T).argmax(axis=1) for p in parts])
                best, exact, mates = (
                    found[kind, "best"],
                    everyone.keys[rows],
                    everyone.keys[-PROBES:],
                )
                within = np.mean(
                    [mate in own for mate, own in zip(mates, found[kind], strict=True)]
                )
                print(
                    f"{len(everyone.keys):,} {kind}: {seconds[kind] * 1e3:.2f} ms,"
                    f" {scan / seconds[kind]:.1f}x; same best {np.mean(best == exact):.1%};"
                    f" R1 {np.mean(best != mates):.1%} (exact {np.mean(exact != mates):.1%}),"
                    f" R50 {1 - within:.1%}"
                )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=["grow", "find"])
    parser.add_argument("lfw", type=Path)
    parser.add_argument("folder", type=Path, help="for the library, which takes about 4 GB")
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000, 1_000_000])
    parser.add_argument("--total", type=int, default=1_600_000)
    options = parser.parse_args()
    options.folder.mkdir(exist_ok=True)
    if options.step == "grow":
        grow(options.lfw, options.folder, options.sizes, options.total)
    else:
        find(options.lfw, options.folder)


if __name__ == "__main__":
    main()
