"""Whole scans, with start-up and grouping, on every core."""

import sqlite3
import time
import tracemalloc
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

import loky
import numpy as np

import whosin
from benchmarks import peer
from benchmarks.speed import clocks
from benchmarks.speed.bench import Album, Bench
from benchmarks.speed.table import Row
from benchmarks.timing import timed
from whosin.formats.results import read_detections
from whosin.geometry import pair_up
from whosin.models.pack import load_pack
from whosin.pipeline.records import read_file


def scanning(bench: Bench) -> Iterator[Row]:
    for album in bench.albums(bench.options.photos):
        folder, title = album.folder, f"{len(album.truth)} photos, {album.title}"
        files = {
            way: folder.with_suffix(f".{way}") for way in ("python", "command", "http", "peer")
        }
        row, again = Row("`scan`", title, base="command"), Row("`scan`, unchanged", title)
        # The limits come first, and leave the cache of compiled networks as any earlier use does.
        per_core = len(album.truth) / loky.cpu_count()
        row.decoding = per_core * clocks.decoding(album.photos)
        row.networks = per_core * clocks.networks_in(partial(read_file, load_pack()), album.photos)
        with whosin.Library(files["python"]) as library:
            row.python, again.python = (clocks.once(partial(library.scan, folder)) for _ in "12")
        row.http, again.http = _served_twice(files["http"], folder)
        scan = "scan", folder, "--library", files["command"]
        row.command, megabytes = timed("-m", "whosin", *scan)
        again.command = clocks.command(*scan)
        row.peer, _ = timed(peer.__file__, bench.peer_models, folder, files["peer"])
        ours = _share_found(album, _stored_boxes(files["command"]))
        theirs = _share_found(album, _listed_boxes(files["peer"]))
        row.notes = f"Finds {ours:.1%} of the faces, the peer {theirs:.1%}; {megabytes:,.0f} MB"
        yield from (row, again)


def costing(bench: Bench) -> Iterator[Row]:
    """The processor time of a worker and of the process that writes, for each photo of a scan."""
    for album in bench.albums(min(bench.options.photos, 60)):
        count, file = len(album.truth), album.folder.with_suffix(".costs")
        reading = clocks.each(partial(read_file, load_pack()), album.photos, time.process_time)
        yield Row("A worker's part of `scan`, a photo", album.title, reading)
        with whosin.Library(file) as library:
            empty, marks = _stored_bytes(library), []

            def mark(done: int, _: int, marks: list = marks) -> None:
                marks.append((time.process_time(), tracemalloc.get_traced_memory()[1]))
                tracemalloc.stop()

            tracemalloc.start()
            faces = library.scan(album.folder, progress=mark).faces
            stored = (_stored_bytes(library) - empty) / faces / 1e3
        notes = f"{faces / count:.1f} faces, at {stored:.1f} kB each; "
        notes += f"{marks[0][1] / count / 1e3:.1f} kB of memory to list it"
        writing = (marks[-1][0] - marks[1][0]) / (count - 1)
        yield Row("The writer's part of `scan`, a photo", album.title, writing, notes=notes)


def _stored_bytes(library: whosin.Library) -> int:
    with closing(sqlite3.connect(library.file)) as sql:
        query = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        return sql.execute(query).fetchone()[0]


def _served_twice(library: Path, folder: Path) -> list[float]:
    def scan() -> None:
        client.post("scan", json={"path": str(folder)})
        while (state := client.get("scan").json())["running"]:
            time.sleep(0.05)
        assert state["report"], state["error"]

    with clocks.served(library) as client:
        return [clocks.once(scan), clocks.once(scan)]


def _stored_boxes(file: Path) -> dict[str, list]:
    boxes: dict[str, list] = {}
    with whosin.Library(file) as library:
        for seen in (seen for person in library.people() for seen in person.appearances):
            for path in (seen.path, *seen.copies):
                boxes.setdefault(path.name, []).append(seen.box)
    return boxes


def _listed_boxes(file: Path) -> dict[str, np.ndarray]:
    listed = read_detections(file)
    boxes, rows = listed.found.boxes, listed.found.photos
    return {Path(path).name: boxes[rows == row] for row, path in enumerate(listed.photos)}


def _share_found(album: Album, found: dict) -> float:
    hits = sum(
        len(pair_up(true, np.reshape(found.get(name, []), (-1, 4)), 0.5))
        for name, true in album.truth.items()
    )
    return hits / sum(map(len, album.truth.values()))


JOBS = {"scan": scanning, "costs": costing}
