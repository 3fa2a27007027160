"""Pictures, packs and comparisons that several test files use."""

import io
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
from msgspec import structs
from PIL import Image

import whosin
from whosin.geometry import iou
from whosin.models.pack import BUILTIN, checksum, load_pack

ROOT = Path(__file__).resolve().parents[1]
SAMPLES = ROOT / "samples"
PORTRAIT, SPEECH = SAMPLES / "obama-portrait.jpg", SAMPLES / "obama-speech.jpg"
COLLINS, HOPPER, BIDEN = (SAMPLES / f"{name}.jpg" for name in ("collins", "hopper", "biden"))
TWO_PEOPLE, COFFEE = SAMPLES / "obama-and-biden.jpg", SAMPLES / "coffee.jpg"
OBAMA_PHOTOS = {path.name for path in SAMPLES.glob("obama*.jpg")}


def encoded(image, kind, **options):
    stream = io.BytesIO()
    image.save(stream, kind, **options)
    return stream.getvalue()


def overlap(first, second):
    return iou(np.array([first], float), np.array([second], float)).item()


def head(photo, side, margin=0.4):
    """Return a photo's main face with a margin, scaled to a square."""
    left, top, right, bottom = whosin.detect(photo)[0].box
    x, y, reach = (left + right) / 2, (top + bottom) / 2, (bottom - top) * (0.5 + margin)
    box = [round(value) for value in (x - reach, y - reach, x + reach, y + reach)]
    return Image.open(photo).crop(box).resize((side, side), Image.Resampling.LANCZOS)


def photo_names(person):
    return {seen.path.name for seen in person.appearances}


def seen_in(library, name):
    """Return the leftmost appearance in the file of that name."""
    everyone = (seen for person in library.people() for seen in person.appearances)
    return min((seen for seen in everyone if seen.path.name == name), key=lambda seen: seen.box)


def person_in(library, name):
    (person,) = [person for person in library.people() if name in photo_names(person)]
    return person


def pack_with_new(kind, folder):
    """Copy the built-in pack with one network under another checksum."""
    pack = load_pack(shutil.copytree(BUILTIN, folder))
    spec = getattr(pack, kind)
    with (folder / spec.file).open("ab") as file:
        # A protobuf field that holds the model's description.
        file.write(b"\x32\x03new")
    replace(pack, **{kind: structs.replace(spec, sha256=checksum(folder / spec.file))}).save()
    return folder
