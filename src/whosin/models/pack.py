"""A pack is a folder of ONNX files with a `pack.toml` that says how to use each."""

import functools
import hashlib
import math
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import msgspec

from whosin.errors import ModelError
from whosin.paths import absolute

BUILTIN = Path(__file__).resolve().with_name("builtin")
MANIFEST = "pack.toml"

Models = str | os.PathLike[str]
"""A pack's name, or its folder."""


class _Table(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class Pixels(_Table, frozen=True):
    """How RGB bytes become a network's NCHW input: `(value - mean) / deviation` per channel."""

    channels: Literal["rgb", "bgr"] = "rgb"
    mean: tuple[float, float, float] = (0, 0, 0)
    deviation: tuple[float, float, float] = (1, 1, 1)


class NetworkSpec(_Table, frozen=True):
    file: str
    sha256: str
    licence: str
    training_data: str
    outputs: tuple[str, ...]
    pixels: Pixels


class Calibration(_Table, frozen=True):
    """From a logit to the log-odds of a face: `slope * logit + shift`, less for a tiny one."""

    slope: float = 1
    shift: float = 0
    per_halving: float = 0
    """Taken off for each halving of the box's side below 24 px."""


class DetectorSpec(NetworkSpec, frozen=True):
    decoding: Literal["lffd"]
    strides: tuple[int, ...]
    min_score: float
    """The default score below which a face is not reported."""
    sure_score: float
    """A face that scores less may join a person, but never starts one."""
    calibration: Calibration = Calibration()


class EmbedderSpec(NetworkSpec, frozen=True):
    """`outputs` names the embedding, then the quality if the network has one."""

    input_size: Literal[112]
    dimensions: int
    min_quality: float
    """A face of lower quality is matched with nobody."""
    sure_quality: float
    """A face of lower quality may join a person, but never starts one."""
    mirror: bool = False
    """Whether to add the mirror image's embedding, for faces of sure quality."""


class Thresholds(_Table, frozen=True):
    """Similarities, fitted by `whosin fit`."""

    verify: float
    """One pair of strangers in 10,000 reaches this."""
    group: float
    """The least mean similarity between two groups of faces that are one person."""
    find: float
    """A stranger reaches this with one known person in 10,000."""
    per_decade: float
    """The rise that makes a false match ten times rarer."""

    @property
    def doubt(self) -> float:
        """One pair of strangers in a hundred reaches this; below it, two clear faces are two."""
        return self.verify - 2 * self.per_decade

    def find_among(self, people: int) -> float:
        """Return the threshold that names at most one stranger in a hundred."""
        return self.find + self.per_decade * math.log10(max(people / 100, 1))


class Manifest(_Table, frozen=True):
    detector: DetectorSpec
    embedder: EmbedderSpec
    thresholds: Thresholds


@dataclass(frozen=True)
class Pack:
    folder: Path
    detector: DetectorSpec
    embedder: EmbedderSpec
    thresholds: Thresholds

    def checked_file(self, spec: NetworkSpec) -> Path:
        """Return a network's file, once it is known to be the one that the pack describes."""
        file = self.folder / spec.file
        fix = "reinstall whosin" if self.folder == BUILTIN else "copy the pack again"
        if not file.is_file():
            raise ModelError(f"The model file {file} is missing; {fix}.")
        if checksum(file) != spec.sha256:
            raise ModelError(f"The model file {file} does not match its checksum; {fix}.")
        return file

    def save(self) -> None:
        manifest = Manifest(
            detector=self.detector, embedder=self.embedder, thresholds=self.thresholds
        )
        (self.folder / MANIFEST).write_bytes(msgspec.toml.encode(manifest))


def checksum(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


def load_pack(models: Models = "builtin") -> Pack:
    folder = BUILTIN if models == "builtin" else absolute(models)
    try:
        manifest = _parsed((folder / MANIFEST).read_text("utf-8-sig"))
    except OSError as error:
        message = f"{models} is no model pack; give 'builtin' or a folder with a {MANIFEST}."
        raise ModelError(message) from error
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise ModelError(f"{folder / MANIFEST} is malformed: {error}") from error
    return Pack(folder, manifest.detector, manifest.embedder, manifest.thresholds)


@functools.lru_cache(maxsize=8)
def _parsed(text: str) -> Manifest:
    return msgspec.toml.decode(text, type=Manifest)
