"""The systems under test: a model pack that is run here, or another system's output."""

import os
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import to_builtins

from whosin.api import batch, photos
from whosin.box_tables import Detections
from whosin.errors import DataError, UsageError
from whosin.experiments.piece_methods import Method
from whosin.experiments.trial import Settings
from whosin.formats import results
from whosin.formats.photo_names import ABSENT, positions
from whosin.models.pack import Pack, checksum
from whosin.types import Faces, Failure

# Low enough that no curve is cut short.
_CURVE_SCORE = 0.02


@dataclass
class System:
    name: str
    source: Pack | Path
    failures: list[Failure] = field(default_factory=list)
    """The photos that it could not read, found no face in, or gave no answer for."""
    method: Method | None = None
    """How it matches pieces of faces."""

    @property
    def pack(self) -> Pack | None:
        return self.source if isinstance(self.source, Pack) else None

    @property
    def file(self) -> Path:
        if isinstance(self.source, Pack):
            raise UsageError("This evaluation scores result files; give one after the truth.")
        return self.source

    def about(self) -> dict[str, Any]:
        """Return what it takes to repeat the evaluation."""
        if pack := self.pack:
            thresholds = {"min_score": pack.detector.min_score} | to_builtins(pack.thresholds)
            models = {"detector": pack.detector.sha256, "embedder": pack.embedder.sha256}
            for_bodies = {"people": pack.people, "appearance": pack.appearance}
            models |= {name: spec.sha256 for name, spec in for_bodies.items() if spec}
            return {"checksums": models, "thresholds": thresholds, "device": "cpu"}
        return {"checksums": {self.file.name: checksum(self.file)} if self.file.is_file() else {}}

    def embeddings(self, names: Sequence[str], settings: Settings) -> np.ndarray:
        """Return the embedding of each photo's main face, or a row of NaN."""
        if pack := self.pack:
            vectors = np.full((len(names), pack.embedder.dimensions), np.nan, np.float32)
            verb = partial(photos.embed_main_face, pack, aligned=settings.aligned)
            for row, faces in self.run(verb, names, settings):
                vectors[row] = faces.features()[0][0] if faces else np.nan
        else:
            listed, known = results.read_embeddings(self.file)
            vectors = np.vstack([known, np.full(known.shape[1], np.nan)])[
                self.locate(names, listed)
            ]
        reported = {failure.path for failure in self.failures}
        for row in np.flatnonzero(np.isnan(vectors).any(axis=1)).tolist():
            if (path := located(names[row], settings)) not in reported:
                self.failures.append(Failure(path, "no face was found"))
        return vectors

    def detections(
        self, names: Sequence[str], image_ids: Sequence[str] | None, settings: Settings
    ) -> tuple[Detections, np.ndarray]:
        """Return the detections, numbered as `names`, and each photo's size if it is known."""
        sizes = np.full((len(names), 2), np.inf)
        if pack := self.pack:
            parts = [Detections(np.empty(0), np.empty(0), np.empty(0))]
            verb = partial(
                photos.detect,
                min_score=_CURVE_SCORE,
                models=pack.folder,
                detector=pack.detector.decoding,
            )
            for row, faces in self.run(verb, names, settings):
                parts.append(Detections(np.full(len(faces), row), faces.boxes, faces.scores))
                sizes[row] = faces.width, faces.height
            return Detections.joined(parts), sizes
        listed = results.read_detections(self.file)
        by_id = image_ids is not None and not set(image_ids).isdisjoint(listed.photos)
        places = self.locate(image_ids if image_ids and by_id else names, listed.photos)
        numbers = np.full(len(listed.photos) + 1, ABSENT)
        numbers[places] = np.arange(len(names))
        for row in np.flatnonzero(places != ABSENT).tolist():
            sizes[row] = listed.sizes.get(listed.photos[places[row]], np.inf)
        listed.found.photos = numbers[listed.found.photos]
        return listed.found[listed.found.photos != ABSENT], sizes

    def locate(self, names: Sequence[str], listed: Sequence[str]) -> np.ndarray:
        places = positions(names, listed)
        if len(listed) and len(names) and (places == ABSENT).all():
            raise DataError(
                f"{self.file} names none of the truth's photos: it has {listed[0]}, "
                f"and the truth has {names[0]}."
            )
        return places

    def run(
        self, verb: Callable[[Path], Faces], names: Sequence[str], settings: Settings
    ) -> Iterator[tuple[int, Faces]]:
        paths = existing_photos(names, settings)
        for row, result in enumerate(batch.for_each(verb, paths, settings.progress)):
            if isinstance(result, Failure):
                self.failures.append(result)
            else:
                yield row, result


def located(name: str, settings: Settings) -> Path:
    """Find a photo whose name may have been written on another system."""
    folder, name = settings.images or Path(), name.replace("\\", "/")
    decomposed = folder / unicodedata.normalize("NFD", name)
    # `Path.exists` raises for a name that is too long.
    is_decomposed = not name.isascii() and os.path.exists(decomposed)  # noqa: PTH110
    return decomposed if is_decomposed else folder / name


def existing_photos(names: Sequence[str], settings: Settings) -> list[Path]:
    paths = [located(name, settings) for name in names]
    if not any(map(os.path.exists, paths)):
        example = f" such as {paths[0]}" if paths else ""
        raise UsageError(
            f"None of the truth's photos{example} exists; give their folder as --images."
        )
    return paths
