"""The inputs that the jobs share, each made when it is first needed."""

import argparse
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

import whosin
from benchmarks.peer import unquantised
from tests.support import SAMPLES
from whosin.datasets.faces import read_faces

ENLARGED_SIDE, COUNTED_HEIGHT = 4000, 24


@dataclass
class Album:
    title: str
    folder: Path
    truth: dict[str, np.ndarray]
    """By a photo's name, the labelled faces that count."""

    @property
    def photos(self) -> list[Path]:
        return [self.folder / name for name in self.truth]


@dataclass
class Bench:
    options: argparse.Namespace
    scratch: Path

    @cached_property
    def peer_models(self) -> Path:
        return unquantised(self.options.models, self.scratch / "peer")

    def albums(self, count: int) -> Iterator[Album]:
        """Yield so many WIDER photos as they are, and then enlarged."""
        faces, rng = read_faces(self.options.labels), np.random.default_rng(self.options.seed)
        true, chosen = faces.truth, rng.permutation(len(faces.photos))[:count]
        counted = ~true.ignored & (true.boxes[:, 3] - true.boxes[:, 1] >= COUNTED_HEIGHT)
        for side in (1024, ENLARGED_SIDE):
            album = Album(f"{side:,} px", self.scratch / f"{count}-{side}", {})
            album.folder.mkdir(exist_ok=True)
            for photo in chosen:
                source = self.options.images / faces.photos[photo]
                if not (target := album.folder / source.name).exists():
                    (enlarge if side == ENLARGED_SIDE else shutil.copyfile)(source, target)
                scale = _width(target) / _width(source)
                album.truth[source.name] = true.boxes[counted & (true.photos == photo)] * scale
            yield album

    @cached_property
    def libraries(self) -> dict[str, Path]:
        """A library of the samples and one of the WIDER photos, by their numbers of faces."""
        files = {}
        for folder in (SAMPLES, next(self.albums(self.options.photos)).folder):
            with whosin.Library(self.scratch / f"{folder.name}.whosin") as library:
                files[f"{library.scan(folder).faces:,} faces"] = library.file
        return files


def _width(photo: Path) -> int:
    with Image.open(photo) as image:
        return image.width


def enlarge(source: Path, target: Path) -> None:
    """Noise makes the file as costly to decode as a camera's."""
    image = cv2.imread(str(source))
    scale = ENLARGED_SIDE / max(image.shape)
    image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)
    noise = np.random.default_rng(0).normal(0, 4, (250, image.shape[1], 3)).astype(np.int8)
    noisy = cv2.add(image, np.resize(noise, image.shape), dtype=cv2.CV_8U)
    cv2.imwrite(str(target), noisy, [cv2.IMWRITE_JPEG_QUALITY, 90])
