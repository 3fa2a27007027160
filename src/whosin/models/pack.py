"""A pack is a folder of ONNX files with a `pack.toml` that says how to use each."""

import functools
import hashlib
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec

from whosin.errors import ModelError, UsageError
from whosin.models import boosted
from whosin.models.body_specs import AppearanceSpec, PeopleSpec
from whosin.models.specs import (
    AttributesSpec,
    DetectorSpec,
    EmbedderSpec,
    FileSpec,
    PlacerSpec,
    Table,
    Thresholds,
)
from whosin.paths import absolute

BUILTIN = Path(__file__).resolve().with_name("builtin")
MANIFEST = "pack.toml"

Models = str | os.PathLike[str]
"""A pack's name, or its folder."""


class Manifest(Table, frozen=True):
    detector: DetectorSpec
    embedder: EmbedderSpec
    thresholds: Thresholds
    placer: PlacerSpec | None = None
    people: PeopleSpec | None = None
    appearance: AppearanceSpec | None = None
    attributes: AttributesSpec | None = None


@dataclass(frozen=True)
class Pack:
    folder: Path
    detector: DetectorSpec
    embedder: EmbedderSpec
    thresholds: Thresholds
    placer: PlacerSpec | None = None
    people: PeopleSpec | None = None
    appearance: AppearanceSpec | None = None
    attributes: AttributesSpec | None = None

    def checked_file(self, spec: FileSpec) -> Path:
        """Return a network's file, once it is known to be the one that the pack describes."""
        file = self.folder / spec.file
        fix = "reinstall whosin" if self.folder == BUILTIN else "copy the pack again"
        if not file.is_file():
            raise ModelError(f"The model file {file} is missing; {fix}.")
        if checksum(file) != spec.sha256:
            raise ModelError(f"The model file {file} does not match its checksum; {fix}.")
        return file

    def save(self) -> None:
        manifest = Manifest(**{name: getattr(self, name) for name in Manifest.__struct_fields__})
        tables = _without_nones(msgspec.to_builtins(manifest))
        (self.folder / MANIFEST).write_bytes(msgspec.toml.encode(tables))


def _without_nones(table: dict[str, Any]) -> dict[str, Any]:
    """TOML has no null."""
    present = {name: value for name, value in table.items() if value is not None}
    return {name: _without_nones(v) if isinstance(v, dict) else v for name, v in present.items()}


def checksum(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


def load_pack(models: Models = "builtin", detector: str | None = None) -> Pack:
    """`detector="boosted"` puts that detector in the place of the pack's network."""
    folder = BUILTIN if models == "builtin" else absolute(models)
    try:
        manifest = _parsed((folder / MANIFEST).read_text("utf-8-sig"))
    except OSError as error:
        message = f"{models} is no model pack; give 'builtin' or a folder with a {MANIFEST}."
        raise ModelError(message) from error
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise ModelError(f"{folder / MANIFEST} is malformed: {error}") from error
    pack = Pack(folder, **msgspec.structs.asdict(manifest))
    if detector in (None, pack.detector.decoding):
        return pack
    if detector != "boosted":
        known = f"{pack.detector.decoding} or boosted"
        raise UsageError(f"There is no detector '{detector}'; give {known}.")
    file = (folder if (folder / boosted.FILE).is_file() else BUILTIN) / boosted.FILE
    return replace(pack, detector=boosted.boosted_spec(file, checksum(file)))


@functools.lru_cache(maxsize=8)
def _parsed(text: str) -> Manifest:
    return msgspec.toml.decode(text, type=Manifest)
