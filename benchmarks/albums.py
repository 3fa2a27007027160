"""Makes albums of people who are often turned away, as stand-ins for PIPA.

python benchmarks/albums.py composed DATA OUT [--held-out] [--people N]
python benchmarks/albums.py chokepoint FRAMES LABELS OUT
python benchmarks/albums.py turning FOLDER OUT

Each writes OUT/truth.csv, for `whosin eval people`.
"""

import argparse
import csv
import itertools
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import ExifTags, Image, ImageDraw, ImageFilter

from whosin.appearance.anatomy import heads_of
from whosin.datasets import held_out
from whosin.datasets.people import Instances, held_out_of_market, read_market
from whosin.geometry import boxes_around, boxes_from_corners, centres
from whosin.media.photo import Photo
from whosin.models.pack import load_pack
from whosin.pipeline.bodies import BodyReader

PICTURES_EACH, PICTURES_OF_A_STRANGER, STRANGERS = 8, 2, 0.5
ROOM, BODY, HEAD = (768, 576), (256, 512), (76, 94)
CELEBA_HEAD, USUAL_HEAD = (19, 25, 159, 198), (128, 52)
BOX = ("x1", "y1", "x2", "y2")


class Figure(NamedTuple):
    person: str
    body: Path
    face: Path | None
    is_stranger: bool = False


def save_taken(image: Image.Image, file: Path, time: datetime) -> None:
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = f"{time:%Y:%m:%d %H:%M:%S}"
    file.parent.mkdir(parents=True, exist_ok=True)
    image.save(file, quality=90, exif=exif)


def composed(options: argparse.Namespace) -> Iterator[dict]:
    """Stand Market-1501's people in rooms, two to a photo, half of the time with a CelebA head."""
    root, rng = options.data / "market-1501", np.random.default_rng(0)
    market = held_out_of_market(root) if options.held_out else read_market(root)
    lenders = defaultdict(list)
    for photo, lender in held_out.photos(options.data).items():
        if lender.startswith("celeba"):
            lenders[lender].append(photo)
    # The first lenders serve to fit the cues, so the test people take the last.
    faces = list(lenders.values())[:: 1 if options.held_out else -1]
    people = rng.permutation(sorted(set(market.people) - {"0000"}))[: options.people]
    events = defaultdict(list)
    for person, own in zip(people, faces, strict=False):
        for cameras, figure in _figures(root, market[market.people == person], own, rng):
            events[cameras].append(figure)
    reader, rooms = (
        BodyReader(load_pack(options.models)),
        sorted(options.data.glob("houses/**/*.jpg")),
    )
    for day, (cameras, figures) in enumerate(sorted(events.items())):
        for number, couple in enumerate(_couples(figures, rng)):
            name = f"cameras-{cameras}/{number:04}.jpg"
            room = Image.open(rooms[rng.integers(len(rooms))]).convert("RGB").resize(ROOM)
            for side, figure in enumerate(couple):
                corner = side * ROOM[0] // 2 + rng.integers(128), rng.integers(16, 64)
                yield {
                    "path": name,
                    "person": figure.person,
                    **dict(zip(BOX, _place(room, figure, corner, reader), strict=True)),
                    "shown": "stranger"
                    if figure.is_stranger
                    else "face"
                    if figure.face
                    else "body",
                }
            save_taken(
                room,
                options.out / name,
                datetime(2020, 1, 1 + day, 9) + timedelta(seconds=20 * number),
            )


def _figures(root: Path, own: Instances, faces: list[Path], rng) -> Iterator[tuple[str, Figure]]:
    """Yield a person's figures at their event, and maybe at one where no face of theirs is seen."""
    cameras = own.labels["camera"]
    pairs = rng.permutation(list(itertools.combinations(sorted(set(cameras)), 2)))
    free = np.ones(len(own), bool)
    for pair, is_stranger in zip(pairs, (False, True), strict=False):
        if is_stranger and rng.random() >= STRANGERS:
            return
        each = (PICTURES_OF_A_STRANGER if is_stranger else PICTURES_EACH) // 2
        taken = [rng.permutation(np.flatnonzero(free & (cameras == one)))[:each] for one in pair]
        rows = rng.permutation(np.concatenate(taken))
        free[rows] = False
        shown = [] if is_stranger else faces[: len(rows) // 2]
        for row, face in zip(rows, itertools.chain(shown, itertools.repeat(None)), strict=False):
            yield "-".join(pair), Figure(own.people[0], root / own.photos[row], face, is_stranger)


def _couples(figures: list[Figure], rng) -> Iterator[list[Figure]]:
    shuffled = [figures[row] for row in rng.permutation(len(figures))]
    for start in range(0, len(shuffled), 2):
        couple = shuffled[start : start + 2]
        yield from [couple] if couple[0].person != couple[-1].person else ([one] for one in couple)


def _place(room: Image.Image, figure: Figure, corner: tuple, reader: BodyReader) -> list[int]:
    """Return the box of the head, which the body detector finds in the cut-out."""
    body = Image.open(figure.body).resize(BODY, Image.Resampling.BICUBIC)
    found = reader.detect(Photo(body), 0.2, 192)
    middle = (centres(heads_of(found.landmarks))[0] if found else np.array(USUAL_HEAD)) + corner
    head = boxes_around(middle, np.array(HEAD)).round().astype(int).tolist()
    room.paste(body, corner, _soft(BODY, "rectangle"))
    if figure.face:
        face = Image.open(figure.face).resize(HEAD, Image.Resampling.LANCZOS, CELEBA_HEAD)
        room.paste(face, head[:2], _soft(HEAD, "ellipse"))
    return head


def _soft(size: tuple[int, int], shape: str) -> Image.Image:
    mask = Image.new("L", size)
    getattr(ImageDraw.Draw(mask), shape)((3, 3, size[0] - 3, size[1] - 3), 255)
    return mask.filter(ImageFilter.GaussianBlur(2))


def chokepoint(options: argparse.Namespace) -> Iterator[dict]:
    """Take four frames from each walk's first third and four from its last; hide half the faces."""
    labels = np.loadtxt(options.labels, delimiter=",")
    labels = labels[labels[:, 6] > 0]
    for person in np.unique(labels[:, 1]).astype(int):
        own = labels[labels[:, 1] == person]
        shares = np.r_[np.linspace(0, 1 / 3, 4), np.linspace(2 / 3, 1, 4)]
        for turn, row in enumerate(own[own[:, 0].argsort()][(shares * (len(own) - 1)).astype(int)]):
            frame = Image.open(options.frames / f"{row[0]:08.0f}.jpg")
            (face,), is_hidden = boxes_from_corners(row[None, 2:6]), (turn + person) % 2
            if is_hidden:
                ImageDraw.Draw(frame).ellipse(
                    boxes_around(centres(face), 1.1 * row[4:6]).tolist(), "gray"
                )
            frame.save(options.out / (name := f"{person:02}-{turn}.jpg"), quality=95)
            yield {
                "path": name,
                "person": person,
                **dict(zip(BOX, boxes_around(centres(face), 1.25 * row[4:6]).round(), strict=True)),
                "half": turn // 4,
                "shown": "body" if is_hidden else "face",
            }


def turning(options: argparse.Namespace) -> Iterator[dict]:
    """Enrol each person from the front in one camera, and ask for them from behind in the other."""
    roles = dict.fromkeys("678", (options.camera, "gallery"))
    roles |= dict.fromkeys("234", (3 - options.camera, "probe"))
    for file in sorted(options.folder.resolve().glob("**/*_*.png")):
        camera, direction = file.stem.split("_")
        wanted, role = roles.get(direction, (0, ""))
        if int(camera) == wanted:
            yield {"path": file, "person": file.parent.name, "role": role}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    kinds, inputs = (
        parser.add_subparsers(required=True),
        {composed: ["data"], chokepoint: ["frames", "labels"], turning: ["folder"]},
    )
    parsers = {make: kinds.add_parser(make.__name__) for make in inputs}
    for make, own in parsers.items():
        own.set_defaults(make=make)
        for name in (*inputs[make], "out"):
            own.add_argument(name, type=Path)
    parsers[composed].add_argument("--held-out", action="store_true", help="training people")
    parsers[composed].add_argument("--people", type=int)
    parsers[composed].add_argument("--models", default="builtin")
    parsers[turning].add_argument("--camera", type=int, choices=(1, 2), default=1)
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    rows = list(options.make(options))
    with (options.out / "truth.csv").open("w", newline="") as stream:
        writer = csv.DictWriter(stream, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


if __name__ == "__main__":
    main()
