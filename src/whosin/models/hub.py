"""Fetches the files of the `opencv` pack, when it is first asked for."""

import os
import shutil
import tempfile
import urllib.request
from collections.abc import Iterable
from http.client import HTTPException
from pathlib import Path

from whosin.errors import ModelError
from whosin.models.pack import checksum
from whosin.models.specs import FileSpec

_HUB = "https://huggingface.co"
_SECONDS = 60


def download(specs: Iterable[FileSpec], folder: Path) -> None:
    """Put each file into `folder`, all or none. OpenCV's repositories are named as their files."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        for spec in specs:
            repository = "_".join(spec.file.split("_")[:3])
            hub = os.environ.get("HF_ENDPOINT", _HUB).rstrip("/")
            _fetch(
                f"{hub}/opencv/{repository}/resolve/main/{spec.file}",
                Path(scratch, spec.file),
                spec,
            )
        folder.mkdir(exist_ok=True)
        for file in list(Path(scratch).iterdir()):
            file.replace(folder / file.name)


def _fetch(address: str, file: Path, spec: FileSpec) -> None:
    try:
        with urllib.request.urlopen(address, timeout=_SECONDS) as reply, file.open("wb") as stream:
            shutil.copyfileobj(reply, stream)
    except (OSError, HTTPException) as error:
        raise ModelError(f"{address} could not be downloaded: {error}.") from error
    if checksum(file) != spec.sha256:
        raise ModelError(f"The download of {address} does not match its checksum; try again.")
