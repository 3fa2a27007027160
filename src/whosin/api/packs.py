"""Listing, checking and setting up model packs."""

from dataclasses import dataclass
from pathlib import Path

from msgspec import structs

from whosin.errors import ModelError, UsageError
from whosin.models import pack as packs
from whosin.models.pack import MANIFEST, READY, Models
from whosin.models.specs import NetworkSpec
from whosin.paths import File, absolute


@dataclass(frozen=True)
class NetworkCard:
    network: str
    file: Path
    megabytes: float
    sha256: str
    licence: str
    training_data: str


def describe(models: Models) -> list[NetworkCard]:
    """Return a pack's networks and their terms, once each file has been checked."""
    pack, cards = packs.load_pack(models), []
    for name, spec in pack.networks.items():
        file = pack.checked_file(spec)
        megabytes = round(file.stat().st_size / 1e6, 1)
        cards.append(
            NetworkCard(name, file, megabytes, spec.sha256, spec.licence, spec.training_data)
        )
    return cards


def ready_names() -> list[str]:
    return sorted(file.stem for file in READY.glob("*.toml"))


def adopt(name: str, folder: File) -> Path:
    """Make a pack of a folder that holds the files which a ready manifest describes."""
    if name not in ready_names():
        raise UsageError(f"There is no manifest '{name}'; there are {', '.join(ready_names())}.")
    folder, tables = absolute(folder), structs.asdict(packs.ready_manifest(name))
    if (folder / MANIFEST).exists():
        raise UsageError(f"{folder / MANIFEST} exists already; move it away first.")
    for key, spec in tables.items():
        if isinstance(spec, NetworkSpec):
            if not (file := folder / spec.file).is_file():
                raise ModelError(f"The model file {file} is missing; put it there first.")
            tables[key] = structs.replace(spec, sha256=spec.sha256 or packs.checksum(file))
    packs.write_manifest(folder, tables)
    try:
        return packs.load_pack(folder).folder
    except ModelError:
        (folder / MANIFEST).unlink()
        raise
