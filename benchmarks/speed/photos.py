"""One photo at a time, on one core."""

import argparse
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np

import whosin
from benchmarks import peer
from benchmarks.speed import clocks
from benchmarks.speed.bench import Bench
from benchmarks.speed.table import Row
from tests.support import PORTRAIT
from whosin.media.photo import Photo
from whosin.models.pack import load_pack
from whosin.pipeline.reader import reader_for

_PHOTOS = 30
_on_a_core = partial(clocks.each, clock=time.process_time)


def _decoded(bench: Bench) -> Iterator[tuple[str, list[np.ndarray], list[np.ndarray]]]:
    """Each side gets the order of colours that it works in."""
    for album in bench.albums(_PHOTOS):
        theirs = [cv2.imread(str(photo)) for photo in album.photos]
        yield album.title, [cv2.cvtColor(image, cv2.COLOR_BGR2RGB) for image in theirs], theirs


def detecting_alone(bench: Bench) -> Iterator[Row]:
    detector = peer.networks(bench.peer_models, peer.MIN_SCORE)[0]
    for title, ours, theirs in _decoded(bench):
        yield Row(
            "Detection alone",
            title,
            networks=clocks.networks_in(whosin.detect, ours),
            python=_on_a_core(whosin.detect, ours),
            peer=_on_a_core(partial(peer.detect, detector), theirs),
        )


def embedding_alone(bench: Bench) -> Iterator[Row]:
    """Both align and embed the same faces."""
    reader, recogniser = (
        reader_for(load_pack()),
        peer.networks(bench.peer_models, peer.MIN_SCORE)[1],
    )

    def embed(seen: tuple[np.ndarray, whosin.Faces]) -> None:
        reader.embed(seen[1], reader.crops(Photo(seen[0]), seen[1]))

    def embed_as_the_peer(seen: tuple[np.ndarray, whosin.Faces]) -> None:
        for points in seen[1].landmarks:
            row = np.concatenate([np.zeros(4), points.ravel(), [1]], dtype=np.float32)
            recogniser.feature(recogniser.alignCrop(seen[0], row))

    for title, ours, theirs in _decoded(bench):
        found = list(map(whosin.detect, ours))
        faces = np.mean([len(own) for own in found])
        seen = list(zip(ours, found, strict=True))
        yield Row(
            "Embedding alone, a face",
            title,
            networks=clocks.networks_in(embed, seen) / faces,
            python=_on_a_core(embed, seen) / faces,
            peer=_on_a_core(embed_as_the_peer, list(zip(theirs, found, strict=True))) / faces,
        )


def _verb(name: str, bench: Bench) -> Iterator[Row]:
    """`detect`, `embed` and `analyze`."""
    settings = argparse.Namespace(
        models=bench.peer_models,
        min_score=peer.MIN_SCORE,
        longest=peer.LONGEST_SIDE,
        embed=name == "embed",
    )
    with clocks.served(bench.scratch / "empty.whosin") as client:
        for album in bench.albums(_PHOTOS):
            photos = album.photos
            row = _in_python(f"`{name}`", album.title, getattr(whosin, name), photos)
            row.command = clocks.command(name, photos[0], "--json")
            row.http = clocks.each(
                lambda p: client.post(name, files={"photo": p.read_bytes()}), photos
            )
            if name != "analyze":
                row.peer = clocks.each(partial(peer.read, settings), photos)
            yield row


def verifying(bench: Bench) -> Iterator[Row]:
    def post(photo: Path) -> None:
        client.post("verify", files={"first": photo.read_bytes(), "second": PORTRAIT.read_bytes()})

    with clocks.served(bench.scratch / "empty.whosin") as client:
        for album in bench.albums(_PHOTOS):
            verify = partial(whosin.verify, second=PORTRAIT)
            row = _in_python("`verify`, with a sample", album.title, verify, album.photos)
            row.decoding += clocks.decoding([PORTRAIT])
            row.command = clocks.command("verify", album.photos[0], PORTRAIT)
            row.http = clocks.each(post, album.photos)
            yield row


def detecting_people(bench: Bench) -> Iterator[Row]:
    for album in bench.albums(_PHOTOS):
        yield _in_python("`detect_people`", album.title, whosin.detect_people, album.photos)


def blurring(bench: Bench) -> Iterator[Row]:
    copy = bench.scratch / "blurred.jpg"
    for album in bench.albums(_PHOTOS):
        blur = partial(whosin.blur, target=copy, overwrite=True)
        row = _in_python("`blur`", album.title, blur, album.photos[:10])
        row.command = clocks.command("blur", album.photos[0], copy, "--overwrite", "--json")
        yield row


def _in_python(job: str, title: str, call: Callable[[Path], object], photos: list[Path]) -> Row:
    networks, decoding = clocks.networks_in(call, photos), clocks.decoding(photos)
    return Row(job, title, clocks.each(call, photos), decoding=decoding, networks=networks)


JOBS = {
    "detection-alone": detecting_alone,
    "embedding-alone": embedding_alone,
    **{name: partial(_verb, name) for name in ("detect", "embed", "analyze")},
    "verify": verifying,
    "detect-people": detecting_people,
    "blur": blurring,
}
