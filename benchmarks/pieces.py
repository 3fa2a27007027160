"""Times a search by a piece of a face, beside DFM for everyone and in a far larger library.

    python -m benchmarks.pieces PARTIAL_LFW.csv LFW [--probes N]

The small library holds the table's gallery. The large one adds made-up faces, each its own person.
"""

import argparse
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

import whosin
from tests.synthetic import add_photos, looks
from whosin.datasets.pieces import read_pieces
from whosin.imaging import jpeg
from whosin.media.photo import Photo
from whosin.models.pack import load_pack
from whosin.partial.dfm import Coder, MapGallery
from whosin.partial.maps import SCALES
from whosin.partial.pieces import cut
from whosin.pipeline.reader import reader_for
from whosin.store import people
from whosin.store.database import Database

LARGE = 100_000


def milliseconds(search: Callable[[np.ndarray], object], pieces: Sequence[np.ndarray]) -> float:
    """Processor time a piece, once everything is loaded."""
    search(pieces[0])
    start = time.process_time()
    for piece in pieces:
        search(piece)
    return 1000 * (time.process_time() - start) / len(pieces)


def add_strangers(file: Path, count: int, crop: bytes) -> None:
    """They are given their people directly, as grouping them would take minutes."""
    add_photos(file, np.array_split(looks(np.random.default_rng(0), count), count // 5), jpeg=crop)
    database = Database(file)
    with database.writing() as sql:
        query = "SELECT id FROM sighting EXCEPT SELECT sighting FROM assignment"
        for (sighting,) in sql.execute(query).fetchall():
            people.assign(sql, [sighting], people.add(sql), "face")
    database.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("truth", type=Path)
    parser.add_argument("images", type=Path)
    parser.add_argument("--probes", type=int, default=100)
    options = parser.parse_args()
    listed = read_pieces(options.truth, options.images)
    probes = zip(listed.probes[: options.probes], listed.boxes, strict=False)
    pieces = [cut(Photo(options.images / photo).pixels(), box) for photo, box in probes]

    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "pieces.whosin")
        with whosin.Library(file) as library:
            faces = library.scan([options.images / p for p in listed.gallery.values()]).faces
            small = milliseconds(lambda piece: library.find(piece, partial=True), pieces)
            shown = [library.crop(person.appearances[0]) for person in library.people()]
            crops = [crop for crop in shown if crop][: len(listed.gallery)]
            add_strangers(file, LARGE - faces, crops[0])
            large = milliseconds(lambda piece: library.find(piece, partial=True), pieces)

    mapper, start = reader_for(load_pack()).mapper(is_projected=True), time.process_time()
    gallery = MapGallery(mapper.of_faces(np.array([*map(jpeg.decode, crops)])))
    mapping = 1000 * (time.process_time() - start)

    def dfm(piece: np.ndarray) -> np.ndarray:
        return gallery.similarities([mapper.of_piece(piece, scale) for scale in SCALES], Coder())

    everyone = milliseconds(dfm, pieces)
    print(f"{faces:,} faces: {small:.1f} ms a piece; {LARGE:,} faces: {large / small:.2f}x")
    print(f"DFM for {len(crops):,} people: {everyone / small:.1f}x with their maps in memory,")
    print(f"and {(everyone + mapping) / small:.1f}x from their stored crops")


if __name__ == "__main__":
    main()
