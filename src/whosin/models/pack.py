"""A pack is a folder of ONNX files with a `pack.toml` that says how to use each."""

import functools
import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import msgspec

from whosin.errors import ModelError, UsageError
from whosin.models import boosted
from whosin.models.body_specs import AppearanceSpec, PeopleSpec
from whosin.models.cache import cache_folder
from whosin.models.engine import FREE, Device, Engine, Network, engine_for
from whosin.models.specs import (
    AttributesSpec,
    DetectorSpec,
    EmbedderSpec,
    FileSpec,
    NetworkSpec,
    PlacerSpec,
    Table,
    Thresholds,
)
from whosin.paths import absolute

BUILTIN = Path(__file__).resolve().with_name("builtin")
READY = BUILTIN.with_name("ready")
"""Manifests for other makers' files."""
MANIFEST = "pack.toml"
NAMES = "builtin", "opencv"

Models = str | os.PathLike[str]
"""A pack's name, or its folder."""


class Manifest(Table, frozen=True):
    base: Literal["builtin"] | None = None
    """The pack whose networks stand in for those that this one leaves out."""
    detector: DetectorSpec | None = None
    embedder: EmbedderSpec | None = None
    thresholds: Thresholds | None = None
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
    borrowed: frozenset[FileSpec] = frozenset()
    """The files that it takes from the built-in pack."""
    engine: Engine | None = None
    """What runs its networks, if not this machine's usual engine."""

    @property
    def networks(self) -> dict[str, NetworkSpec]:
        return {name: spec for name, spec in vars(self).items() if isinstance(spec, NetworkSpec)}

    def network(
        self, spec: NetworkSpec, size: tuple[int, int] = FREE, outputs: Sequence[str] = ()
    ) -> Network:
        """Load a network for images of this height and width. `outputs` defaults to the spec's."""
        file = self.checked_file(spec)
        return Network(file, spec.pixels, outputs or spec.outputs, (1, *size), self.engine)

    def checked_file(self, spec: FileSpec) -> Path:
        """Return a network's file, once it is known to be the one that the pack describes."""
        folder = BUILTIN if spec in self.borrowed else self.folder
        fixes = {BUILTIN: "reinstall whosin", _opencv_folder(): "delete it to download it again"}
        file, fix = folder / spec.file, fixes.get(folder, "copy the pack again")
        if not file.is_file():
            raise ModelError(f"The model file {file} is missing; {fix}.")
        if checksum(file) != spec.sha256:
            raise ModelError(f"The model file {file} does not match its checksum; {fix}.")
        return file

    def save(self) -> None:
        own = {name: spec for name, spec in self.networks.items() if spec not in self.borrowed}
        base = {"base": "builtin"} if self.borrowed else {}
        write_manifest(self.folder, base | own | {"thresholds": self.thresholds})


def write_manifest(folder: Path, tables: object) -> None:
    (folder / MANIFEST).write_bytes(
        msgspec.toml.encode(_without_nones(msgspec.to_builtins(tables)))
    )


def _without_nones(table: dict[str, Any]) -> dict[str, Any]:
    """TOML has no null."""
    present = {name: value for name, value in table.items() if value is not None}
    return {name: _without_nones(v) if isinstance(v, dict) else v for name, v in present.items()}


def checksum(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


def load_pack(
    models: Models = "builtin", detector: str | None = None, device: Device = "cpu"
) -> Pack:
    """`detector="boosted"` puts that detector in the place of the pack's network."""
    folder = (
        BUILTIN if models == "builtin" else _opencv() if models == "opencv" else absolute(models)
    )
    try:
        pack = _pack(folder, (folder / MANIFEST).read_text("utf-8-sig"))
    except OSError as error:
        message = f"{models} is no model pack; give builtin, opencv or a folder with a {MANIFEST}."
        raise ModelError(message) from error
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise ModelError(f"{folder / MANIFEST} is malformed: {error}") from error
    pack = replace(pack, engine=engine_for(device))
    if detector in (None, pack.detector.decoding):
        return pack
    if detector != "boosted":
        known = f"{pack.detector.decoding} or boosted"
        raise UsageError(f"There is no detector '{detector}'; give {known}.")
    file = (folder if (folder / boosted.FILE).is_file() else BUILTIN) / boosted.FILE
    return replace(pack, detector=boosted.boosted_spec(file, checksum(file)))


def ready_manifest(name: str) -> Manifest:
    return msgspec.toml.decode((READY / f"{name}.toml").read_bytes(), type=Manifest)


@functools.lru_cache(maxsize=8)
def _pack(folder: Path, text: str) -> Pack:
    given = msgspec.structs.asdict(msgspec.toml.decode(text, type=Manifest))
    tables = {name: table for name, table in given.items() if isinstance(table, Table)}
    if given["base"]:
        base = load_pack(given["base"])
        lent = {name: spec for name, spec in base.networks.items() if name not in tables}
        # Thresholds belong to an embedder.
        thresholds = {"thresholds": base.thresholds} if "embedder" in lent else {}
        borrowed = frozenset(filter(None, [*lent.values(), base.embedder.projection]))
        tables = thresholds | lent | tables | {"borrowed": borrowed}  # type: ignore[assignment]
    for name in ("detector", "embedder", "thresholds"):
        if name not in tables:
            raise msgspec.DecodeError(f"it has no [{name}] table")
    pack = Pack(folder, **tables)  # type: ignore[arg-type]
    if folder != BUILTIN:
        _check_shapes(pack)
    return pack


def _check_shapes(pack: Pack) -> None:
    """Refuse a pack now that would otherwise fail in the middle of a scan."""
    from whosin.models import shapes

    known = {spec.sha256: spec for spec in load_pack().networks.values()}
    for spec in (pack.detector, pack.embedder):
        if known.get(spec.sha256) != spec:
            shapes.check(spec, pack.checked_file(spec))


def _opencv_folder() -> Path:
    return cache_folder() / "opencv"


def _opencv() -> Path:
    folder, manifest = _opencv_folder(), ready_manifest("opencv")
    specs = filter(None, [manifest.detector, manifest.embedder])
    if absent := [spec for spec in specs if not (folder / spec.file).exists()]:
        from whosin.models.hub import download

        download(absent, folder)
    text = (READY / "opencv.toml").read_bytes()
    if not (folder / MANIFEST).exists() or (folder / MANIFEST).read_bytes() != text:
        (folder / MANIFEST).write_bytes(text)
    return folder
